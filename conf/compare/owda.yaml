# @package _global_
defaults:
  - override /reducer: owda
  - override /distance: opw
  - override /classifier: knn

classifier:
  class_weight: auto
