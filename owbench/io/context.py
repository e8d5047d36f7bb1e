"""What a reader needs to know about the place of its file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Context:
    """A file's place in a folder or a path pattern. The default is a file that is read alone.

    Attributes
    ----------
    is_one_of_many : bool
        Whether the file is one of several. It then needs no labels, and an array in it is one recording.
    label : str, optional
        The label that the file's path gives.
    other_pattern : str
        A pattern that takes the labels from the files instead, for a warning.
    """

    is_one_of_many: bool = False
    label: str | None = None
    other_pattern: str = ""


ALONE = Context()
