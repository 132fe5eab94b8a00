"""The TF-IDF overlap of the n-grams of each pair of segments."""

from collections.abc import Iterable, Sequence

import numpy as np

from stylebreak.features.characters import Characters, Floats
from stylebreak.features.ngrams import count_ngrams

BUCKETS = 2**18
WEIGHTINGS = 2


def fit_idf(texts: Iterable[Characters], families: Sequence[str]) -> Floats:
    """Compute inverse document frequencies, where each segment counts as a document.

    Args:
        texts: A sample of the training windows.
        families: Keys of `ngrams.FAMILIES`.

    Returns:
        [BUCKETS], rounded to the float16 in which a model stores it.
    """
    document_frequencies, segment_count = np.zeros(BUCKETS), 0
    for text in texts:
        np.add.at(document_frequencies, count_ngrams(text, families).ngram % BUCKETS, 1)
        segment_count += text.segment_count
    idf = np.log1p((segment_count + 1) / (document_frequencies + 1))
    return idf.astype(np.float16).astype(np.float32)


def measure_overlap(text: Characters, families: Sequence[str], idf: Floats) -> Floats:
    """Compute the dot products of the segments' TF-IDF vectors.

    Args:
        text: The segments of one window.
        families: Keys of `ngrams.FAMILIES`.
        idf: The result of `fit_idf`, for the first weighting. The second takes its IDF from `text`.

    Returns:
        [families * WEIGHTINGS, segments, segments].
    """
    counts = count_ngrams(text, families)
    family, size = counts.family, text.segment_count
    ngram_index = np.cumsum(np.diff(counts.ngram, prepend=-1) != 0) - 1  # [entries]
    document_frequencies = np.bincount(ngram_index)  # [distinct n-grams]
    term_frequencies = 1 + np.log(counts.frequency)
    local_idf = np.log((size + 1) / (document_frequencies - 0.5))
    weights = term_frequencies * np.stack([idf[counts.ngram % BUCKETS], local_idf[ngram_index]])

    # Only n-grams in two or more segments need a column. The others add only to the diagonal.
    shared = np.flatnonzero(document_frequencies[ngram_index] > 1)
    columns = np.concatenate([[0], np.cumsum(document_frequencies > 1)])
    vectors = np.zeros((WEIGHTINGS, size, columns[-1]), np.float32)
    vectors[:, counts.segment[shared], columns[ngram_index[shared]]] = weights[:, shared]
    family_starts = np.searchsorted(family, range(1, len(families)))
    first_ngrams = np.append(ngram_index, len(document_frequencies))[family_starts]
    blocks = np.split(vectors, columns[first_ngrams], axis=2)
    # [families, WEIGHTINGS, segments, segments]
    products = np.stack([block @ block.transpose(0, 2, 1) for block in blocks])

    diagonal, bins = np.arange(size), family * size + counts.segment
    for weighting, entry_weights in enumerate(weights):
        squared_norms = np.bincount(bins, entry_weights**2, len(families) * size)
        products[:, weighting, diagonal, diagonal] = squared_norms.reshape(-1, size)
    return products.reshape(-1, size, size)
