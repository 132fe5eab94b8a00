"""Running a frozen encoder once over each distinct text, before the training loop."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np

from stylebreak.features.inputs import Featurize, Inputs
from stylebreak.pipeline.model import Model
from stylebreak.pipeline.predictor import map_ahead
from stylebreak.progress import track_progress

logger = logging.getLogger(__name__)
_TEXTS_PER_WINDOW = 8


def preencode_documents(model: Model, documents: Iterable[Sequence[str]]) -> Featurize:
    """Return a featurizer that holds the embeddings of `documents` in memory.

    They come from the stored encoder, so the head trains on the values that it will be given.
    """
    cache = model.cache
    assert cache is not None
    distinct = {
        text for document in set(map(tuple, documents)) for text in cache.list_texts(document)
    }
    texts = sorted(distinct, key=lambda text: (sum(map(len, text)), text))
    logger.info("Encoding %d distinct texts.", len(texts))
    size = _TEXTS_PER_WINDOW * cache.backend.batch_size
    chunks = [texts[start : start + size] for start in range(0, len(texts), size)]
    encoded_chunks = []
    with track_progress("Encoding", len(chunks)) as update_progress:
        for embeddings in map_ahead(cache.get_embeddings, chunks, model.predictor.worker_count):
            encoded_chunks.append(embeddings)
            update_progress(len(encoded_chunks))
    table, indices = np.concatenate(encoded_chunks), {text: i for i, text in enumerate(texts)}

    def featurize(segments: Sequence[str], level: str | None, first_encoded: int = 0) -> Inputs:
        embeddings = table[[indices[text] for text in cache.list_texts(segments[first_encoded:])]]
        return Inputs([], model.featurizer.measure_features(segments, level), embeddings)

    return featurize
