"""Decide which runs share a data set, and which are repeats that may be averaged."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from owbench.results.result import Result

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

# These choose channels, or the feature steps for them. The sequences and their labels stay the same.
CHANNEL_KEYS = ("dataset.features", "dataset.ignore", "dataset.parts")
RECIPE_KEY = "dataset.recipe"
WINDOW_KEYS = ("dataset.window", "dataset.step")
ARCHIVES = ("uea", "ucr")
GIVEN_SPLITS = ("auto", "given")


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Group items by a key, keeping their order."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def settings_under(result: Result, group: str) -> dict[str, Any]:
    """Return the settings of one config group, such as "dataset", that differ from their defaults."""
    return {key: value for key, value in result.method.settings.items() if key.partition(".")[0] == group}


def channel_settings(result: Result) -> dict[str, Any]:
    """Return the settings by which the run selected channels."""
    return {key: value for key, value in result.method.settings.items() if key in CHANNEL_KEYS}


def resample_index(result: Result) -> int | None:
    """Return the number of the run's resample, or None if it used another kind of split."""
    split = result.config["split"]
    return int(split.get("index", 0)) if split["name"] == "resample" else None


class Grouping:
    """Three nested ways in which runs belong together.

    - A *split* is one division of the same sequences and labels, whichever channels were read.
      Runs on one split are paired.
    - A *problem* holds the splits that differ only in their resample or seed. Scores are averaged over them.
    - An *origin* holds all problems made from one data set, by any split or window. They are not
      independent, so an origin counts once in a test over data sets.

    Parameters
    ----------
    results : sequence of Result
        All the runs.
    """

    def __init__(self, results: Sequence[Result]) -> None:
        from scipy.cluster.hierarchy import DisjointSet

        self._sets = DisjointSet()
        versions = _source_versions(results)
        for result in results:
            labels = hash(tuple(result.predictions.label))
            same_cases = (versions[result.identity], _data_seed(result), result.split_digest, labels)
            self._link(("data", result.data_digest), same_cases)
        # The given split is resample 0, and a stored run on it is reused under either name.
        resampled = {self.data(result) for result in results if resample_index(result) is not None}
        for result in results:
            data, split = self.data(result), ("problem", self.split(result))
            protocol = _protocol(result, is_resampled=data in resampled)
            self._link(split, (data, protocol))
            if _is_generated(result):
                self._link(split, (versions[result.identity], protocol))
            self._link(("origin", data), _origin(result))

    def data(self, result: Result) -> Hashable:
        """Return a key for the run's sequences and labels, whichever channels were read."""
        return self._sets["data", result.data_digest]

    def split(self, result: Result) -> Hashable:
        """Return a key for the run's split."""
        return self.data(result), result.split_digest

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


def _source(result: Result, without: Sequence[str] = ()) -> Hashable:
    """Identify where the data came from and how it was read, apart from the choice of channels."""
    node, ignored = result.config["dataset"], (*CHANNEL_KEYS, RECIPE_KEY, *without)
    paths = [str(Path(node[key]).absolute()) for key in ("path", "test_path") if node.get(key)]
    options = {key: value for key, value in settings_under(result, "dataset").items() if key not in ignored}
    return "source", result.dataset, node["name"], *paths, repr(sorted(options.items()))


def _origin(result: Result) -> Hashable:
    if result.config["dataset"]["name"] != "file":
        return "origin", _source(result, without=WINDOW_KEYS)
    # Another label column poses another task. Any other option gives a view of the same one.
    views = [key for key in settings_under(result, "dataset") if key != "dataset.label"]
    return "origin", _source(result, without=views)


def _is_generated(result: Result) -> bool:
    """Whether the seed may change the data itself, as it does for a plugin that simulates sequences."""
    node = result.config["dataset"]
    return node["name"] not in ("file", *ARCHIVES) and not node.get("path")


def _data_seed(result: Result) -> int | None:
    return result.config["seed"] if _is_generated(result) else None


def _protocol(result: Result, is_resampled: bool) -> str:
    name = result.config["split"]["name"]
    if name == "resample" or (is_resampled and name in GIVEN_SPLITS):
        return "resample"
    return repr((name, sorted(settings_under(result, "split").items())))
