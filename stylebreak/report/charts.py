"""The geometry of the pages' charts. Positions are fractions of the running text's length."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from stylebreak.io.prose import Document, Heading
from stylebreak.pipeline.result import Analysis
from stylebreak.pipeline.similarity import compare_windows

_MAX_BAR_COUNT = 300
_MIN_WIDE_GAP, _MIN_NARROW_GAP = 0.021, 0.055
"""The distance between vertical labels, on a desktop and on a phone."""
_MIN_HORIZONTAL_LABEL_WIDTH = 0.12
_MAX_WINDOW_COUNT = 60
_SHADE_COUNT = 9
"""The number of `shade-N` classes in `style.css`."""
_SCALE_QUANTILES = (0.03, 0.97)


class Bar(NamedTuple):
    boundary: int
    position: float


class AxisLabel(NamedTuple):
    text: str
    offset: int
    position: float
    width: float
    fits_narrow_screen: bool


class Axis(NamedTuple):
    labels: list[AxisLabel]
    is_vertical: bool


class Matrix(NamedTuple):
    """`paths` has the SVG path of the cells of each shade, in a square of side 1,000."""

    window_count: int
    paths: list[str]
    low_cosine: float
    high_cosine: float


def plan_bars(result: Analysis, max_count: int = _MAX_BAR_COUNT) -> list[Bar]:
    """Return a bar for each boundary, or for the likeliest of those that would overlap."""
    bars = (Bar(i, s.start / len(result.text)) for i, s in enumerate(result.segments[1:]))
    return [
        max(
            group,
            key=lambda bar: (result.changes[bar.boundary], result.probabilities[bar.boundary]),
        )
        for _, group in groupby(bars, lambda bar: int(bar.position * max_count))
    ]


def plan_axis(document: Document) -> Axis:
    """Label a timeline with the headings, leaving out those that would overlap."""
    length, headings = len(document.text), list[Heading]()
    for heading in document.headings:
        is_apart = not headings or heading.offset - headings[-1].offset >= _MIN_WIDE_GAP * length
        if is_apart and heading.offset < length:
            headings.append(heading)
    labels, narrow_position = [], -1.0
    stops = [*(heading.offset for heading in headings[1:]), length]
    for heading, stop in zip(headings, stops, strict=False):
        position, width = heading.offset / length, (stop - heading.offset) / length
        if fits := position - narrow_position >= _MIN_NARROW_GAP:
            narrow_position = position
        labels.append(AxisLabel(heading.text, heading.offset, position, width, fits))
    return Axis(labels, any(label.width < _MIN_HORIZONTAL_LABEL_WIDTH for label in labels))


def plan_matrix(result: Analysis) -> Matrix | None:
    """Return the similarity matrix of the document's windows, if the model has style embeddings."""
    if not (result.evidence and result.evidence.decoder):
        return None
    windows, cosines = compare_windows(result.evidence, _MAX_WINDOW_COUNT)
    if len(windows) < 3:
        return None
    low, high = np.quantile(cosines[np.triu_indices(len(windows), 1)], _SCALE_QUANTILES).tolist()
    shades = np.digitize(cosines, np.linspace(low, high, _SHADE_COUNT + 1)[1:-1])
    offsets = [0, *(result.segments[span[0]].start for span in windows[1:]), len(result.text)]
    edges = [round(1000 * offset / len(result.text)) for offset in offsets]
    paths = [""] * _SHADE_COUNT
    for (row, column), shade in np.ndenumerate(shades):
        left, right, top, bottom = *edges[column : column + 2], *edges[row : row + 2]
        paths[shade] += f"M{left} {top}H{right}V{bottom}H{left}z"
    return Matrix(len(windows), paths, low, high)
