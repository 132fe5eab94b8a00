"""A pooled encoder's input: the tokens of one segment, or of two adjacent segments."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from stylebreak.config.encoders import PooledSettings
from stylebreak.features.characters import canonicalize_segment


def configure_plain_text(tokenizer: Tokenizer) -> Tokenizer:
    """Disable padding and special tokens: "[SEP]" in a document is text."""
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True
    return tokenizer


class TextTokens:
    def __init__(self, settings: PooledSettings, tokenizer: Tokenizer) -> None:
        """`tokenizer` stores its own truncation length."""
        self.reads_pairs = settings.reads_pairs
        self.tokenizer = configure_plain_text(tokenizer)

    def __call__(self, segments: Sequence[str], level_index: int) -> list[dict[str, NDArray]]:
        """Return the arguments of `PooledEncoder.forward` for each segment or pair."""
        texts = [canonicalize_segment(segment) for segment in segments]
        encodings = self.tokenizer.encode_batch_fast(
            list(pairwise(texts)) if self.reads_pairs else texts
        )
        return [
            {"ids": np.array(encoding.ids), "types": np.array(encoding.type_ids)}
            for encoding in encodings
        ]
