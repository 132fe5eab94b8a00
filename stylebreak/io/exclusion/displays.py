"""Code, formulas, captions and blocks without words."""

import re
from collections.abc import Sequence

from stylebreak.io.blocks import Block
from stylebreak.io.pages import PAGE_NUMBER
from stylebreak.io.punctuation import count_words, ends_sentence

_CODE_SYMBOL = re.compile(r"[{}=<>|\\]|\((?<=\w\()|\);")
_OPERATOR = re.compile(r"=(?![()DP]+(?:\s|$))|[\u2200-\u22ff]")
_WORD = re.compile(r"[^\W\d]{3,}")
_CAPTION = re.compile(
    r"(?i:fig(?:ure|ura|uur|ur|\.)?|tab(?:le|elle|leau|la|ela|ella|ell?|ulka|\.)"
    r"|abb(?:ildung|\.)|chart|graph|diagram|plate|exhibit|listing|illustration|gráfico|cuadro|quadro"
    r"|rys(?:unek|\.)|рис(?:унок|\.)|таблиц[ая]|图|図|表|شكل|جدول)"
    r"\s?(?:[A-Z]?\d+(?:[.-]\d+)*[a-z]?|[IVX]+)(?:\s?[:.：]\s|\s[-–—|]\s|\s+(?=[A-ZÀ-ÞА-Я]))"
)
_SOURCE_NOTE = re.compile(
    r"(?:Sources?|Notes?|Quelle|Fuente|Fonte|Bron|Źródło)\s?[:.]|(?:Table)?: "
)
_MAX_CAPTION_WORDS = 80
_MIN_PROSE_WORDS = 15


def mark_symbols(blocks: Sequence[Block]) -> None:
    """Mark page numbers, and blocks without letters, such as `* * *`."""
    for block in blocks:
        if block.kind != "prose":
            continue
        if len(block.text) < 30 and PAGE_NUMBER.fullmatch(block.text):
            block.kind = "page-headers"
        elif not any(map(str.isalpha, block.text)):
            block.kind = "symbols"


def mark_code(blocks: Sequence[Block]) -> None:
    """Mark blocks that are dense in operators, and monospaced blocks that are not sentences."""
    prose = [block for block in blocks if block.kind == "prose"]
    is_typescript = sum(len(block.text) * (1 if block.is_monospaced else -1) for block in prose) > 0
    for block in prose:
        symbol_count = len(_CODE_SYMBOL.findall(block.text))
        is_sentence = ends_sentence(block.text)
        if symbol_count > 1 + 2 * is_sentence and 15 * symbol_count > len(block.text):
            block.kind = "code"
        elif block.is_monospaced and not is_typescript:
            is_running = is_sentence or not (symbol_count or "\n" in block.text)
            is_prose = is_running and count_words(block.text) >= _MIN_PROSE_WORDS
            block.kind = "prose" if is_prose else "code"


def mark_formulas(blocks: Sequence[Block]) -> None:
    """Mark blocks that have a mathematical operator and almost no words."""
    for block in blocks:
        if block.kind == "prose" and len(block.text) < 400 and _OPERATOR.search(block.text):
            word_length = sum(map(len, _WORD.findall(block.text)))
            if 4 * word_length < len(block.text):
                block.kind = "formulas"


def mark_captions(blocks: Sequence[Block]) -> None:
    """Mark labelled captions, and the source note that follows a caption or a table."""
    previous_kind = ""
    for block in blocks:
        if block.kind == "prose":
            is_note = previous_kind in ("captions", "tables") and _SOURCE_NOTE.match(block.text)
            is_labelled = is_note or _CAPTION.match(block.text)
            if is_labelled and count_words(block.text) <= _MAX_CAPTION_WORDS:
                block.kind = "captions"
        previous_kind = block.kind
