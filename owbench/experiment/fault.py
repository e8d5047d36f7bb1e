"""Why a job failed, in the form that the closing table and a failure's record need."""

import traceback
from dataclasses import dataclass
from pathlib import Path

from owbench import registry
from owbench.discovery import is_built_in


@dataclass(frozen=True)
class Fault:
    """An error as text, which holds on to no data. A mistake is a wrong value or a missing file."""

    cause: str
    traceback: str
    is_mistake: bool

    @classmethod
    def of(cls, error: BaseException) -> "Fault":
        """Put an error in a sentence, with the line of the plugin that it came from."""
        files = {each.file for each in registry.components() if not is_built_in(each.factory)}
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files]
        place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
        kind = "" if isinstance(error, ValueError) else f"{type(error).__name__}: "
        trace = "".join(traceback.format_exception(error))
        return cls(f"{kind}{error}{place}", trace, isinstance(error, ValueError | OSError))
