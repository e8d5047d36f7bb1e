# The options of each group, and their parameters, come from the registry: see `owbench list`.
# The other keys are declared in owbench/experiment/config/schema.py.
defaults:
  - owbench_settings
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

hydra:
  # These folders are made only for a launcher, or when one of Hydra's features for jobs is used.
  run:
    dir: ${output_dir}/launches/${now:%Y%m%d-%H%M%S-%f}
  sweep:
    dir: ${output_dir}/launches/${now:%Y%m%d-%H%M%S-%f}
  job:
    name: owbench
    chdir: false
