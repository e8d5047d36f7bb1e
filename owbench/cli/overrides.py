"""The ``dataset.KEY=VALUE`` arguments of the subcommands, which are read as a run's are."""

import os
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser

from owbench.config.overrides import read_axis


def read_dataset_options(settings: list[str], command: str, other_keys: str) -> dict[str, Any]:
    """Read the ``dataset.KEY=VALUE`` arguments of a command that takes one data set."""
    options = {}
    for setting in settings:
        if "=" not in setting and os.path.exists(setting):  # noqa: PTH110 (never raises)
            raise ValueError(
                f"{command} takes one file, folder or pattern, and {setting} is another. "
                "Put a pattern in quotes, so that the shell does not expand it."
            )
        axis = read_axis(OverridesParser.create(), setting)
        if not axis.key.startswith("dataset."):
            raise ValueError(
                f"{command} takes {other_keys} and dataset.KEY, such as dataset.label; got {axis.key}."
            )
        if len(axis.values) > 1:
            raise ValueError(f"{command} takes one value for {axis.key}. Write a list as [a,b].")
        options[axis.key.removeprefix("dataset.")] = axis.values[0]
    return options
