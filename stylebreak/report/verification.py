"""The report on documents that were compared with known writing."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from stylebreak.pipeline.verification import MATCH_PROBABILITY, Comparison, select_likely_author
from stylebreak.report.charts import plan_axis
from stylebreak.report.rendering import COLOR_COUNT, render_template
from stylebreak.report.text_layout import TextLayout
from stylebreak.segmentation.segments import Segment

_MIN_PLOTTED_COUNT = 3


def render_verification_page(comparisons: Sequence[tuple[str, Comparison]]) -> str:
    """Render one page for comparisons, each with the name to show."""
    documents = [_prepare_document(name, comparison) for name, comparison in comparisons]
    return render_template("verification.html", documents=documents, threshold=MATCH_PROBABILITY)


def _prepare_document(name: str, comparison: Comparison) -> dict[str, Any]:
    document, parts = comparison.document, comparison.parts
    part_authors = [select_likely_author(part.probabilities) for part in parts]
    names = [
        candidate
        for rank, candidate in enumerate(comparison.probabilities)
        if rank < _MIN_PLOTTED_COUNT or candidate in part_authors
    ]
    layout = TextLayout(document, document.text, [Segment("", p.start, p.end) for p in parts])
    runs = []
    for author, group in groupby(range(len(parts)), part_authors.__getitem__):
        indices = list(group)
        span = range(indices[0], indices[-1] + 1)
        runs.append((author, span, layout.take_groups(span)))
    return {
        "name": name,
        "comparison": comparison,
        "colors": {candidate: index % COLOR_COUNT for index, candidate in enumerate(names)},
        "plotted": names[:COLOR_COUNT],
        "axis": plan_axis(document),
        "find_segment": lambda offset: sum(part.end <= offset for part in parts[:-1]),
        "runs": runs,
        "trailing_excluded": layout.take_excluded(),
    }
