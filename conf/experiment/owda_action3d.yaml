# @package _global_
# Su, Zhou and Wu 2019, on MSR Action3D: reducers against dimension, with OPW 1-NN and with rank pooling and the SVM.
defaults:
  - override /dataset: msr_action3d

name: owda_action3d

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      reducer: none,lda,kernel_lda,lsda,owda
      dim: 5,10,15,20,25,30,40
      classifier: knn,svm
