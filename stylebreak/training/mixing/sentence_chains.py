"""Documents like PAN 2026's: long sentences of 2 to 4 authors, ordered by similarity.

Its real sampler is not published. The similarity measure, the candidate count and the rates are
therefore drawn for each document, around the figures that participants report.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from stylebreak.config.base import LEVELS
from stylebreak.datasets.labelled import LabelledDocument
from stylebreak.training.collection import Collection
from stylebreak.training.grouping import choose_item
from stylebreak.training.mixing.base import Mixer, label_document

_MIN_SENTENCE_LENGTH = 100
_MAX_SENTENCES_PER_AUTHOR = 150
_CHANGE_RATES = {"easy": 0.303, "medium": 0.044, "hard": 0.212}
_MEAN_SIZES = {"easy": 53, "medium": 125, "hard": 58}


class _AuthorSentences(NamedTuple):
    sentences: list[str]
    word_counts: sparse.csr_matrix


class SentenceChainMixer(Mixer):
    def __init__(self, collections: Sequence[Collection], window_size: int) -> None:
        super().__init__(collections, window_size)
        vectorizer = HashingVectorizer(n_features=2**16, alternate_sign=False, norm=None)
        self._authors: dict[tuple[str, str], _AuthorSentences] = {}
        for collection in collections:
            for author, texts in collection.by_author.items():
                unique = list(dict.fromkeys(s for text in texts for s in text.sentences))
                sentences = [s for s in unique if len(s) >= _MIN_SENTENCE_LENGTH] or unique
                counts = vectorizer.transform(sentences)
                self._authors[collection.name, author] = _AuthorSentences(sentences, counts)
        all_counts = sparse.vstack([author.word_counts for author in self._authors.values()])
        self._idf = TfidfTransformer().fit(all_counts).idf_

    def mix_document(
        self, collection: Collection, rng: Generator, for_training: bool
    ) -> LabelledDocument:
        level = choose_item(LEVELS, rng)
        sentences: list[str] = []
        authors: list[str] = []
        counts = []
        for text in collection.sample_authors(int(rng.integers(2, 5)), True, rng):
            source = self._authors[collection.name, text.author]
            chosen = rng.permutation(len(source.sentences))[:_MAX_SENTENCES_PER_AUTHOR]
            sentences += [source.sentences[index] for index in chosen]
            authors += [text.author] * len(chosen)
            counts.append(source.word_counts[chosen])
        size = max(round(_MEAN_SIZES[level] * rng.uniform(0.5, 1.5)), 2)
        similarities = self._measure_similarities(sparse.vstack(counts, "csr"), rng)
        lengths = np.log([len(sentence) for sentence in sentences])
        order = _chain_sentences(similarities, np.array(authors), lengths, level, size, rng)
        if for_training:
            order = order[rng.integers(max(len(order) - self.window_size, 0) + 1) :]
            order = order[: self.window_size]
        segments = [sentences[index] for index in order]
        return label_document(segments, [authors[index] for index in order], level, None)

    def _measure_similarities(self, counts: sparse.csr_matrix, rng: Generator) -> NDArray:
        """Return [sentences, sentences] TF-IDF cosines, with a random weighting and noise."""
        counts = counts.copy()
        idf = self._idf[counts.indices] ** rng.uniform(0.3, 1.5)
        counts.data = counts.data ** rng.uniform(0.4, 1) * idf
        products = (counts @ counts.T).toarray()
        norms = np.sqrt(products.diagonal()) + 1e-9
        noise = choose_item((0, 0, 0.02, 0.05), rng) * rng.standard_normal(products.shape, "f4")
        return products / norms / norms[:, None] + noise


def _chain_sentences(
    similarities: NDArray, authors: NDArray, lengths: NDArray, level: str, size: int, rng: Generator
) -> list[int]:
    """Return up to `size` sentence indices, each chosen greedily among random candidates."""
    change_rate = _CHANGE_RATES[level] * rng.uniform(0.6, 1.4)
    candidate_count = choose_item((10, 20, 30, 30, 60, 150), rng)
    length_weight = choose_item((0, 0.1, 0.3), rng) if level == "easy" else 0
    author_ids = np.unique(authors, return_inverse=True)[1]
    is_unused = np.ones(len(authors), bool)
    order = [int(rng.integers(len(authors)))]
    while len(order) < size:
        last = order[-1]
        is_unused[last] = False
        is_change = rng.random() < change_rate
        pool = np.flatnonzero(is_unused & ((author_ids != author_ids[last]) == is_change))
        if not len(pool):
            is_change, pool = True, np.flatnonzero(is_unused)
        if not len(pool):
            break
        count = candidate_count if level != "medium" else 1 if is_change else 2
        candidates = pool[rng.integers(len(pool), size=count)]
        length_gaps = abs(lengths[candidates] - lengths[last])
        scores = similarities[last, candidates] - length_weight * length_gaps
        order.append(
            int(candidates[np.argmin(scores if is_change and level == "easy" else -scores)])
        )
    return order
