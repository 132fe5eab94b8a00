"""Punctuation patterns that the readers, the exclusion rules and segmentation share."""

import re

LIST_MARKER = re.compile(r"\s*(?:[-*+•◦▪‣●○■\uf0b7\uf0a7]|[–o](?=\t)|(?P<number>\d{1,3})[.)])\s+")
ITEM_MARKER = re.compile(rf"{LIST_MARKER.pattern}|\(?(?:[a-h]|[ivx]{{1,4}}|\d\d?)\)\s+")
"""A marker at the start of a paragraph. After a line wrap, "(a)" may be part of a sentence."""
UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u0eff\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
"""A character of a script that has no spaces between words."""

_CLOSING_MARKS = (
    r"(?:[\s\"'’”»“«‘›‹)\]」』）】》*†‡_¹²³⁰⁴-⁹]|\[[^\[\]]{1,24}\]|\((?=[^()]*\d)[^()]{1,36}\))*"
    r"(?:(?<!\s)\d{1,3}(?:[,–-]\d{1,3})*)?$"
)
_SENTENCE_END = re.compile(rf"[.!?…。！？؟।։۔](?!(?<=\d\.)\d){_CLOSING_MARKS}")
_CLAUSE_END = re.compile(rf"[:;,–—\-，、：；،؛」』]{_CLOSING_MARKS}(?<!\d)")
_TAIL_LENGTH = 40
_SCRIPT_NEUTRAL = "0123456789“”‘’—…·%"


def ends_sentence(text: str) -> bool:
    """Whether `text` ends in terminal punctuation, before any quotes and citations."""
    return text.endswith(".") or bool(_SENTENCE_END.search(text[-_TAIL_LENGTH:]))


def ends_clause(text: str) -> bool:
    """Whether `text` ends a sentence or ends in a comma, colon, semicolon or dash."""
    return ends_sentence(text) or bool(_CLAUSE_END.search(text[-_TAIL_LENGTH:]))


def count_words(text: str) -> int:
    """Count the words of `text`. In an unspaced script, two characters count as one word."""
    unspaced_count = 0 if text.isascii() else len(UNSPACED_SCRIPT.findall(text))
    return len(text.split()) + unspaced_count // 2


def get_line_separator(previous: str, following: str) -> str:
    """Return the string that replaces the line wrap between two non-empty lines."""
    # Digits, quotes, dashes and ellipses belong to no script, so the characters beyond them decide.
    before = previous[-_TAIL_LENGTH:].rstrip(_SCRIPT_NEUTRAL)[-1:]
    after = following[:_TAIL_LENGTH].lstrip(_SCRIPT_NEUTRAL)[:1]
    is_unspaced = UNSPACED_SCRIPT.match(before) or UNSPACED_SCRIPT.match(after)
    return "" if is_unspaced else " "


def unwrap_lines(text: str) -> str:
    """Join the lines of `text` into one."""
    parts: list[str] = []
    for line in filter(None, map(str.strip, text.replace("\r", "\n").split("\n"))):
        parts += [get_line_separator(parts[-1], line), line] if parts else [line]
    return "".join(parts)
