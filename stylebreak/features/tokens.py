"""The transformer encoder's input: windows of tokens, with features that tokenisation discards."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from stylebreak.config.encoders import TransformerSettings
from stylebreak.features.characters import SHAPES, SPACE, UPPER, Characters, Ints, slice_both_ends
from stylebreak.features.texts import configure_plain_text
from stylebreak.features.windows import plan_windows

TOKEN_FEATURE_COUNT = 8


class TokenWindows:
    def __init__(self, settings: TransformerSettings, tokenizer: Tokenizer) -> None:
        self.settings = settings
        self.tokenizer = configure_plain_text(tokenizer)
        tokenizer.no_truncation()
        self.cls_id, self.separator_id = tokenizer.encode("").ids

    def __call__(self, segments: Sequence[str], level_index: int) -> list[dict[str, NDArray]]:
        """Return the arrays of each token window. `TransformerEncoder.forward` has their shapes."""
        text = Characters(segments)
        ids, starts, ends, token_counts = self._tokenize(text)
        segment_indices = np.repeat(np.arange(len(segments)), token_counts)  # [tokens]
        offsets = np.concatenate([[0], np.cumsum(token_counts)])  # [segments + 1]
        features = _measure_token_features(text, ids, starts, ends, segment_indices)
        features[offsets[:-1]] = features[offsets[1:] - 1] = 0  # the special tokens
        positions = np.arange(len(ids)) - offsets[segment_indices]  # within a segment
        encoder_inputs = []
        for window in plan_windows(token_counts, self.settings.window, self.settings.overlap):
            span = slice(offsets[window.start], offsets[window.stop])
            output_segments = np.arange(window.first, window.last)
            if len(output_segments):
                encoder_inputs.append(
                    {
                        "ids": ids[span],
                        "position": positions[span],
                        "token_features": features[span],
                        "level": np.array([level_index]),
                        "segment": segment_indices[span] - window.start + 1,
                        "output_segments": output_segments - window.start + 1,
                        "separators": offsets[output_segments + 1] - 1 - span.start,
                    }
                )
        return encoder_inputs

    def _tokenize(self, text: Characters) -> tuple[Ints, Ints, Ints, list[int]]:
        """Return each token's id, start and end in `text`, and each segment's token count."""
        token_limit = self.settings.window // 2 - 2
        ids: list[int] = []
        spans: list[tuple[int, int]] = []
        token_counts = []
        for encoding in self.tokenizer.encode_batch(text.segments, add_special_tokens=False):
            head, tail = slice_both_ends(len(encoding), token_limit)
            all_ids, offsets = encoding.ids, encoding.offsets
            ids += [self.cls_id, *all_ids[head], *all_ids[tail], self.separator_id]
            spans += [(0, 0), *offsets[head], *offsets[tail], (0, 0)]
            token_counts.append(min(len(encoding), token_limit) + 2)
        starts, ends = np.array(spans).T + np.repeat(text.starts, token_counts)
        return np.array(ids), starts, ends, token_counts


def _measure_token_features(
    text: Characters, ids: Ints, starts: Ints, ends: Ints, segment_indices: Ints
) -> NDArray:
    """Return [tokens, TOKEN_FEATURE_COUNT], all 0 or 1."""
    distinct_ids, columns = np.unique(ids, return_inverse=True)
    # [2 + segments + 2, distinct ids]: 1 where the segment contains the token
    incidence = np.zeros((text.segment_count + 4, len(distinct_ids)), np.int64)
    rows = segment_indices + 2
    incidence[rows, columns] = 1
    is_nearby = [incidence[rows + offset, columns] for offset in (-1, 1, -2, 2)]
    is_upper = text.shapes == SHAPES.index(UPPER)
    features = [
        is_upper[starts],
        is_upper[ends - 1],
        text.shapes[starts - 1] == SHAPES.index(SPACE),
        segment_indices % 2,
        is_nearby[0],  # the token also occurs in the previous segment
        is_nearby[1],  # in the next
        is_nearby[2] | is_nearby[3],  # two segments away
        incidence.sum(0)[columns] - sum(is_nearby) > 1,  # in any other
    ]
    return np.column_stack(features).astype(np.float32)
