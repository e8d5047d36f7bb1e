# The options of each group, and their parameters, come from the registry: see `owbench list`.
defaults:
  - _self_
  - dataset: japanese_vowels
  - features: auto
  - reducer: owda
  - distance: opw
  - encoder: rank_pooling
  - classifier: knn
  - split: auto
  - metric: none
  - experiment: null
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

dim: null  # Dimensions a frame keeps. By default 5, or the reducer's limit if that is less.
seed: 0  # Seeds the split and every component.
name: owbench  # The MLflow experiment.
output_dir: outputs  # The folder for results, the MLflow store and the cache.
tune: false  # Choose hyper-parameters by cross-validation on the training part: true, or a search's name.
force: false  # Compute again what was already finished.
save_model: false  # Save the fitted pipeline beside the result, for `owbench apply`.
cache_gb: 2  # The size cap of the cache of fitted stages.

tuning:
  folds: 3  # Validation folds, by group where there are groups.
  metric: accuracy  # What tuning maximises. Ties go to the higher MAP.
  grid: {}  # Values to try in place of a component's own, as in `tuning.grid.distance.sigma=[1,2,4]`.

hydra:
  output_subdir: null
  sweep:
    subdir: .
  job:
    name: owbench
    chdir: false
