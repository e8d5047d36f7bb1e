# @package _global_
defaults:
  - override /reducer: none
  - override /distance: opw
  - override /classifier: knn

classifier:
  class_weight: auto
