"""All stored runs as one table."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from owbench.results.result import Result, read_results

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = (
    *("dataset", "split", "resample", "seed"),
    *("method", "features", "reducer", "dim", "distance", "encoder", "classifier", "tuned"),
    *("accuracy", "balanced_accuracy", "seconds"),
)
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
        - Each setting that some run changed, such as `distance.sigma`; it is missing at its default.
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

    from owbench.report.grouping import GIVEN_SPLITS, Grouping, resample_index
    from owbench.report.names import PARTS, name_methods

    names = name_methods(results, Grouping(results))

    def row(result: Result) -> dict[str, Any]:
        split = result.config["split"]["name"]
        return {
            # `map=false` is a setting with the name of a metric.
            **{key: value for key, value in result.method.settings.items() if key != "map"},
            **result.metrics,
            **{part: getattr(result.method, part) for part in PARTS},
            **{key: getattr(result, key) for key in ("dataset", "tuned", *LAST_COLUMNS)},
            "split": split,
            "resample": 0 if split in GIVEN_SPLITS else resample_index(result),
            "seed": result.config["seed"],
            "method": names[result.identity].label(),
            "seconds": result.method_seconds,
            "experiments": ", ".join(result.experiments),
            "folder": str(result.folder),
        }

    metrics = [metric for result in results for metric in result.metrics]
    settings = sorted({key for result in results for key in result.method.settings} - {"split.index"})
    columns = list(dict.fromkeys([*COLUMNS, *metrics, *settings, *LAST_COLUMNS]))
    frame = pd.DataFrame(map(row, results), columns=columns).astype({"resample": "Int64", "dim": "Int64"})
    return frame.assign(finished=pd.to_datetime(frame["finished"], unit="s", utc=True))
