"""LaTeX tables that need only booktabs and fit a standard article's text, and a document of them all."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from owbench.report.table import Column, ReportTable, TableCell, cells

# Lengths are in points. The article class has a text block of 345 by 550.
TEXT_WIDTH = 343
COLUMN_GAP = 6
# A column of text is wrapped down to this width before a table is cut into parts.
MIN_TEXT_WIDTH = 76
# A longer word may break anywhere.
MAX_WORD_WIDTH = 60
# A longer table is cut into several tabulars, since longtable does not work in two columns.
MAX_LINES = 44
# Upper bounds on the widths of the 8-point roman font's characters.
CHARACTER_WIDTHS = (
    dict.fromkeys("abcdeghknopqsuvxyz†_", 4.8)
    | dict.fromkeys("0123456789/–$*", 4.3)
    | dict.fromkeys("fijlrtI.,:;()[]|!' -", 3.4)
    | dict.fromkeys("MW—", 8.8)
)
DEFAULT_CHARACTER_WIDTH = 7.2
BOLD_FACTOR = 1.17

ESCAPES = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    # The braces keep these from being read as an argument of \\ or as half of a ligature.
    | {character: f"{{{character}}}" for character in "[]*`"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "–": r"\textendash{}",
        "−": "$-$",
        "±": r"$\pm$",
        "Δ": r"$\Delta$",
        "†": r"$\dagger$",
    }
)
SIGNS = str.maketrans({sign: ESCAPES[sign] for sign in "−±"})
# Grave, acute, circumflex, tilde, macron, breve, dot, diaeresis, ring, double acute, caron and cedilla.
ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
LETTERS = "ßæÆœŒøØłŁ"

PREAMBLE = r"""\documentclass{article}
\usepackage{booktabs}
\setlength{\parindent}{0pt}
\raggedright
\raggedbottom
"""


@dataclass(frozen=True, eq=False)
class _Measured:
    """A column with its cells. `narrowest` is its width with wrapped text, or intervals on a second line."""

    column: Column
    cells: list[TableCell]
    narrowest: float
    widest: float


def to_latex(table: ReportTable) -> str:
    """Write a table as one or more tabulars. Each part of a wide table repeats the rows' names."""
    columns = table.printed_columns
    rows = [cells(row, columns) for row in (*table.rows, *table.footer)]
    measured = [_measure(column, [row[index] for row in rows]) for index, column in enumerate(columns)]
    tabulars = [each for part in _parts(measured) for each in _tabulars(part, len(table.rows))]
    comments = "".join(f"% {' '.join(text.split())}\n" for text in (table.title, table.full_caption))
    body = "\\par\\medskip\n".join(tabulars)
    if table.warning:
        body += f"\\par\\nopagebreak\\smallskip{{\\raggedright\\noindent {_breakable(table.warning)}\\par}}"
    return (
        f"{comments}% Needs \\usepackage{{booktabs}}.\n"
        f"\\begingroup\\footnotesize\\setlength{{\\tabcolsep}}{{{COLUMN_GAP / 2:g}pt}}\n"
        f"{body}\\par\\endgroup\n"
    )


def to_document(tables: Sequence[ReportTable], sources: Sequence[str]) -> str:
    """Write a document that holds all the tables, given the result of `to_latex` for each."""
    body = "".join(
        f"\\subsection*{{{_breakable(table.title)}}}\n"
        f"{{\\footnotesize {_breakable(table.full_caption)}\\par}}\\nopagebreak\\medskip\n{source}\n"
        for table, source in zip(tables, sources, strict=True)
    )
    return f"{PREAMBLE}\\begin{{document}}\n{body}\\end{{document}}\n"


@cache
def escape(text: str) -> str:
    """Make text print as it is written."""
    escaped = "".join(map(_escape_character, unicodedata.normalize("NFC", text)))
    return re.sub("-(?=-)", "-{}", escaped)


def _escape_character(character: str) -> str:
    if not character.isprintable():
        return " "
    if character in ESCAPES or _in_default_fonts(character):
        return ESCAPES.get(character, character)
    # pdfLaTeX stops at a character that its fonts lack, so it prints the code point. XeLaTeX and LuaLaTeX,
    # which define \Umathcode, get the character itself.
    return rf"\ifdefined\Umathcode {character}\else{{[U+{ord(character):04X}]}}\fi{{}}"


def _in_default_fonts(character: str) -> bool:
    if character.isascii() or character in LETTERS:
        return True
    parts = unicodedata.normalize("NFD", character)
    return ord(character) < 0x180 and len(parts) == 2 and parts[0].isascii() and parts[1] in ACCENTS


@cache
def _width(text: str) -> float:
    return sum(
        CHARACTER_WIDTHS.get(character, DEFAULT_CHARACTER_WIDTH)
        if character in ESCAPES or _in_default_fonts(character)
        else _width(f"[U+{ord(character):04X}]")
        for character in text
    )


def _pieces(word: str) -> list[str]:
    """Cut a long word where it may break: after punctuation or, failing that, anywhere."""
    if _width(word) <= MAX_WORD_WIDTH:
        return [word]
    parts = re.findall(r".+?(?:[._=,|/-]+|$)", unicodedata.normalize("NFC", word))
    return [piece for part in parts for piece in ([part] if _width(part) <= MAX_WORD_WIDTH else part)]


def _breakable(text: str) -> str:
    return " ".join(r"\allowbreak{}".join(map(escape, _pieces(word))) for word in text.split())


def _measure(column: Column, column_cells: list[TableCell]) -> _Measured:
    heading = max((min(_width(word), MAX_WORD_WIDTH) for word in column.title.split()), default=0)
    values = max(_width(cell.text) * (BOLD_FACTOR if cell.strong else 1) for cell in column_cells)
    if column.kind == "text":
        widest = max(heading, values)
        return _Measured(column, column_cells, min(widest, MIN_TEXT_WIDTH), widest)
    intervals = max(_width(cell.interval) for cell in column_cells)
    inline = values + (intervals + _width(" ") if intervals else 0)
    if column.kind == "spread":
        return _Measured(column, column_cells, max(heading, inline), max(heading, inline))
    return _Measured(column, column_cells, max(heading, values, intervals), max(heading, inline))


def _parts(columns: list[_Measured]) -> list[list[_Measured]]:
    """Cut the columns into parts that fit. Each starts with the columns that name the rows."""
    n_leading = next((index + 1 for index, each in enumerate(columns) if each.column.kind == "text"), 0)
    # A row that compares two methods needs both names.
    n_leading += [each.column.key for each in columns[n_leading : n_leading + 1]] == ["against"]
    parts = [columns[:n_leading]]
    for column in columns[n_leading:]:
        if _room([each.narrowest for each in (*parts[-1], column)]) < 0:
            parts.append(columns[:n_leading])
        parts[-1].append(column)
    return parts


def _room(widths: Sequence[float]) -> float:
    return TEXT_WIDTH - sum(widths) - COLUMN_GAP * (len(widths) - 1)


def _widths(part: list[_Measured]) -> list[float]:
    """Use every column's full width if they all fit. Otherwise give the spare room to the text."""
    if _room([each.widest for each in part]) >= 0:
        return [each.widest for each in part]
    wanted = [(each.widest - each.narrowest) * (each.column.kind == "text") for each in part]
    share = min(1, _room([each.narrowest for each in part]) / sum(wanted)) if any(wanted) else 0
    return [each.narrowest + share * extra for each, extra in zip(part, wanted, strict=True)]


def _tabulars(part: list[_Measured], n_body_rows: int) -> list[str]:
    widths = _widths(part)
    layout = "".join("l" if each.column.kind == "text" else "r" for each in part)
    heading = _line([_heading(each.column, width) for each, width in zip(part, widths, strict=True)])
    pages: list[list[str]] = [[]]
    n_lines = 0
    for index in range(len(part[0].cells)):
        row = [_cell(each, each.cells[index], width) for each, width in zip(part, widths, strict=True)]
        height = max(lines for _, lines in row)
        if n_lines + height > MAX_LINES:
            pages.append([])
            n_lines = 0
        n_lines += height
        pages[-1].append("\\midrule\n" * (index == n_body_rows) + _line([text for text, _ in row]))
    return [
        f"\\noindent\\begin{{tabular}}{{@{{}}{layout}@{{}}}}\n\\toprule\n{heading}\\midrule\n"
        f"{''.join(lines)}\\bottomrule\n\\end{{tabular}}\n"
        for lines in pages
    ]


def _heading(column: Column, width: float) -> str:
    if _width(column.title) <= width:
        return escape(column.title)
    side = "raggedright" if column.kind == "text" else "raggedleft"
    return rf"\parbox[b]{{{width:.1f}pt}}{{\{side}\strut {_breakable(column.title)}\strut}}"


def _cell(measured: _Measured, cell: TableCell, width: float) -> tuple[str, int]:
    """Return a cell's source, and about how many lines it takes."""
    needed = _width(cell.text) * (BOLD_FACTOR if cell.strong else 1)
    is_wrapped = needed > width + 0.01
    text = _breakable(cell.text) if is_wrapped else escape(cell.text)
    text = rf"\textbf{{{text}}}" if cell.strong else text
    if is_wrapped:
        return rf"\parbox[t]{{{width:.1f}pt}}{{\raggedright {text}\strut}}", math.ceil(1.2 * needed / width)
    if not cell.interval:
        return text, 1
    interval = cell.interval.translate(SIGNS)
    if measured.column.kind != "spread":
        interval = rf"{{\scriptsize {interval}}}"
    if width >= measured.widest:
        return f"{text} {interval}", 1
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{text}\\{interval}\end{{tabular}}", 2


def _line(texts: Sequence[str]) -> str:
    return " & ".join(texts) + " \\\\\n"
