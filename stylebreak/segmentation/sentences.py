"""Sentence boundaries, by the rules of the text's language."""

import re
from collections.abc import Iterator

import chardet
import sentencex

_CHUNK_LENGTH = 10_000
_SAMPLE_COUNT, _SAMPLE_LENGTH = 4, 250
_GERMAN_ORDINAL = (
    r"\b(?:d(?:e[mnrs]|ie|as)|[aiu]m|[vz][ou]m|zur|beim|ins|ab|seit|(?:früh|spät)en?"
    r"|\d\. (?:und|bis)|(?:[dkms]?ein|ihr|unser|jed|dies)(?:e[mnrs]?)?)\s\d{1,3}"
)
"""A determiner and an ordinal, as in "im 19. Jahrhundert"."""
_ABBREVIATIONS = {
    language: re.compile(rf"\b(?:{pattern})\.\s*$")
    for language, pattern in {
        "de": rf"(?i:{_GERMAN_ORDINAL}|inkl|exkl|zzgl|bzgl|evtl|ggf|sog|insb|bspw|gem|lt)",
        "es": "aprox|núm|págs?",
        "fr": "MM?|Mgr|Pr|env|chap",
    }.items()
}
"""By language, the abbreviations after which sentencex may wrongly end a sentence."""


def detect_language(text: str) -> str:
    """Return the ISO 639-1 code of the language of `text`, from a sample of 1,000 characters."""
    step = max(len(text) // _SAMPLE_COUNT, _SAMPLE_LENGTH)
    sample = "".join(text[start : start + _SAMPLE_LENGTH] for start in range(0, len(text), step))
    return chardet.detect(sample.encode(errors="replace"))["language"] or "en"


def find_sentence_ends(text: str, start: int, end: int, language: str) -> Iterator[int]:
    """Find the sentences of one paragraph.

    sentencex can take quadratic time, so a long paragraph is read in overlapping chunks.

    Args:
        text: The whole text.
        start: The paragraph's start offset.
        end: The paragraph's end offset.
        language: An ISO 639-1 code.

    Yields:
        The end offset of each sentence. The last is `end`.
    """
    abbreviation = _ABBREVIATIONS.get(language)
    chunk_start = start
    while chunk_start < end:
        chunk_end = min(chunk_start + _CHUNK_LENGTH, end)
        chunk = text[chunk_start:chunk_end].replace("\r", " ").replace("\n", " ")
        trusted_end = end if chunk_end == end else chunk_start + _CHUNK_LENGTH // 2
        for boundary in sentencex.get_sentence_boundaries(language, chunk):
            offset = chunk_start + boundary["end_index"]
            is_abbreviated = abbreviation and abbreviation.search(boundary["text"][-24:])
            if start < offset <= trusted_end and not is_abbreviated:
                yield offset
                start = offset
        chunk_start = start if chunk_start < start and trusted_end < end else trusted_end
    yield end
