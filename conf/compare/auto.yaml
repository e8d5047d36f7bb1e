# @package _global_
defaults:
  - override /reducer: none
  - override /classifier: auto

classifier:
  class_weight: auto
