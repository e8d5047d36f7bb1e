"""Decide which runs share a data set, and which are repeats that may be averaged."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from scipy.cluster.hierarchy import DisjointSet

from owbench.results.names import CHANNEL_KEYS, GIVEN_SPLITS, PROBLEM_GROUPS, RECIPE_KEY
from owbench.results.result import Result

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

WINDOW_KEYS = ("dataset.window", "dataset.step")
ARCHIVES = ("uea", "ucr")
# Runs that differ in these are repeats.
REPEAT_KEYS = ("seed", "random_state", "index")


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Group items by a key, keeping their order."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def is_number(value: Any) -> bool:
    """Whether a setting's value can stand on an axis."""
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def sweepable(keys: Iterable[str]) -> list[str]:
    """Return the keys of parameters against which a curve may be drawn, sorted."""
    return sorted({key for key in keys if "." in key and key.rpartition(".")[2] not in REPEAT_KEYS})


def settings_under(result: Result, *groups: str) -> dict[str, Any]:
    """Return the settings of some config groups, such as "dataset", that differ from their defaults."""
    return {key: value for key, value in result.method.settings.items() if key.partition(".")[0] in groups}


def problem_settings(result: Result) -> dict[str, Any]:
    """Return the settings that define the run's problem, sorted by key."""
    ignored = (*CHANNEL_KEYS, RECIPE_KEY, "split.index", "dataset.problem")
    return dict(
        sorted(item for item in settings_under(result, *PROBLEM_GROUPS).items() if item[0] not in ignored)
    )


def channel_settings(result: Result) -> dict[str, Any]:
    """Return the settings by which the run selected channels."""
    return {key: value for key, value in result.method.settings.items() if key in CHANNEL_KEYS}


def is_resample(result: Result) -> bool:
    """Whether the run asked for one of the published resamples."""
    return result.config["split"]["name"] == "resample"


class Grouping:
    """Three nested ways in which runs belong together.

    - A *split* is one division of the same sequences and labels, whichever channels were read, under
      one perturbation. Runs on one split are paired.
    - A *problem* holds the splits that differ only in their resample or seed. Scores are averaged over them.
    - An *origin* holds all problems made from one data set, by any split, window, perturbation or
      number given to a plugin. They are not independent, so an origin counts once in a test over data sets.

    Parameters
    ----------
    results : sequence of Result
        All the runs.
    """

    def __init__(self, results: Sequence[Result]) -> None:
        self._sets = DisjointSet()
        versions = _source_versions(results)
        for result in results:
            labels = hash(tuple(result.predictions.label))
            same_cases = (versions[result.identity], _data_seed(result), result.split_digest, labels)
            self._link(("data", result.data_digest), same_cases)
        # The given split is resample 0, and a stored run on it is reused under either name.
        resampled = {self.data(result) for result in results if is_resample(result)}
        for result in results:
            data, split = self.data(result), ("problem", self.split(result))
            protocol = _protocol(result, is_resampled=data in resampled), repr(result.perturbation)
            self._link(split, (data, protocol))
            if _is_generated(result):
                self._link(split, (versions[result.identity], protocol))
            for origin in _origins(result):
                self._link(("origin", data), ("origin", origin))

    def data(self, result: Result) -> Hashable:
        """Return a key for the run's sequences and labels, whichever channels were read."""
        return self._sets["data", result.data_digest]

    def split(self, result: Result) -> Hashable:
        """Return a key for the run's split."""
        return self.data(result), result.split_digest, repr(result.perturbation)

    def problem(self, result: Result) -> Hashable:
        """Return a key for the run's problem."""
        return self._sets["problem", self.split(result)]

    def origin(self, result: Result) -> Hashable:
        """Return a key for the run's origin."""
        return self._sets["origin", self.data(result)]

    def _link(self, first: Hashable, second: Hashable) -> None:
        self._sets.add(first)
        self._sets.add(second)
        self._sets.merge(first, second)


def _source_versions(results: Sequence[Result]) -> dict[str, Hashable]:
    """Map each run to its source and that source's version.

    A new version starts when the same options give other data than before, as after a file was edited.
    """
    versions: dict[str, Hashable] = {}
    for source, members in grouped(results, _source).items():
        digests, version_of, version = dict[str, str](), dict[str, int](), 0
        for result in sorted(members, key=lambda result: result.finished):
            options = repr((channel_settings(result), _data_seed(result)))
            if digests.setdefault(options, result.data_digest) != result.data_digest:
                digests, version = {options: result.data_digest}, version + 1
            versions[result.identity] = source, version_of.setdefault(result.data_digest, version)
    return versions


def _source(result: Result) -> Hashable:
    """Identify where the data came from and how it was read, apart from the choice of channels."""
    options = settings_under(result, "dataset").items()
    kept = sorted(item for item in options if item[0] not in (*CHANNEL_KEYS, RECIPE_KEY))
    return "source", result.dataset, _place(result), repr(kept)


def _place(result: Result) -> tuple[str, ...]:
    node = result.config["dataset"]
    return node["name"], *(str(Path(node[key]).absolute()) for key in ("path", "test_path") if node.get(key))


def _origins(result: Result) -> list[Hashable]:
    """Return keys for the run's data set. Runs that share any of them are variants of one data set."""
    node, settings = result.config["dataset"], settings_under(result, "dataset")
    if node["name"] in ARCHIVES:
        return [(node["name"], result.dataset)]
    if node["name"] == "file" or len(node) == 1:
        # Another label column poses another task. Any other option gives a view of the same one.
        return [(_place(result), result.dataset, repr(settings.get("dataset.label")))]
    # A plugin's number makes a variant. A word may choose another data set, if the test labels change too.
    words = sorted(item for item in settings.items() if isinstance(item[1], str))
    labels = hash(tuple(result.predictions.label))
    return [(_place(result), repr(words)), (_place(result), result.split_digest, labels)]


def _is_generated(result: Result) -> bool:
    """Whether the seed may change the data itself, as it does for a plugin that simulates sequences."""
    node = result.config["dataset"]
    return node["name"] not in ("file", "memory", *ARCHIVES) and not node.get("path")


def _data_seed(result: Result) -> int | None:
    return result.config["seed"] if _is_generated(result) else None


def _protocol(result: Result, is_resampled: bool) -> str:
    name = result.config["split"]["name"]
    if name == "resample" or (is_resampled and name in GIVEN_SPLITS):
        return "resample"
    return repr((name, sorted(settings_under(result, "split").items())))
