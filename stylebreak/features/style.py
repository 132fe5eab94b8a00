"""The style encoder's input: the code points and tokens of each normalised segment."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from stylebreak.config.encoders import StyleSettings
from stylebreak.features.characters import canonicalize_segment
from stylebreak.features.texts import configure_plain_text
from stylebreak.features.typography import normalize_typography

MAX_NGRAM_LENGTH = 5
_TERMINATOR = "\n" * (MAX_NGRAM_LENGTH - 1)
"""Separates concatenated segments, so that no n-gram contains characters of two."""


def normalize_segment(segment: str) -> str:
    """Return the text that the style encoder reads."""
    return canonicalize_segment(normalize_typography(segment))


class StyleInputs:
    def __init__(self, settings: StyleSettings, tokenizer: Tokenizer | None) -> None:
        self.tokenizer = tokenizer and configure_plain_text(tokenizer)

    def __call__(self, segments: Sequence[str], level_index: int) -> list[dict[str, NDArray]]:
        """Return the arguments of `StyleEncoder.forward` for each segment."""
        texts = [normalize_segment(segment) for segment in segments]
        encoded = ((text + _TERMINATOR).encode("utf-32-le") for text in texts)
        inputs = [{"code_points": np.frombuffer(data, "<u4").astype(np.int64)} for data in encoded]
        if self.tokenizer:
            encodings = self.tokenizer.encode_batch_fast(texts)
            for arguments, encoding in zip(inputs, encodings, strict=True):
                arguments["ids"] = np.array(encoding.ids)
        return inputs
