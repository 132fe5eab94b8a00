"""Results as text for a terminal."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise

from stylebreak.errors import escape_control_characters
from stylebreak.pipeline.result import Analysis
from stylebreak.pipeline.verification import Comparison
from stylebreak.report import error_rates, findings
from stylebreak.report.findings import (
    describe_location,
    extract_excerpt,
    format_count,
    format_probability,
)
from stylebreak.report.tables import format_table

_LINE_WIDTH = 88
_MAX_LISTED_COUNT = 8
_SPARKLINE_WIDTH, _SPARKLINE_LEVELS = 60, "▁▂▃▄▅▆▇█"


def _join_lines(lines: Iterable[str]) -> str:
    """Join lines that may hold a user's text, which must not add lines or control the terminal."""
    return "\n".join(escape_control_characters(line).replace("\n", "\\n") for line in lines)


def _draw_sparkline(probabilities: Sequence[float]) -> str:
    step = -(-len(probabilities) // _SPARKLINE_WIDTH)
    peaks = (max(probabilities[i : i + step]) for i in range(0, len(probabilities), step))
    return "".join(_SPARKLINE_LEVELS[round(peak * (len(_SPARKLINE_LEVELS) - 1))] for peak in peaks)


def format_result(result: Analysis) -> str:
    """Return the findings on one document, without the caveat."""
    lines = [f"{result.document.name}: {findings.describe_outcome(result)}"]
    lines += [f"  {findings.LIMITATIONS[limitation]}" for limitation in result.limitations]
    if result.document_probability is not None:
        percentage = format_probability(result.document_probability)
        lines.append(f"  probability of more than one author: {percentage}")
    highest = format_probability(max(result.probabilities))
    sparkline = _draw_sparkline(result.probabilities)
    lines.append(f"  probability of a change along the text: {sparkline} (highest {highest})")
    if excluded := findings.describe_excluded(result.document):
        lines.append(f"  excluded: {excluded}")
    for before, after in pairwise(result.passages):
        location = str(result.get_location(after.first_segment))
        probability = format_probability(result.probabilities[before.last_segment])
        lines += [
            "",
            f"  {before.author} → {after.author} after segment {after.first_segment}, "
            f"probability {probability}" + (f", at {location}" if location else ""),
            f"    {extract_excerpt(result.segments[before.last_segment].text, from_end=True)}",
            f"    {extract_excerpt(result.segments[after.first_segment].text)}",
        ]
    if len(result.passages) == 1 and result.atypical_passages:
        lines += ["", "  The least typical passages (every text has some):"]
        for passage in result.atypical_passages:
            excerpt = extract_excerpt(result.text[passage.start : passage.end])
            lines.append(f"    {describe_location(result, passage.first_segment)}: {excerpt}")
    if shifts := findings.describe_formatting_changes(result):
        lines += ["", "  Formatting changes (a sign of pasting, not of authorship):"]
        for index, description in islice(shifts.items(), _MAX_LISTED_COUNT):
            lines.append(f"    {describe_location(result, index)}: {description}")
        if len(shifts) > _MAX_LISTED_COUNT:
            lines.append(f"    and {len(shifts) - _MAX_LISTED_COUNT} more; --json lists all")
    return _join_lines(lines)


def format_ranking(results: Sequence[Analysis]) -> str:
    """Return a table of results that are in ranked order."""
    is_estimated = results[0].document_probability is not None
    measure = "more than one author" if is_estimated else "the likeliest change"
    rows = [
        [
            str(rank),
            format_probability(result.ranking_score),
            str(sum(result.changes)),
            str(len(result.formatting_changes)),
            f"{result.word_count:,}",
            result.document.name,
            ", ".join(result.limitations).replace("-", " "),
        ]
        for rank, result in enumerate(results, 1)
    ]
    header = ["Rank", "Probability", "Changes", "Formatting", "Words", "File", "Note"]
    title = f"{format_count(len(results), 'document')}, ranked by the probability of {measure}"
    return f"{title}\n\n{format_table([header, *rows])}"


def format_caveat(results: Sequence[Analysis]) -> str:
    """Return the caveat and the model's error rates, which are printed once for a run."""
    text = f"{findings.CHANGE_CAVEAT} {error_rates.describe_error_rates(results[0])}"
    lines = textwrap.wrap(text, _LINE_WIDTH)
    if rows := [rates.format_cells() for rates in error_rates.summarize_error_rates(results[0])]:
        lines += [f"  {line}" for line in format_table([error_rates.COLUMNS, *rows]).split("\n")]
    return _join_lines(lines)


def format_comparison(comparison: Comparison) -> str:
    """Return the findings on one questioned document, without the caveat."""
    lines = [f"{comparison.document.name}: {findings.describe_comparison(comparison)}"]
    lines += [f"  {notice}" for notice in findings.list_comparison_notices(comparison)]
    if excluded := findings.describe_excluded(comparison.document):
        lines.append(f"  excluded: {excluded}")
    for name, probability in islice(comparison.probabilities.items(), _MAX_LISTED_COUNT):
        known_words = format_count(comparison.known_word_counts[name], "known word")
        lines.append(f"  {format_probability(probability):>5}  {name} ({known_words})")
    if (other_count := len(comparison.probabilities) - _MAX_LISTED_COUNT) > 0:
        lines.append(f"  and {other_count} more; --json lists all")
    return _join_lines(lines)


def format_comparison_caveat(comparison: Comparison) -> str:
    """Return the caveat of `verify`, which is printed once for a run."""
    text = f"{findings.COMPARISON_CAVEAT} {findings.describe_calibration(comparison)}"
    return _join_lines(textwrap.wrap(text, _LINE_WIDTH))
