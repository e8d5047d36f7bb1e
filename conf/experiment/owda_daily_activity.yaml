# @package _global_
# Su, Zhou and Wu 2019, on MSR Daily Activity3D: reducers against dimension, with OPW 1-NN and with rank pooling and the SVM.
defaults:
  - override /dataset: msr_daily_activity3d

name: owda_daily_activity

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      reducer: none,lda,kernel_lda,lsda,owda
      dim: 5,10,15,20,25,30,40
      classifier: knn,svm
