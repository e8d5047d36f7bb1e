"""Find installed fonts for labels in any script, so that Matplotlib never meets a missing glyph."""

from functools import cache

from matplotlib.font_manager import fontManager
from matplotlib.ft2font import FT2Font

DEFAULT_FAMILY = "DejaVu Sans"
# Matplotlib's placeholder font claims every character, and its TeX fonts have encodings of their own.
UNSUITABLE_FAMILIES = ("Last Resort", "cm", "STIXNonUni", "STIXSize")


def drawable(text: str) -> str:
    """Replace each character that no installed font has by its escape, such as ``\\u97f3``.

    Unlike the boxes that Matplotlib would draw, escapes keep different labels distinct.
    """
    return "".join(
        character if character.isascii() or _family_with(character) else ascii(character)[1:-1]
        for character in text
    )


def fallback_families(text: str) -> list[str]:
    """Return the installed font families that have the text's non-ASCII characters."""
    families = (_family_with(character) for character in text if not character.isascii())
    return [family for family in dict.fromkeys(families) if family]


@cache
def _family_with(character: str) -> str | None:
    return next((name for name, path in _font_files().items() if ord(character) in _code_points(path)), None)


@cache
def _font_files() -> dict[str, str]:
    """Map each family to the file of its regular face, with sans-serif families first."""
    regular = [
        font
        for font in fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400) and not font.name.startswith(UNSUITABLE_FAMILIES)
    ]
    regular.sort(key=lambda font: (font.name != DEFAULT_FAMILY, "Sans" not in font.name, font.name))
    return {font.name: font.fname for font in regular}


@cache
def _code_points(path: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):  # Matplotlib's list outlives fonts that were uninstalled.
        return frozenset()
