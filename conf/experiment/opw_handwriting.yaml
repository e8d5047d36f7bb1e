# @package _global_
# Su and Hua 2018's comparison on handwriting, on Omniglot: five distances, in five folds by drawer.
defaults:
  - override /dataset: omniglot_strokes
  - override /reducer: none
  - override /split: group_kfold

name: opw_handwriting
distance:
  backend: numba

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier: nearest_mean,knn
      distance: dtw,ldtw,ndtw,sinkhorn,opw
