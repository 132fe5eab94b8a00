"""The one table writer: aligned text, Markdown, LaTeX and CSV."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Literal

from stylebreak.errors import escape_control_characters

TableFormat = Literal["text", "markdown", "latex", "csv"]
Cell = str | float | None

_MARKDOWN_SYNTAX = re.compile(r"[\\|*_`<\[&~$]")
_FORMULA_START = re.compile(r"^(?=\s*[=+\-@])")


def format_table(rows: Sequence[Sequence[Cell]], table_format: TableFormat = "text") -> str:
    """Write a table in which every string stays text, whatever markup or formula it holds.

    Args:
        rows: The header, then the data. None is an empty cell, and a float gets six digits. For
            CSV, pass a negative number as a number: a string that starts like a formula gets an
            apostrophe.
        table_format: `text` aligns the columns, and never wraps or truncates them. `markdown` and
            `latex` need the `compare` extra.

    Returns:
        The table, without a final newline.
    """
    if table_format == "csv":
        stream = io.StringIO()
        csv.writer(stream, lineterminator="\n").writerows(
            [_format_cell(_escape_formula(cell)) for cell in row] for row in rows
        )
        return stream.getvalue().removesuffix("\n")
    cells = [[re.sub(r"[\t\n]", " ", _format_cell(cell)) for cell in row] for row in rows]
    if table_format == "text":
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    from tabulate import tabulate

    if table_format == "markdown":
        cells = [[_MARKDOWN_SYNTAX.sub(r"\\\g<0>", cell) for cell in row] for row in cells]
    style = "github" if table_format == "markdown" else "latex_booktabs"
    return tabulate(cells[1:], cells[0], style, disable_numparse=True)


def _escape_formula(cell: Cell) -> Cell:
    return _FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell


def _format_cell(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.6g}"
    return "" if cell is None else escape_control_characters(str(cell))
