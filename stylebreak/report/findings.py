"""The sentences that the terminal and the pages share."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, takewhile
from operator import attrgetter
from pathlib import Path

from stylebreak.io.prose import Document
from stylebreak.pipeline.limitations import MIN_WORDS, Limitation
from stylebreak.pipeline.result import Analysis
from stylebreak.pipeline.verification import Comparison

CHANGE_CAVEAT = (
    "A change of style is no proof of misconduct: quotation, editing, a new subject or a break in "
    "the writing can cause one. Finding no change is no proof of one author."
)
COMPARISON_CAVEAT = (
    "A low probability is no proof of misconduct: another genre or subject, editing or the passing "
    "of time can cause one. A high probability is no proof of authorship."
)
LIMITATIONS: dict[Limitation, str] = {
    "too-short": f"Too short to tell: the running text has fewer than {MIN_WORDS} words.",
    "unfamiliar": (
        "Too unfamiliar to tell: the text's language or vocabulary is unlike the model's training "
        "data."
    ),
}
_EXCERPT_WORDS, _EXCERPT_LENGTH_PER_WORD = 10, 12
_MAX_SKIPPED_NAMES = 5
_CLEAR_MATCH_PROBABILITY = 0.75
_MASS_NOUNS = {
    "contents": "contents entry",
    "code": "code block",
    "hidden-text": "hidden block",
    "front-matter": "front-matter block",
    "title-page": "title-page block",
    "symbols": "symbol block",
}


def format_count(count: int, noun: str) -> str:
    """Return `count` with the singular or the regular plural of `noun`."""
    if count != 1:
        noun = f"{noun[:-1]}ies" if noun.endswith("ry") else noun + "e" * noun.endswith("x") + "s"
    return f"{count:,} {noun}"


def format_probability(probability: float) -> str:
    """Return a percentage that never claims certainty."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def extract_excerpt(text: str, word_count: int = _EXCERPT_WORDS, from_end: bool = False) -> str:
    """Return the first or the last words of `text`, with an ellipsis where it is cut."""
    limit = word_count * _EXCERPT_LENGTH_PER_WORD
    if from_end:
        excerpt = " ".join(text[-limit:].split()[-word_count:])
    else:
        excerpt = " ".join(text[:limit].split()[:word_count])
    if len(text) <= limit and len(text.split()) <= word_count:
        return excerpt
    return f"…{excerpt}" if from_end else f"{excerpt}…"


def shorten_names(names: Sequence[str]) -> list[str]:
    """Remove the directory that all file names share, which a report's reader does not need."""
    parents = zip(*(Path(name).parent.parts for name in names), strict=False)
    depth = len(list(takewhile(lambda parts: len(set(parts)) == 1, parents)))
    return [str(Path(*Path(name).parts[depth:])) for name in names]


def describe_location(result: Analysis, segment_index: int) -> str:
    """Return a segment's source location, or its number if the source has no locations."""
    return str(result.get_location(segment_index)) or f"segment {segment_index + 1}"


def describe_outcome(result: Analysis) -> str:
    """Return the headline of an analysis."""
    count, segments = len(result.passages) - 1, format_count(len(result.segments), "segment")
    changes = f"{format_count(count, 'change')} of style" if count else "No change"
    sentence, estimate = f"{changes} found in {segments}", result.estimated_author_count
    if result.authors:
        sentence += f"; {format_count(result.authors, 'author')} given"
        if estimate is not None and estimate < result.authors:
            sentence += f", but the evidence supports only {estimate}"
    elif count and estimate is not None:
        sentence += f"; {format_count(estimate, 'author')} estimated"
    return f"{sentence}."


def describe_comparison(comparison: Comparison) -> str:
    """Return the headline of a comparison with known writing."""
    best, probability = next(iter(comparison.probabilities.items()))
    percentage = format_probability(probability)
    if comparison.likely_author:
        verb = "Resembles" if probability >= _CLEAR_MATCH_PROBABILITY else "Weakly resembles"
        return f"{verb} the known writing of {best} ({percentage})."
    if len(comparison.probabilities) == 1:
        return f"No match with the known writing of {best} ({percentage})."
    return f"No match with any of the {len(comparison.probabilities)} candidates."


def list_comparison_notices(comparison: Comparison) -> list[str]:
    """Return the sentences that qualify one comparison."""
    notices = [LIMITATIONS[limitation] for limitation in comparison.limitations]
    if names := ", ".join(comparison.duplicates):
        notices.append(f"The same text is among the known writing, and was left out: {names}.")
    return notices


def describe_calibration(comparison: Comparison) -> str:
    """Return the assumption behind the probabilities of a comparison."""
    if not comparison.is_calibrated:
        return (
            f"The model {comparison.model} has no verifier, so these probabilities are not "
            "calibrated for separate texts."
        )
    if len(comparison.probabilities) == 1:
        return "The probability assumes even odds before the text is read."
    return (
        "The probabilities assume that the candidates are equally likely, and that one time in "
        "four the author is none of them."
    )


def describe_excluded(document: Document) -> str:
    """Return the excluded blocks' counts, as in "14 references, 1 heading". It may be empty."""
    counts = Counter(block.reason for block in document.excluded)
    return ", ".join(
        format_count(count, format_reason(reason)) for reason, count in counts.most_common()
    )


def format_reason(reason: str) -> str:
    """Return the singular noun for a block that was excluded for `reason`."""
    if reason in _MASS_NOUNS:
        return _MASS_NOUNS[reason]
    return reason.replace("boxes", "box").removesuffix("s").replace("-", " ")


def describe_formatting_changes(result: Analysis) -> dict[int, str]:
    """Return the shifts of typography at each segment that has any, by the segment's index."""
    return {
        index: "; ".join(f"{shift.kind}: {shift.before} → {shift.after}" for shift in shifts)
        for index, shifts in groupby(result.formatting_changes, attrgetter("segment"))
    }


def describe_skipped(paths: Sequence[Path]) -> str:
    """Return a sentence on the files that are of no document format."""
    names = [path.name for path in paths[:_MAX_SKIPPED_NAMES]]
    names += ["…"] * (len(paths) > len(names))
    return f"Skipped {format_count(len(paths), 'file')} of no document format: {', '.join(names)}"
