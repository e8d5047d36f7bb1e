"""The names under which the user wants methods to be shown."""

from collections.abc import Mapping
from pathlib import Path

import yaml

from owbench.words import suggest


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

    def shown(self, label: str) -> str:
        """Return the display name of a method or of part of one, or else replace its components' names."""
        return self._names.get(label) or " ".join(self.word(word, word) for word in label.split(" "))

    def of(self, label: str, alias: str) -> str:
        """Return a method's unique display name. The user may have used its other name, `alias`."""
        self._known |= {label, alias, *label.split()}
        name = self._names.get(label) or self._names.get(alias) or self.shown(label)
        if self._seen.setdefault(name, alias) != alias:
            raise ValueError(f"names= gives {self._seen[name]!r} and {alias!r} the same name, {name!r}.")
        return name

    def check_all_used(self) -> None:
        """Raise if a name matched no method."""
        for name in self._names.keys() - self._known:
            known = sorted(self._known - {"/"})
            raise ValueError(f"names= lists {name!r}, which names no method. {suggest(name, known)}")
