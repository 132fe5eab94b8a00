"""The document decoder: three small networks that combine local logits with the whole text.

The passage network scores two passages from their summed style embeddings. The boundary network
revises each plausible boundary, given the passages on its two sides at several scales. The document
network estimates whether there is more than one author. Time is linear in the segment count.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from stylebreak.pipeline.predictor import DocumentLogits

Layers = Sequence[tuple[NDArray, NDArray]]
"""The weight [inputs, outputs] and the bias of each layer of a ReLU network with one output."""

MIN_CANDIDATE_LOGIT = -5.0
"""A boundary with a lower local logit keeps it."""
_DELIMITER_LOGITS = (-2.0, 0.0)
_FIXED_RADII = (6, 32)
_BAND_EDGES = (0.06, 0.25, 0.6)
_CANDIDATES_PER_CHUNK = 10_000
_NETWORK_NAMES = ("passage", "boundary", "document")


def sigmoid(logits: NDArray | float) -> NDArray:
    return 0.5 + 0.5 * np.tanh(np.asarray(logits, np.float64) / 2)


def run_layers(layers: Layers, features: NDArray) -> NDArray:
    """Map [..., inputs] features to [...] logits."""
    values = features.astype(np.float32)
    for weight, bias in layers[:-1]:
        values = np.maximum(values @ weight + bias, 0)
    return (values @ layers[-1][0] + layers[-1][1])[..., 0]


def load_layers(tensors: Mapping[str, NDArray], name: str) -> Layers:
    """Return the network that `dump_layers` stored under `name`."""
    layer_count = sum(key.startswith(f"{name}.") for key in tensors) // 2
    return [
        (tensors[f"{name}.{index}.weight"], tensors[f"{name}.{index}.bias"])
        for index in range(layer_count)
    ]


def dump_layers(layers: Layers, name: str) -> dict[str, NDArray]:
    """Return a network's float32 tensors, with keys that start with `name`."""
    return {
        f"{name}.{index}.{kind}": np.ascontiguousarray(array, "f4")
        for index, layer in enumerate(layers)
        for kind, array in zip(("weight", "bias"), layer, strict=True)
    }


class Passages(NamedTuple):
    """The summed embeddings [..., width] and the character counts [...] of some passages."""

    vectors: NDArray
    lengths: NDArray


class PrefixSums:
    """Gives the sum over any range of a document's segments in constant time."""

    def __init__(self, embeddings: NDArray, lengths: NDArray) -> None:
        self._vectors = np.zeros((len(embeddings) + 1, embeddings.shape[1]), np.float32)
        np.cumsum(embeddings, 0, out=self._vectors[1:])
        self._lengths = np.concatenate([[0], np.cumsum(lengths)])

    def sum_ranges(self, starts: NDArray, stops: NDArray) -> Passages:
        vectors = self._vectors[stops] - self._vectors[starts]
        return Passages(vectors, self._lengths[stops] - self._lengths[starts])

    def sum_complement(self, passages: Passages) -> Passages:
        return Passages(self._vectors[-1] - passages.vectors, self._lengths[-1] - passages.lengths)


def compare_passages(first: Passages, second: Passages, vector_widths: Sequence[int]) -> NDArray:
    """Return [..., features]: a cosine per vector, then the lower and the higher log length.

    The leading axes of `first` and `second` are broadcast.
    """
    features, start = [], 0
    for width in vector_widths:
        left, right = (side.vectors[..., start : start + width] for side in (first, second))
        norms = np.linalg.norm(left, axis=-1) * np.linalg.norm(right, axis=-1)
        features.append(np.einsum("...i,...i->...", left, right) / (norms + 1e-9))
        start += width
    lengths = np.log1p(first.lengths), np.log1p(second.lengths)
    return np.stack([*features, np.minimum(*lengths), np.maximum(*lengths)], -1)


def split_unit_vectors(embeddings: NDArray, vector_widths: Sequence[int]) -> list[NDArray]:
    """Split [..., width] embeddings into their vectors, each with a norm of 1."""
    vectors = np.split(embeddings, np.cumsum(vector_widths)[:-1], -1)
    return [vector / (np.linalg.norm(vector, axis=-1, keepdims=True) + 1e-9) for vector in vectors]


def normalize_vectors(embeddings: NDArray, vector_widths: Sequence[int]) -> NDArray:
    """Scale each of the concatenated vectors in [..., width] to norm 1."""
    return np.concatenate(split_unit_vectors(embeddings, vector_widths), -1)


def _find_previous_higher(values: Sequence[float]) -> NDArray:
    """Return the index of the nearest higher value before each value, or -1."""
    stack: list[int] = []
    indices = []
    for index, value in enumerate(values):
        while stack and values[stack[-1]] <= value:
            stack.pop()
        indices.append(stack[-1] if stack else -1)
        stack.append(index)
    return np.array(indices, int)


def _plan_ranges(logits: NDArray, candidates: NDArray) -> NDArray:
    """Return [scales, 2, candidates]: where each left passage starts and each right one stops."""
    segment_count, cuts = len(logits) + 1, candidates + 1
    values = logits[candidates].tolist()
    previous = _find_previous_higher(values)
    following = len(values) - 1 - _find_previous_higher(values[::-1])[::-1]
    ranges = [(np.append(cuts, 0)[previous], np.append(cuts, segment_count)[following])]
    for minimum in _DELIMITER_LOGITS:
        delimiters = np.concatenate([[0], np.flatnonzero(logits > minimum) + 1, [segment_count]])
        before, after = (np.searchsorted(delimiters, cuts, side) for side in ("left", "right"))
        ranges.append((delimiters[before - 1], delimiters[after]))
    for radius in _FIXED_RADII:
        ranges.append(((cuts - radius).clip(0), (cuts + radius).clip(max=segment_count)))
    return np.array(ranges)


def describe_document(logits: NDArray, document: DocumentLogits) -> NDArray:
    """Return the document network's features, given the logit of each boundary."""
    highest = np.pad(np.sort(logits)[:-5:-1], (0, 4), constant_values=-9)[:4].clip(-9, 9)
    probabilities = sigmoid(logits)
    sums = [(probabilities**power).sum() for power in (1, 3)]
    sizes = [len(logits), document.lengths.mean() + 1]
    windows = [document.windows.mean(), document.windows.max()]
    return np.concatenate([highest, np.log(np.array(sums) + 1e-3), np.log(sizes), windows])


@dataclass(frozen=True)
class Decoder:
    vector_widths: Sequence[int]
    """The layout of the embeddings. It is empty if the encoder is not a style encoder."""
    passage: Layers = ()
    boundary: Layers = ()
    document: Layers = ()
    discriminants: NDArray | None = None
    """[width, width]: directions, from those that best separate authors within a document to those
    that separate them least. A cosine also counts the genre that a document's authors share."""

    @classmethod
    def from_weights(cls, weights: Mapping[str, NDArray]) -> Self | None:
        """Return the decoder among a model's tensors, if it has one."""
        if "decoder.vector_widths" not in weights:
            return None
        networks = {name: load_layers(weights, f"decoder.{name}") for name in _NETWORK_NAMES}
        discriminants = weights.get("decoder.discriminants")
        return cls(
            weights["decoder.vector_widths"].tolist(), **networks, discriminants=discriminants
        )

    def to_weights(self) -> dict[str, NDArray]:
        weights = {"decoder.vector_widths": np.array(self.vector_widths, np.int64)}
        if self.discriminants is not None:
            weights["decoder.discriminants"] = np.ascontiguousarray(self.discriminants, "f4")
        for name in _NETWORK_NAMES:
            weights |= dump_layers(getattr(self, name), f"decoder.{name}")
        return weights

    def describe_pair(self, first: Passages, second: Passages) -> NDArray:
        """Return the passage network's features [..., features], with broadcasting.

        They are those of `compare_passages`, and log distances in bands of the discriminants.
        """
        features = compare_passages(first, second, self.vector_widths)
        if self.discriminants is None:
            return features
        distances = list(np.moveaxis(1 - features[..., : len(self.vector_widths)], -1, 0))
        edges = [round(share * self.discriminants.shape[1]) for share in _BAND_EDGES]
        left_bands, right_bands = (
            np.split(
                normalize_vectors(s.vectors, self.vector_widths) @ self.discriminants, edges, -1
            )
            for s in (first, second)
        )
        for left, right in zip(left_bands, right_bands, strict=True):
            products = np.einsum("...i,...i->...", left, right)
            distances.append((left**2).sum(-1) + (right**2).sum(-1) - 2 * products)
        return np.concatenate([features, np.log(np.stack(distances, -1).clip(0) + 1e-3)], -1)

    def score_passages(self, first: Passages, second: Passages) -> NDArray:
        """Return the logits that the authors of `first` and `second` differ, with broadcasting."""
        return run_layers(self.passage, self.describe_pair(first, second))

    def describe_boundaries(self, document: DocumentLogits) -> tuple[NDArray, NDArray]:
        """Return the candidate boundaries' indices, and [candidates, features]."""
        assert document.embeddings is not None
        logits = document.boundaries
        candidates = np.flatnonzero(logits > MIN_CANDIDATE_LOGIT)
        padded = np.pad(logits.clip(-9, 9), 3, constant_values=-9)
        near = padded[candidates[:, None] + np.arange(7)]  # [candidates, 7], centred on each
        document_features = describe_document(logits, document)
        local_features = [
            near[:, 3],
            *(np.maximum(near[:, 3 - distance], near[:, 3 + distance]) for distance in (1, 2, 3)),
            document.windows[candidates],
            np.tile(document_features, (len(candidates), 1)),
        ]
        sums = PrefixSums(document.embeddings, document.lengths)
        ranges = _plan_ranges(logits, candidates)
        chunks = np.array_split(
            np.arange(len(candidates)), len(candidates) // _CANDIDATES_PER_CHUNK + 1
        )
        side_features = [
            self._describe_sides(sums, candidates[chunk] + 1, ranges[..., chunk])
            for chunk in chunks
        ]
        features = np.column_stack([*local_features, np.concatenate(side_features)])
        return candidates, features.astype(np.float32)

    def _describe_sides(self, sums: PrefixSums, cuts: NDArray, ranges: NDArray) -> NDArray:
        features = []
        for starts, stops in ranges:
            left, right = sums.sum_ranges(starts, cuts), sums.sum_ranges(cuts, stops)
            pair_features = self.describe_pair(left, right)
            comparison = pair_features[:, : len(self.vector_widths) + 2]  # the cosines and lengths
            to_rest = [self.score_passages(s, sums.sum_complement(s)) for s in (left, right)]
            features += [comparison, run_layers(self.passage, pair_features)]
            features += [np.minimum(*to_rest), np.maximum(*to_rest)]
        return np.column_stack(features)

    def revise_boundaries(self, document: DocumentLogits) -> NDArray:
        """Return the logit of a change at each boundary, given the whole document."""
        candidates, features = self.describe_boundaries(document)
        logits = document.boundaries.copy()
        logits[candidates] = run_layers(self.boundary, features)
        return logits

    def score_document(self, logits: NDArray, document: DocumentLogits) -> float:
        """Return the logit of more than one author, given the result of `revise_boundaries`."""
        return float(run_layers(self.document, describe_document(logits, document)))
