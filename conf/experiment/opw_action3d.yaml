# @package _global_
# Su and Hua 2018, on MSR Action3D: five distances, with nearest mean and k-NN.
defaults:
  - override /dataset: msr_action3d
  - override /reducer: none

name: opw_action3d
distance:
  backend: numba

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier: nearest_mean,knn
      distance: dtw,ldtw,ndtw,sinkhorn,opw
