"""Path patterns, which take the label, group, split, sequence, frame and part from names."""

import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import Path

from owbench.datasets.options import Options
from owbench.datasets.takes import Reading, natural_order
from owbench.io.collection import Match, is_visible, read_matches, skipped_note
from owbench.io.files import format_of
from owbench.words import listed, suggest

FIELDS = ("label", "group", "split", "sequence", "frame", "part")
PLACEHOLDER = re.compile(r"(\{[^{}/]*\}|\*)")
# Of a folder that does not match, only this many files are counted: it may be unrelated and very large.
MAX_COUNTED = 10_000


def is_pattern(path: Path | str) -> bool:
    """Return whether the path has a field or a star."""
    return bool(PLACEHOLDER.search(str(path)))


def base_folder(pattern: Path) -> Path:
    """Return the folder above the first field or star. A folder that exists is taken literally."""
    folders = [*reversed(pattern.parents)]
    return list(takewhile(lambda folder: not is_pattern(folder.name) or folder.is_dir(), folders))[-1]


def read_pattern(pattern: Path, options: Options) -> Reading:
    """Read the files that match, and count the others."""
    base = base_folder(pattern)
    if not base.is_dir():
        raise ValueError(f"There is no folder {base} (looked for {base.absolute()}).")
    levels = [_normal(level) for level in pattern.relative_to(base).parts]
    shortest, longest = (_compile("/".join(levels), lazy) for lazy in (True, False))
    # A star in place of the ending also matches pictures, for example.
    has_ending = bool(pattern.suffix) and not is_pattern(pattern.suffix)
    matches, skipped, in_doubt = [], [], []
    for path in sorted(_candidates(base, levels), key=lambda path: list(map(natural_order, path.parts))):
        name = path.relative_to(base).as_posix()
        found = shortest.fullmatch(_normal(name))
        if not found or not (has_ending or format_of(path, options)):
            skipped.append(name)
            continue
        matches.append(Match(path, name, fields := _fields(found), _stars(found)))
        if fields != _fields(longest.fullmatch(found.string) or found):
            in_doubt.append(matches[-1])
    if not matches:
        hint = (
            ""
            if has_ending
            else " A pattern ends in the files' names, as in /*.csv; see also dataset.format."
        )
        raise ValueError(f"No file matches {pattern}. {base} has: {listed(skipped, 5) or 'no files'}.{hint}")

    reading = read_matches(matches, options, str(pattern).replace("{label}", "*"), cut_at_gaps=True)
    reading.notes += skipped_note(skipped, "that the pattern does not match")
    if in_doubt:
        chosen = ", ".join(f"{field} = {value}" for field, value in in_doubt[0].fields.items())
        reading.warnings["pattern"] = (
            f"{in_doubt[0].name} matches the pattern in several ways, and was read as {chosen}. If that is "
            "wrong, write more of the name in the pattern, such as each underscore."
        )
    return reading


def _compile(pattern: str, lazy: bool) -> re.Pattern[str]:
    """Translate a pattern. With `lazy`, the earlier fields and stars take as little text as they can."""
    if "**" in pattern:
        raise ValueError("A path pattern has no **. Write a * for each level of folders.")
    parts, seen = [], set()
    for position, token in enumerate(PLACEHOLDER.split(pattern)):
        field = token[1:-1]
        if position % 2 == 0:
            parts.append(re.escape(token))
        elif token == "*":
            parts.append(f"(?P<star{position}>[^/]*{'?' * lazy})")
        elif field not in FIELDS:
            raise ValueError(f"A path pattern has no field {token}. {suggest(field, FIELDS)}")
        else:
            parts.append(f"(?P={field})" if field in seen else f"(?P<{field}>[^/]+{'?' * lazy})")
            seen.add(field)
    return re.compile("".join(parts))


def _candidates(folder: Path, levels: list[str]) -> Iterator[Path]:
    """The visible files. Only folders that match are searched in full."""
    level = _compile(levels[0], lazy=True)
    for path in filter(is_visible, folder.iterdir()):
        if not path.is_dir():
            yield path
        elif len(levels) > 1 and level.fullmatch(_normal(path.name)):
            yield from _candidates(path, levels[1:])
        else:
            files = (Path(parent, name) for parent, _, names in os.walk(path) for name in names)
            yield from filter(is_visible, islice(files, MAX_COUNTED))


def _fields(found: re.Match[str]) -> dict[str, str]:
    return {name: text for name, text in found.groupdict().items() if name in FIELDS}


def _stars(found: re.Match[str]) -> tuple[str, ...]:
    """The stars' text that tells recordings apart. Beside {sequence}, a star in the file's name does not."""
    end = found.string.rfind("/") if "sequence" in found.re.groupindex else len(found.string)
    return tuple(found[name] for name in found.re.groupindex if name not in FIELDS and found.end(name) <= end)


def _normal(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # macOS stores an accent apart from its letter.
