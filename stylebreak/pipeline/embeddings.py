"""Style embeddings of whole texts."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylebreak.config.encoders import StyleSettings
from stylebreak.config.manifest import Manifest
from stylebreak.errors import StylebreakError
from stylebreak.io.prose import Document
from stylebreak.pipeline.decoder import Passages, split_unit_vectors
from stylebreak.pipeline.model import Model
from stylebreak.pipeline.predictor import map_ahead
from stylebreak.segmentation.segments import Segment

_MIN_CHUNK_LENGTH, _MAX_CHUNK_LENGTH = 200, 700
"""In characters. The maximum is about as much of a segment as the transformer reads."""
_AUTHOR_VECTOR_COUNT = 2
"""A third vector describes the subject."""


class EncodedText(NamedTuple):
    """A document with its chunks, and a row of `passages` for each chunk."""

    document: Document
    chunks: list[Segment]
    passages: Passages


def get_vector_widths(manifest: Manifest, purpose: str) -> list[int]:
    """Return the width of each vector of a style embedding.

    Args:
        manifest: The model's.
        purpose: The operation that an error names.

    Raises:
        StylebreakError: The model has no style encoder.
    """
    encoder = manifest.recipe.encoder
    if not isinstance(encoder, StyleSettings):
        raise StylebreakError(
            f"{purpose} needs a model with a style encoder, and this model has "
            f"encoder.kind={encoder.kind}"
        )
    width = encoder.width
    return [width, width, width // 2] if encoder.name else [width]


def pack_chunks(document: Document, sentences: Sequence[Segment]) -> list[Segment]:
    """Join consecutive sentences into chunks that the encoder reads whole.

    A chunk ends with its paragraph unless it is still short, and a very long sentence is divided.
    """
    spans: list[tuple[int, int]] = []
    for start, end in _divide_long_spans(document.text, sentences):
        if spans and end - spans[-1][0] <= _MAX_CHUNK_LENGTH:
            is_short = spans[-1][1] - spans[-1][0] < _MIN_CHUNK_LENGTH
            if is_short or "\n" not in document.text[spans[-1][1] : start]:
                start = spans.pop()[0]
        spans.append((start, end))
    return [Segment(document.text[start:end], start, end) for start, end in spans]


def _divide_long_spans(text: str, sentences: Sequence[Segment]) -> Iterator[tuple[int, int]]:
    for sentence in sentences:
        start = sentence.start
        while sentence.end - start > 2 * _MAX_CHUNK_LENGTH:
            limit = start + _MAX_CHUNK_LENGTH
            space = text.find(" ", limit, limit + 50)
            yield start, max(space, limit)
            start = max(space + 1, limit)
        yield start, sentence.end


def encode_documents(
    model: Model, documents: Iterable[tuple[Document, list[Segment]]]
) -> Iterator[EncodedText]:
    """Embed documents in parallel, given the sentences of each, and yield them in order."""

    def encode_document(item: tuple[Document, list[Segment]]) -> EncodedText:
        chunks = pack_chunks(*item)
        texts = [chunk.text for chunk in chunks]
        passages = Passages(model.encode_segments(texts), np.array([len(text) for text in texts]))
        return EncodedText(item[0], chunks, passages)

    return map_ahead(encode_document, documents, model.predictor.worker_count)


def sum_passages(passages: Passages) -> Passages:
    """Return the passage that consists of all rows of `passages`."""
    return Passages(passages.vectors.sum(0), passages.lengths.sum(0))


def stack_passages(passages: Sequence[Passages]) -> Passages:
    """Return the passages as the rows of one array."""
    return Passages(*map(np.stack, zip(*passages, strict=True)))


def extract_author_embeddings(embeddings: NDArray, vector_widths: Sequence[int]) -> NDArray:
    """Drop the subject vector, and scale the rest so that a dot product is their mean cosine."""
    vectors = split_unit_vectors(embeddings, vector_widths)[:_AUTHOR_VECTOR_COUNT]
    return np.concatenate(vectors, -1) / len(vectors) ** 0.5
