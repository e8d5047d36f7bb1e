# @package _global_
# For any data set: the commonest class, DTW, OPW, OWDA with OPW, rank pooling and auto, weighting very uneven classes.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      +compare: commonest,dtw,opw,owda,rank_pooling,auto
