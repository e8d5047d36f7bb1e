"""LaTeX: tables that need only booktabs, and a document that holds them all."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from owbench.report.table import Cell, Column, Table

# A longer or wider table is cut into tabulars of this size: longtable doesn't work in two columns.
MOST_ROWS = 28
MOST_COLUMNS = 11
# Longer text is wrapped.
LONGEST_TEXT = 45

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # Braced, so that they are taken neither for an argument of \\ nor for half a ligature.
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
        "Δ": r"$\Delta$",
    }
)
# Grave, acute, circumflex, tilde, macron, breve, dot, diaeresis, ring, double acute, caron and cedilla.
ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
LETTERS = "ßæÆœŒøØłŁ"

PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,landscape,margin=12mm]{geometry}
\usepackage{booktabs}
\setlength{\parindent}{0pt}
\setlength{\tabcolsep}{4pt}
\pagestyle{empty}
"""


def to_latex(table: Table) -> str:
    columns, cells = table.shown_columns, table.cells
    # Each part of a wide table repeats the first column, which names the row.
    others = range(1, len(columns))
    parts = [
        [0, *others[start : start + MOST_COLUMNS - 1]] for start in range(0, len(others), MOST_COLUMNS - 1)
    ]
    tabulars = [
        _tabular([columns[i] for i in part], [[row[i] for i in part] for row in cells[top : top + MOST_ROWS]])
        for part in parts
        for top in range(0, len(cells), MOST_ROWS)
    ]
    heading = f"% {escape(table.title)}\n% {escape(table.full_caption)}\n% Needs \\usepackage{{booktabs}}.\n"
    return heading + "\n\\medskip\n".join(tabulars)


def to_document(tables: Iterable[Table]) -> str:
    body = "".join(
        f"\\subsection*{{{escape(table.title)}}}\n{escape(table.full_caption)}\\par\\nopagebreak\\medskip\n"
        f"{to_latex(table)}\n"
        for table in tables
    )
    # pdfLaTeX stops at a character that its fonts lack, so it is told to print the code point.
    stand_ins = "".join(
        f"\\DeclareUnicodeCharacter{{{ord(character):04X}}}{{{{[U+{ord(character):04X}]}}}}\n"
        for character in sorted(set(body))
        if not _in_default_fonts(character)
    )
    if stand_ins:
        stand_ins = f"\\ifdefined\\DeclareUnicodeCharacter\n{stand_ins}\\fi\n"
    return f"{PREAMBLE}{stand_ins}\\begin{{document}}\n\\footnotesize\n{body}\\end{{document}}\n"


def escape(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    escaped = unicodedata.normalize("NFC", printable).translate(ESCAPES)
    return re.sub("-(?=-)", "-{}", escaped)


def _tabular(columns: Sequence[Column], rows: Sequence[Sequence[Cell]]) -> str:
    layout = "".join("l" if column.kind == "text" else "r" for column in columns)
    lines = [
        rf"\begin{{tabular}}{{{layout}}}",
        r"\toprule",
        _line(escape(column.title) for column in columns),
        r"\midrule",
        *(_line(map(_cell, row)) for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _cell(cell: Cell) -> str:
    text = rf"\textbf{{{escape(cell.text)}}}" if cell.strong else escape(cell.text)
    if len(cell.text) > LONGEST_TEXT:
        return rf"\parbox[t]{{58mm}}{{\raggedright {text}\strut}}"
    return rf"{text} {{\scriptsize {cell.interval.replace('−', '$-$')}}}" if cell.interval else text


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _in_default_fonts(character: str) -> bool:
    if character.isascii() or character in LETTERS:
        return True
    parts = unicodedata.normalize("NFD", character)
    return ord(character) < 0x180 and len(parts) == 2 and parts[0].isascii() and parts[1] in ACCENTS
