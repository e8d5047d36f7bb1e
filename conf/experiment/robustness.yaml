# @package _global_
# For any data set: OPW against DTW, Sinkhorn and Euclidean 1-NN, as the test sequences are reordered locally or warped.
defaults:
  - override /reducer: none

name: robustness

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      distance: opw,dtw,sinkhorn,euclidean
      perturbation: reorder,warp
      perturbation.level: 0,0.1,0.2,0.4,0.8
