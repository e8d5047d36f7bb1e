# @package _global_
# Su and Hua 2018, on MSR Daily Activity3D: five distances, with nearest mean and k-NN.
defaults:
  - override /dataset: msr_daily_activity3d
  - override /reducer: none

name: opw_daily_activity
distance:
  backend: numba

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier: nearest_mean,knn
      distance: dtw,ldtw,ndtw,sinkhorn,opw
