"""From a config to a `Result`: splits, tuning, the stage cache and saved models."""

from owbench.experiment.result import Result, read_results

__all__ = ["Result", "read_results"]
