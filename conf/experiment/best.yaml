# @package _global_
# For any data set: AutoClassifier, with the features and the reducer to `dim` dimensions chosen by cross-validation.
defaults:
  - override /classifier: auto
  - override /reducer: owda # where the search starts

tune: best
tuning:
  folds: 3
  metric: log_loss
