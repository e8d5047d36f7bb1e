# @package _global_
# Su, Zhou and Wu 2019, on MSR Daily Activity3D's 120 features: covariance encoders, alone and after OWDA to 80.
defaults:
  - override /dataset: msr_daily_activity3d
  - override /classifier: rbf_svm

name: covariance_daily_activity
dim: 80
dataset:
  recipe: velocity_acceleration

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      reducer: none,owda
      encoder: log_cov,kernelized_cov,ker_rp_rbf,ker_rp_pol
