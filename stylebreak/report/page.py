"""The report on analyzed documents."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from stylebreak.pipeline.result import Analysis, Passage
from stylebreak.pipeline.screening import Batch
from stylebreak.pipeline.similarity import find_typical_parts
from stylebreak.report.charts import plan_axis, plan_bars, plan_matrix
from stylebreak.report.contrast import Difference, StyleContrast
from stylebreak.report.rendering import COLOR_COUNT, render_template
from stylebreak.report.text_layout import TextLayout

_MIN_MAP_WORDS = 2500
"""A longer document gets a similarity matrix."""
_MAX_PRINTED_WORDS = 20_000
_CONTRAST_LENGTH = 6000
"""The number of characters that are compared on each side of a change."""
_MAX_CONTRASTED_CHANGES = 300
_MAX_SUMMARY_COUNT = 12
_TYPICAL_PASSAGE_COUNT = 2


class _AuthorSummary(NamedTuple):
    author: str
    share: float
    passage_count: int
    typical_segments: list[int]
    differences: list[Difference]


class _Change(NamedTuple):
    before: Passage
    after: Passage
    probability: float
    differences: list[Difference] | None


def render_page(
    results: Sequence[tuple[str, Analysis]],
    batch: Batch | None = None,
    index_url: str | None = None,
) -> str:
    """Render one page.

    Args:
        results: At least one result, each with the name to show.
        batch: If given, its failures and skipped files are listed.
        index_url: If given, the page links to this index.
    """
    documents = [_prepare_document(name, result) for name, result in results]
    return render_template("page.html", documents=documents, batch=batch, index_url=index_url)


def _prepare_document(name: str, result: Analysis) -> dict[str, Any]:
    contrast = StyleContrast([segment.text for segment in result.segments])
    layout = TextLayout(result.document, result.text, result.segments)
    authors = dict.fromkeys(result.segment_authors)
    starts = [segment.start for segment in result.segments]
    return {
        "name": name,
        "result": result,
        "colors": {author: index % COLOR_COUNT for index, author in enumerate(authors)},
        "has_authors": result.estimated_author_count is not None or result.authors is not None,
        "prints_text": result.word_count <= _MAX_PRINTED_WORDS,
        "bars": plan_bars(result),
        "axis": plan_axis(result.document),
        "find_segment": lambda offset: max(bisect_right(starts, offset) - 1, 0),
        "matrix": plan_matrix(result) if result.word_count >= _MIN_MAP_WORDS else None,
        "summaries": _summarize_authors(result, contrast),
        "changes": _describe_changes(result, contrast),
        "groups": [layout.take_groups(passage.segments) for passage in result.passages],
        "trailing_excluded": layout.take_excluded(),
    }


def _describe_changes(result: Analysis, contrast: StyleContrast) -> list[_Change]:
    changes = []
    for before, after in pairwise(result.passages):
        differences = None
        if len(result.passages) <= _MAX_CONTRASTED_CHANGES:
            sides = before.segments[::-1], after.segments
            differences = contrast.compare(
                *(contrast.take_nearest(s, _CONTRAST_LENGTH) for s in sides)
            )
        changes.append(
            _Change(before, after, result.probabilities[before.last_segment], differences)
        )
    return changes


def _summarize_authors(result: Analysis, contrast: StyleContrast) -> list[_AuthorSummary]:
    """Summarize the authors with the largest shares, if there are several."""
    passages: dict[str, list[Passage]] = {}
    for passage in result.passages:
        passages.setdefault(passage.author, []).append(passage)
    if len(passages) == 1 or not result.evidence:
        return []
    lengths = {author: sum(p.end - p.start for p in passages[author]) for author in passages}
    largest = sorted(lengths, key=lambda author: -lengths[author])[:_MAX_SUMMARY_COUNT]
    summaries = []
    for author in filter(largest.__contains__, passages):
        own = [index for passage in passages[author] for index in passage.segments]
        others = [index for index, label in enumerate(result.segment_authors) if label != author]
        summaries.append(
            _AuthorSummary(
                author,
                lengths[author] / max(sum(lengths.values()), 1),
                len(passages[author]),
                find_typical_parts(result.evidence, own, _TYPICAL_PASSAGE_COUNT),
                contrast.compare(own, others),
            )
        )
    return summaries
