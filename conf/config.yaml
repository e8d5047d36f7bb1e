# The options of each group, and their parameters, come from the registry: see `owbench list`.
# The other keys are declared in owbench/config/settings.py.
defaults:
  - _self_
  - dataset: japanese_vowels
  - features: auto
  - reducer: default # owda, or none for a classifier that takes whole sequences and no distance
  - distance: opw
  - encoder: rank_pooling
  - classifier: knn
  - split: auto
  - metric: none
  - perturbation: none
  - experiment: null
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

hydra:
  # These folders are made only for a launcher, or when one of Hydra's features for jobs is used.
  run:
    dir: ${output_dir}/launches/${now:%Y%m%d-%H%M%S-%f}
  sweep:
    dir: ${output_dir}/launches/${now:%Y%m%d-%H%M%S-%f}
  job:
    name: owbench
    chdir: false
