"""A run's method by name. The name is the same on every data set, and depends on no other run."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from owbench.results.result import Method, Result, flatten

PARTS = ("features", "reducer", "dim", "distance", "encoder", "classifier")
# These config groups describe the problem. They, the seed and what was measured are no part of a method.
PROBLEM_GROUPS = ("dataset", "split", "perturbation")
# These choose channels, or the feature steps for them. The sequences and their labels stay the same.
CHANNEL_KEYS = ("dataset.features", "dataset.ignore", "dataset.parts")
RECIPE_KEY = "dataset.recipe"
# These searches tune the user's method over a grid. Any other search chooses the components itself.
GRID_SEARCHES = ("stagewise", "exhaustive")
GIVEN_SPLITS = ("auto", "given")

# What `tune=true` chose for each component when results had format 2.
EARLIER_TUNED = {
    **dict.fromkeys(["dtw", "ddtw", "ldtw", "ndtw", "erp"], "window"),
    **dict.fromkeys(["ker_rp_pol", "ker_rp_rbf", "kernelized_cov", "log_cov"], "ridge"),
    **dict.fromkeys(["gru", "lstm"], "hidden_size learning_rate"),
    **{"lda": "shrinkage", "rvsml": "shrinkage", "owda": "n_supports shrinkage", "knn": "n_neighbors"},
    **{"kernel_lda": "gamma shrinkage", "lsda": "n_states shrinkage", "lt_lda": "n_slots shrinkage"},
    **{"opw": "sigma cost_scale", "sinkhorn": "reg", "tcot": "reg", "soft_dtw": "gamma", "wdtw": "g"},
    **{"adtw": "warp_penalty", "edr": "epsilon", "lcss": "epsilon", "msm": "c", "twe": "nu lmbda"},
    **{"hausdorff": "quantile", "shape_dtw": "reach", "frame_gaussians": "n_stretches"},
    **{"convolutions": "n_harmonics", "rank_pooling": "feature_map", "temporal_pyramid": "n_levels"},
}


@dataclass(frozen=True)
class MethodName:
    """A method as the user asked for it, without what tuning then chose.

    Attributes
    ----------
    method : Method
        The components and settings. A component that tuning chose is named by its candidates, as in
        "pca|owda", and a tuned dimension is None.
    tuned : bool
        Whether settings were chosen on the training data.
    search : str or None
        The search that chose all the components, such as "best".
    """

    method: Method
    tuned: bool
    search: str | None = None

    def label(self, without: Collection[str] = (), **changes: Any) -> str:
        """Return the name as text, without some settings or "dim". `changes` replace fields of the method."""
        settings = {key: value for key, value in self.method.settings.items() if key not in without}
        dim = None if "dim" in without else self.method.dim
        method = replace(self.method, **{"settings": settings, "dim": dim, **changes})
        if not self.search:
            return method.label + " (tuned)" * self.tuned
        given = {"tune": self.search, "dim": method.dim, "features": method.features}
        given = {key: value for key, value in given.items() if value not in (None, "auto")}
        return " ".join(f"{key}={value}" for key, value in (given | settings).items())


def method_name(result: Result) -> MethodName:
    """Name the method of a run."""
    method = result.requested or result.method
    earlier = _earlier_tuning_settings(result) if result.tuned and result.format_version < 3 else {}
    settings = {
        key: value
        for key, value in (method.settings | earlier).items()
        if key in (*CHANNEL_KEYS, RECIPE_KEY)
        or key.partition(".")[0] not in (*PROBLEM_GROUPS, "seed", "metric", "map")
    }
    tuning = result.config.get("tuning") or {}
    if (search := settings.get("tune")) and search not in GRID_SEARCHES:
        # The preset of this search, which gives it its plain name, selects by log loss.
        settings["tuning.metric"] = tuning.get("metric", "log_loss")
        plain = (("tune", search), ("tuning.metric", "log_loss"))
        settings = dict(item for item in settings.items() if item not in plain)
        start: dict[str, Any] = {} if result.requested else {"dim": None, "features": "auto"}
        return MethodName(replace(method, settings=settings, **start), True, search)
    grid = tuning.get("grid", {}) if result.tuned else {}
    chosen: dict[str, Any] = {}
    for part in PARTS:
        if isinstance(grid.get(part), list) and part == "dim":
            chosen[part] = None
        elif isinstance(grid.get(part), list):
            chosen[part] = "|".join(map(str, grid[part]))
            settings.pop(f"tuning.grid.{part}", None)
    return MethodName(replace(method, settings=settings, **chosen), result.tuned)


def resample_number(result: Result) -> int | None:
    """Return the number of a run's resample, or None for another kind of split. The default split is 0."""
    split = result.config["split"]
    return int(split.get("index", 0)) if split["name"] in ("resample", *GIVEN_SPLITS) else None


def _earlier_tuning_settings(result: Result) -> dict[str, Any]:
    """Work out what formats 1 and 2 did not record: what was held fixed, and how the rest was tuned."""
    values, grid = result.parameters, flatten((result.config.get("tuning") or {}).get("grid", {}))
    typed = re.findall(r"([\w.]+\.\w+)=", result.origin.get("command", ""))
    tunable = [
        f"{part}.{key}" for part in PARTS for key in EARLIER_TUNED.get(values.get(part, ""), "").split()
    ]
    keys = [key for key in (*tunable, *typed) if key.startswith((*PARTS, "tuning.grid."))]
    if not isinstance(values.get("tune"), bool | None) and values["tune"] not in GRID_SEARCHES:
        keys = []
    keys += [
        key for key, usual in (("tuning.folds", 3), ("tuning.metric", "accuracy")) if values.get(key) != usual
    ]
    is_free = {*grid, *result.tuned_keys}
    return {key: values[key] for key in keys if key in values and key not in is_free and "n_jobs" not in key}
