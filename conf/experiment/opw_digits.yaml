# @package _global_
# Su and Hua 2018, on Spoken Arabic Digits: five distances, with nearest mean and k-NN.
defaults:
  - override /dataset: spoken_arabic_digits
  - override /reducer: none

name: opw_digits
distance:
  backend: numba

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier: nearest_mean,knn
      distance: dtw,ldtw,ndtw,sinkhorn,opw
