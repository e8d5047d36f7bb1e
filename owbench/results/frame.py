"""All stored runs as one table."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from owbench.results.names import PARTS, method_name, resample_number
from owbench.results.result import Result, read_results

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = (
    *("dataset", "split", "resample", "seed"),
    *("method", "features", "reducer", "dim", "distance", "encoder", "classifier", "tuned"),
    *("accuracy", "balanced_accuracy", "seconds"),
)
NULL = "null"
LAST_COLUMNS = ("experiments", "finished", "data_digest", "split_digest", "identity", "folder")


def read_runs(output_dir: str | Path = "outputs", experiment: str | None = None) -> "pd.DataFrame":
    """Read the finished runs as a tidy table, without reading their predictions.

    A damaged record is left out, with a warning that names it.

    Parameters
    ----------
    output_dir : str or Path
        The folder of the runs.
    experiment : str, optional
        Keep only the runs of this experiment.

    Returns
    -------
    pandas.DataFrame
        A row for each run, oldest first, with these columns:

        - `dataset`, `split`, `resample` and `seed`. The default split of a data set is resample 0.
        - `method`, a name that is the same on every data set, resample and seed, and `tuned`.
        - `features`, `reducer`, `dim`, `distance`, `encoder` and `classifier`, as tuning chose them.
        - Each metric, such as `accuracy`, as a fraction, and the method's time in `seconds`.
        - The scores inside the training part, such as `validation_accuracy`, with `validate=true` or
          tuning. After tuning, they are those of the chosen candidate.
        - Each parameter, such as `distance.sigma`, with its value, default or not. It is missing where a run
          has no such parameter, or where tuning chose several values. None is written "null", as on the
          command line, so that `groupby` keeps it.
        - `experiments`, `finished`, `data_digest`, `split_digest`, `identity`, and the run's `folder`.

    Examples
    --------
    >>> runs = read_runs("outputs")  # doctest: +SKIP
    >>> runs.pivot_table("accuracy", index="dataset", columns="method")  # doctest: +SKIP
    """
    if not Path(output_dir).is_dir():
        raise ValueError(f"There is no folder {output_dir}. Pass the output_dir of your runs.")
    results = read_results(output_dir, predictions=False)
    return runs_frame([each for each in results if experiment is None or experiment in each.experiments])


def runs_frame(results: Sequence[Result]) -> "pd.DataFrame":
    """Make the table of `read_runs` from runs that were already read."""
    import pandas as pd

    changed = {key for result in results for key in result.method.settings}
    scores = [result.metrics | _validation_scores(result) for result in results]
    values = [_parameters(result, changed) for result in results]
    rows = [
        parameters
        | metrics
        | {part: getattr(result.method, part) for part in PARTS}
        | {key: getattr(result, key) for key in ("dataset", "tuned", *LAST_COLUMNS)}
        | {"split": result.config["split"]["name"], "resample": resample_number(result)}
        | {"seed": result.config["seed"], "method": method_name(result).label()}
        | {"seconds": result.method_seconds, "experiments": ", ".join(result.experiments)}
        | {"folder": str(result.folder)}
        for result, metrics, parameters in zip(results, scores, values, strict=True)
    ]
    keys = sorted({key for each in values for key in each if each[key] != NULL or key in changed})
    columns = dict.fromkeys([*COLUMNS, *(metric for each in scores for metric in each), *keys, *LAST_COLUMNS])
    frame = pd.DataFrame(rows, columns=list(columns)).astype({"resample": "Int64", "dim": "Int64"})
    return frame.assign(finished=pd.to_datetime(frame["finished"], unit="s", utc=True))


def _parameters(result: Result, changed: set[str]) -> dict[str, Any]:
    """Return the components' parameters, and the other keys that some run changed."""
    choices = [fold.choice or {} for fold in result.folds]
    unsettled = [key for key in result.tuned_keys if any(c.get(key) != choices[0].get(key) for c in choices)]
    return {
        key: NULL if value is None else tuple(value) if isinstance(value, list) else value
        for key, value in (result.method.settings | result.parameters).items()
        if key in changed or ("." in key and not key.startswith("tuning.") and not key.endswith(".n_jobs"))
        # `map=false` is a setting with the name of a metric.
        if key not in ("map", "split.index", *unsettled)
    }


def _validation_scores(result: Result) -> dict[str, float]:
    chosen = [
        metrics[-1]
        for fold in result.folds
        if (metrics := [trial["metrics"] for trial in fold.trials if trial["changes"] == fold.choice])
    ]
    found = [result.validation] if result.validation or not chosen else chosen
    names = [name for name in found[0] if all(name in each for each in found) and not name.endswith("_std")]
    return {f"validation_{name}": fmean(each[name] for each in found) for name in names}
