"""The table of `compare`."""

from collections.abc import Mapping, Sequence

from stylebreak.metrics.significance import Difference, Row
from stylebreak.report.tables import TableFormat, format_table

_CSV_COLUMNS = (
    "level system runs f1 f1_low f1_high training_minutes boundaries_a_second "
    "difference difference_low difference_high bootstrap_p seeds_p"
).split()


def comparison_table(rows: Sequence[Row], table_format: TableFormat) -> str:
    """Write a comparison.

    Args:
        rows: From `compare_systems`.
        table_format: CSV has every column with six digits. The others are rounded for reading.

    Returns:
        The table.
    """
    if table_format != "csv":
        return text_table([row_cells(row) for row in rows], table_format)
    no_difference = [None] * len(Difference._fields)
    cells = [[*row[:-1], *(row.difference or no_difference)] for row in rows]
    return format_table([_CSV_COLUMNS, *cells], "csv")


def row_cells(row: Row) -> dict[str, str]:
    """Round the figures of `row` for reading, and key them by their headings."""
    difference = row.difference
    return {
        "Level": row.level,
        "System": row.system,
        "Runs": str(row.runs),
        "Macro F1": f"{row.f1:.4f}",
        "95% interval": f"{row.low:.3f} to {row.high:.3f}",
        "Training, min": "" if row.minutes is None else f"{row.minutes:.1f}",
        "Boundaries/s": "" if row.speed is None else f"{row.speed:,.0f}",
        "Difference": f"{difference.value:+.4f}" if difference else "",
        "Its interval": f"{difference.low:+.3f} to {difference.high:+.3f}" if difference else "",
        "p, bootstrap": _format_p_value(difference.bootstrap_p) if difference else "",
        "p, seeds": _format_p_value(difference.seeds_p) if difference else "",
    }


def text_table(rows: Sequence[Mapping[str, str]], table_format: TableFormat = "markdown") -> str:
    """Write `rows`, whose cells are keyed by heading, without the columns that are all empty."""
    header = [column for column in rows[0] if any(row[column] for row in rows)]
    cells = [[row[column] for column in header] for row in rows]
    return format_table([header, *cells], table_format)


def _format_p_value(p_value: float | None) -> str:
    if p_value is None:
        return ""
    return f"{p_value:.3f}" if p_value > 0.0005 else f"{p_value:.0e}"
