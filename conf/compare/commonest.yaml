# @package _global_
defaults:
  - override /reducer: none
  - override /classifier: commonest
