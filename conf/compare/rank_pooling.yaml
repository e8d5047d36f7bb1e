# @package _global_
defaults:
  - override /reducer: none
  - override /encoder: rank_pooling
  - override /classifier: svm

classifier:
  class_weight: auto
