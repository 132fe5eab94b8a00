"""Corrects PDFium's conversion of a right-to-left line from visual to logical order."""

import re
from collections.abc import Callable

_ALEF_LAM = re.compile("[\u0622\u0623\u0625\u0627]\u0644")
_LATIN_PHRASE = re.compile(r"(?<![A-Za-z0-9])[A-Za-z][A-Za-z0-9]*(?: [A-Za-z][A-Za-z0-9]*)+")
_MIRRORED_BRACKET = re.compile(r"(?<!\S)[)\]»](?=\w)|(?<=\w)[(\[«](?!\w)")
_MIRRORS = str.maketrans("()[]«»", ")(][»«")


def restore_logical_order(text: str, get_left: Callable[[int], float]) -> str:
    """Correct reversed lam-alef ligatures, reversed Latin phrases and mirrored brackets.

    Args:
        text: A line as PDFium returns it.
        get_left: Returns the left edge of the character at an index in `text`.

    Returns:
        The corrected line, which has the length of `text`.
    """

    def order_ligature(match: re.Match[str]) -> str:
        is_one_glyph = get_left(match.start()) == get_left(match.start() + 1)
        return match[0][::-1] if is_one_glyph else match[0]

    def order_words(match: re.Match[str]) -> str:
        is_reversed = get_left(match.start()) > get_left(match.end() - 1)
        return " ".join(reversed(match[0].split())) if is_reversed else match[0]

    text = _LATIN_PHRASE.sub(order_words, _ALEF_LAM.sub(order_ligature, text))
    return _MIRRORED_BRACKET.sub(lambda match: match[0].translate(_MIRRORS), text)
