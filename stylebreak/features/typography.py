"""One spelling for the quotes, dashes, ellipses and spacing that software changes."""

import re

_QUOTES = "\"'‘’‚‛“”„‟«»‹›`´′″「」『』"
_DASHES = "‐‑‒–—―−"
_REPLACEMENTS = str.maketrans(
    dict.fromkeys(_QUOTES, "'")
    | dict.fromkeys(_DASHES, "-")
    | dict.fromkeys("\xad\u200b\ufeff")
    | {"…": "..."}
)
_HAS_REPLACEMENT = re.compile(f"[{''.join(map(chr, _REPLACEMENTS))}]".replace("'", ""))
_QUOTE = re.compile(r"'(?:(?<!\w')|(?!\w))[' ]*")
_SPACE_BEFORE_MARK = re.compile(r" (?=[-,.;:!?)\]])")
_DASH = re.compile(r"-[- ]+")
_ELLIPSIS = re.compile(r"\.\.\.+ ?")


def normalize_typography(segment: str) -> str:
    """Return a form of `segment` that is the same in every typographic convention.

    A quote between two letters becomes an apostrophe, and any other becomes a spaced `"`. Dashes
    become unspaced hyphens, because some converters turn a dash into a hyphen.
    """
    if _HAS_REPLACEMENT.search(segment):
        segment = segment.translate(_REPLACEMENTS)
    segment = " ".join(segment.split())
    if "'" in segment:
        segment = " ".join(_QUOTE.sub(' " ', segment).split())
    segment = _DASH.sub("-", _SPACE_BEFORE_MARK.sub("", segment))
    return _ELLIPSIS.sub("... ", segment).replace("( ", "(").rstrip()
