"""The figures printed in the two papers, for the runs that repeat their experiments."""

import csv
from functools import cache
from importlib.resources import files

from owbench.results.result import Result

# With any other setting changed, a run is no longer the paper's experiment.
NEUTRAL_KEYS = ("seed", "random_state", "backend", "n_neighbors", "map")
# The OWDA paper's covariance table has features of its own, and one dimension.
COVARIANCE_RECIPE = {"dataset.recipe": "velocity_acceleration"}
COVARIANCE_DIM = 80

CAVEATS = {
    "msr_action3d": "The paper's angle features are not available; joint differences are used instead.",
    "msr_daily_activity3d": "The paper's exact features are not available, and ours score far lower.",
    "chalearn": "The paper's figure is shown beside every dimension.",
}


def published_figures(result: Result) -> dict[str, float]:
    """Return a paper's figures in percent, by metric, if the run repeats its experiment; otherwise nothing.

    The run must use the named data set with its own split and features, and the method's defaults, untuned.
    """
    rows = _printed().get(_experiment(result), [])
    figures = {row["metric"]: float(row["percent"]) for row in rows}
    at_k = f"accuracy_k{result.method.settings.get('classifier.n_neighbors', 1)}"
    return figures | {"accuracy": figures[at_k]} if at_k in figures else figures


def published_source(result: Result) -> str | None:
    """Name the paper that `published_figures` quotes, and say how its experiment differs from ours."""
    rows = _printed().get(_experiment(result))
    if not rows:
        return None
    return f"Published figures are from {rows[0]['source']}. {CAVEATS.get(rows[0]['dataset'], '')}".strip()


def _experiment(result: Result) -> tuple[str, str, str] | None:
    """Return the run's data set, classifier and method, as the papers' tables name them."""
    method = result.method
    # From the config, since a user's file may be named like a known data set.
    dataset = result.config["dataset"]["name"]
    if result.tuned or method.features != "auto" or result.config["split"]["name"] not in ("auto", "given"):
        return None
    settings = {
        key: value
        for key, value in method.settings.items()
        if key.rpartition(".")[2] not in NEUTRAL_KEYS and key.partition(".")[0] not in ("split", "metric")
    }
    if method.distance is not None and method.reducer == "none" and not settings:
        return dataset, method.classifier, method.distance
    if method.encoder == "rank_pooling" and not settings:
        return dataset, method.classifier, method.reducer
    if method.classifier == "rbf_svm" and settings == COVARIANCE_RECIPE:
        if method.reducer == "none":
            return dataset, "svm", str(method.encoder)
        if method.dim == COVARIANCE_DIM:
            return dataset, "svm", f"{method.reducer}+{method.encoder}"
    return None


@cache
def _printed() -> dict[tuple[str, str, str] | None, list[dict[str, str]]]:
    table: dict[tuple[str, str, str] | None, list[dict[str, str]]] = {}
    text = files("owbench.report").joinpath("reference", "papers.csv").read_text(encoding="utf-8")
    for row in csv.DictReader(text.splitlines()):
        table.setdefault((row["dataset"], row["classifier"], row["method"]), []).append(row)
    return table
