"""Name each run's method, so that a name means the same method on every data set, resample and seed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from owbench.report.grouping import RECIPE_KEY, Grouping, channel_settings, grouped
from owbench.results.result import Method, Result, flatten
from owbench.words import suggest

PARTS = ("features", "reducer", "dim", "distance", "encoder", "classifier")
# These config groups describe the problem or the repeat, and not the method.
PROBLEM_GROUPS = ("dataset", "split", "seed", "metric", "map")
# These searches tune the user's method over a grid. Any other search chooses the components itself.
GRID_SEARCHES = ("stagewise", "exhaustive")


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
    suffix : str
        Part of the run's identity, where nothing else distinguishes two methods.
    """

    method: Method
    tuned: bool
    search: str | None = None
    suffix: str = ""

    def label(self, **changes: Any) -> str:
        """Return the name as text. `changes` replace fields of the method."""
        method = replace(self.method, **changes)
        if self.search:
            settings = {"tune": self.search} | ({"dim": method.dim} if method.dim else {}) | method.settings
            text = " ".join(f"{key}={value}" for key, value in settings.items())
        else:
            text = method.label + " (tuned)" * self.tuned
        return f"{text} {self.suffix}".strip()

    def with_settings(self, settings: dict[str, Any]) -> "MethodName":
        """Return the name with further settings in it."""
        return replace(self, method=replace(self.method, settings=self.method.settings | settings))


def requested_name(result: Result) -> MethodName:
    """Name the method of one run, without regard to other runs."""
    method = result.requested or result.method
    settings = {
        key: value
        for key, value in method.settings.items()
        if key == RECIPE_KEY or key.partition(".")[0] not in PROBLEM_GROUPS
    }
    search = settings.get("tune")
    if search and search not in GRID_SEARCHES:
        del settings["tune"]
        dim = method.dim if result.requested else None
        return MethodName(replace(method, dim=dim, settings=settings), True, search)
    grid = (result.config.get("tuning") or {}).get("grid", {})
    chosen: dict[str, Any] = {part: "|".join(map(str, grid[part])) for part in PARTS if part in grid}
    if "dim" in chosen:
        chosen["dim"] = None
    return MethodName(replace(method, settings=settings, **chosen), result.tuned)


def name_methods(results: Sequence[Result], grouping: Grouping) -> dict[str, MethodName]:
    """Name the method of every run, by the run's identity. Different methods get different names."""
    names = {result.identity: requested_name(result) for result in results}

    def namesakes(result: Result) -> str:
        return names[result.identity].label(dim=None)

    for members in grouped([result for result in results if result.tuned], namesakes).values():
        setups = [_tuning_setup(result, names[result.identity]) for result in members]
        for result, differing in zip(members, differing_items(setups), strict=True):
            names[result.identity] = names[result.identity].with_settings(differing)

    # A choice of channels belongs to the method if it is compared with another choice on some data set.
    compared = set()
    for members in grouped(results, grouping.data).values():
        if len({result.data_digest for result in members}) > 1:
            compared |= {repr(channel_settings(result)) for result in members}
    for result in results:
        if repr(channel_settings(result)) in compared:
            names[result.identity] = names[result.identity].with_settings(channel_settings(result))

    def trial(result: Result) -> tuple[Any, ...]:
        measured = repr([result.config.get(key) for key in ("seed", "metric", "map")])
        return names[result.identity].label(), grouping.split(result), measured

    for members in grouped(results, trial).values():
        if len(members) > 1:
            for result in members:
                names[result.identity] = replace(names[result.identity], suffix=f"#{result.identity[:6]}")
    return names


def differing_items(mappings: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """For each mapping, return the items that not all of the mappings share."""
    shared = {key for key, value in mappings[0].items() if all(m.get(key) == value for m in mappings)}
    return [{key: value for key, value in mapping.items() if key not in shared} for mapping in mappings]


def _tuning_setup(result: Result, name: MethodName) -> dict[str, Any]:
    """Return what else defines a tuned method: how it was tuned, and where a search started."""
    setup = flatten(result.config.get("tuning") or {}, "tuning.")
    if name.method.features.startswith("auto"):  # These steps, and so their grids, come with the data set.
        setup = {key: value for key, value in setup.items() if not key.startswith("tuning.grid.features.")}
    if name.search and result.requested:
        setup |= {part: value for part in PARTS if part != "dim" and (value := getattr(name.method, part))}
    return setup


class DisplayNames:
    """The user's own names for methods, or for the components within a method's name.

    Parameters
    ----------
    names : mapping of str to str, optional
        From a method's name as the report prints it, or from one word of it, to the name to show.
    """

    def __init__(self, names: Mapping[str, str] | None = None) -> None:
        self._names = dict(names or {})
        self._seen: dict[str, str] = {}
        self._known: set[str] = set()

    @classmethod
    def parse(cls, text: str) -> "DisplayNames":
        """Read a YAML mapping from the file that `text` names, or from `text` itself if it is in braces."""
        if not text.startswith("{") and not Path(text).is_file():
            raise ValueError(f'There is no file {text}. Give a YAML file, or write names="{{opw: OPW}}".')
        try:
            # The base loader keeps every value as text, so that "no" and "1.10" stay as they were typed.
            names = yaml.load(text if text.startswith("{") else Path(text).read_bytes(), yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise ValueError(f"names={text} is not valid YAML: {error}") from None
        if not isinstance(names, dict) or not all(name and isinstance(name, str) for name in names.values()):
            raise ValueError(f"names={text} must map each name to a display name, as in `opw: OPW`.")
        return cls(names)

    def word(self, word: str, default: str) -> str:
        """Return the display name of a component, or `default` if it has none."""
        return self._names.get(word, default)

    def by_words(self, label: str) -> str:
        """Return a method's name with the display names of its components."""
        return " ".join(self.word(word, word) for word in label.split(" "))

    def of(self, label: str, alias: str) -> str:
        """Return a method's display name. `alias` is another name that the user may have used for it."""
        self._known |= {label, alias, *label.split()}
        name = self._names.get(label) or self._names.get(alias) or self.by_words(label)
        if self._seen.setdefault(name, alias) != alias:
            raise ValueError(f"names= gives {self._seen[name]!r} and {alias!r} the same name, {name!r}.")
        return name

    def check_all_used(self) -> None:
        """Raise if a name matched no method."""
        for name in self._names.keys() - self._known:
            known = sorted(self._known - {"/"})
            raise ValueError(f"names= lists {name!r}, which names no method. {suggest(name, known)}")
