# @package _global_
defaults:
  - override /reducer: none
  - override /distance: dtw
  - override /classifier: knn

classifier:
  class_weight: auto
