"""The plot of `compare`: score against speed."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from stylebreak.io.figures import render
from stylebreak.metrics.significance import Row

_MARKERS = "osD^vPX"


def speed_plot(table: Sequence[Row], file_format: str) -> bytes:
    """Plot macro F1 against speed, with a panel for each level.

    Args:
        table: From `compare_systems`. Rows without a speed are skipped.
        file_format: png, svg or pdf.

    Returns:
        The content of the file.
    """
    timed = [row for row in table if row.speed]
    levels: dict[str, list[Row]] = {}
    for row in timed:
        levels.setdefault(row.level, []).append(row)
    column_count = min(len(levels), 3)
    row_count = math.ceil(len(levels) / column_count)
    figure = Figure((2.5 + 4.5 * column_count, 4 * row_count), layout="constrained")
    for panel_number, (level, points) in enumerate(levels.items(), 1):
        axes = figure.add_subplot(row_count, column_count, panel_number, xscale="log")
        handles: list[Any] = [
            axes.errorbar(
                point.speed or 0,
                point.f1,
                [[max(point.f1 - point.low, 0)], [max(point.high - point.f1, 0)]],
                fmt=_MARKERS[index % len(_MARKERS)],
                capsize=3,
            )
            for index, point in enumerate(points)
        ]
        axes.set(xlabel="Boundaries a second", ylabel="Macro F1, with its 95% interval")
        axes.set_title(level, parse_math=False)
        speeds = [point.speed for point in points if point.speed]
        axes.set_xlim(min(speeds) / 2, max(speeds) * 2)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    names = [point.system.replace("$", r"\$") for point in points]
    figure.legend(handles, names, loc="outside right center", frameon=False)
    return render(figure, file_format)
