"""The options that readers share."""

from dataclasses import dataclass, fields

Names = str | list[str] | None


@dataclass(frozen=True)
class Options:
    """How to read a file. `owbench.datasets.file.file` describes each field."""

    sequence: Names = None
    label: str | None = None
    time: str | None = None
    split: str | None = None
    group: str | None = None
    features: Names = None
    ignore: Names = None
    gap: float | None = None
    missing: str | None = None
    decimal: str | None = None
    time_format: str | None = None
    encoding: str = "utf-8"
    transpose: bool = False
    labelled: bool = True

    def names(self, option: str) -> list[str]:
        """An option's column names as text: the command line turns the name 1 into a number."""
        value = getattr(self, option)
        if value is None:
            return []
        return [str(name) for name in ([value] if isinstance(value, str | int | float) else value)]

    def allow_only(self, *used: str, kind: str) -> None:
        """Refuse an option that this kind of file would silently ignore."""
        # New data for a saved model comes with the options of its training file, of whatever format.
        if not self.labelled:
            return
        for field in fields(self):
            if field.name not in (*used, "missing") and getattr(self, field.name) != field.default:
                raise ValueError(f"dataset.{field.name} does not apply to {kind}.")
