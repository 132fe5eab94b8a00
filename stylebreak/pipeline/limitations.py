"""The reasons why a text may allow no conclusion."""

import re
from typing import Literal

Limitation = Literal["too-short", "unfamiliar"]

MIN_WORDS = 200
_UNSPACED_SCRIPTS = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED_SCRIPTS}]")


def count_words(text: str) -> int:
    """Count words. In Chinese, Japanese, Thai and Lao, two characters count as one."""
    spaced_text, character_count = _UNSPACED_CHARACTER.subn("", text)
    return len(spaced_text.split()) + character_count // 2


def list_limitations(word_count: int, is_unfamiliar: bool) -> list[Limitation]:
    """Return the limitations of a text, given whether it is unlike the training data."""
    applies: dict[Limitation, bool] = {
        "too-short": word_count < MIN_WORDS,
        "unfamiliar": is_unfamiliar,
    }
    return [limitation for limitation in applies if applies[limitation]]
