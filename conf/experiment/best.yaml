# @package _global_
# For any data set: picks features, reducer, distance and classifier by cross-validation, within `dim` dimensions.
defaults:
  - override /classifier: blend

tune: best
tuning:
  folds: 5
