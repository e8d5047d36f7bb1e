"""A run's worst mistakes, as `mistakes.json` holds them for the report."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

MISTAKES_FILE = "mistakes.json"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Excerpt:
    """A few channels of one sequence, at evenly spaced frames. `length` is its true number of frames."""

    name: str
    label: Any
    length: int
    frames: list[list[float]]


@dataclass(frozen=True)
class Mistake:
    """A misclassified sequence, with the nearest training sequence of the predicted and of the true class."""

    sequence: Excerpt
    prediction: Any
    channels: list[str]
    nearest_predicted: Excerpt | None
    nearest_true: Excerpt | None


def mistakes_bytes(mistakes: list[Mistake]) -> bytes:
    """Return the content of `mistakes.json`."""
    return json.dumps({"format_version": FORMAT_VERSION, "mistakes": list(map(asdict, mistakes))}).encode()


def read_mistakes(folder: Path) -> list[Mistake]:
    """Read the mistakes in a run's folder. There are none if the file is absent or cannot be read."""
    try:
        stored = json.loads((folder / MISTAKES_FILE).read_bytes())
        return list(map(_mistake, stored["mistakes"])) if stored["format_version"] == FORMAT_VERSION else []
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return []


def _mistake(fields: dict[str, Any]) -> Mistake:
    for key in ("sequence", "nearest_predicted", "nearest_true"):
        fields[key] = fields[key] and Excerpt(**fields[key])
    return Mistake(**fields)
