"""What all mixers share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from stylebreak.datasets.labelled import LabelledDocument
from stylebreak.training.collection import Collection

Run = tuple[str, Sequence[str]]
"""An author, and consecutive segments by that author."""
_MAX_ATTEMPTS = 100


class Mixer(ABC):
    def __init__(self, collections: Sequence[Collection], window_size: int) -> None:
        self.collections, self.window_size = collections, window_size
        weights = np.array([len(collection.authors) for collection in collections]) ** 0.15
        self._probabilities = weights / weights.sum()

    @abstractmethod
    def mix_document(
        self, collection: Collection, rng: Generator, for_training: bool
    ) -> LabelledDocument:
        """Return one document. One `for_training` fits into a window, and may be augmented."""

    def sample_documents(
        self, count: int, rng: Generator, for_training: bool = False
    ) -> list[LabelledDocument]:
        """Return `count` documents of two segments or more; fewer if the texts are too short."""
        documents: list[LabelledDocument] = []
        for _ in range(_MAX_ATTEMPTS + 3 * count):
            index = rng.choice(len(self.collections), p=self._probabilities)
            if (document := self.mix_document(self.collections[index], rng, for_training)).changes:
                documents.append(document)
            if len(documents) == count:
                break
        return documents


def join_runs(runs: Iterable[Run]) -> tuple[list[str], list[str]]:
    """Return the segments, without repetitions, and the author of each."""
    authors: dict[str, str] = {}
    for author, segments in runs:
        for segment in segments:
            authors.setdefault(segment, author)
    return list(authors), list(authors.values())


def label_document(
    segments: list[str], authors: Sequence[str], level: str | None, genre: str | None
) -> LabelledDocument:
    numbers: dict[str, int] = {}
    author_ids = [numbers.setdefault(author, len(numbers)) for author in authors]
    changes = [int(first != second) for first, second in pairwise(author_ids)]
    return LabelledDocument(segments, changes, level, len(numbers), author_ids, genre)
