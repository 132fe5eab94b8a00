"""Splitting training data into train and dev, with no segment in both."""

import logging
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from stylebreak.datasets.authors import AuthoredText
from stylebreak.datasets.labelled import LabelledDocument
from stylebreak.errors import StylebreakError
from stylebreak.training.grouping import choose_item, group_by

logger = logging.getLogger(__name__)
DocumentSplit = tuple[list[LabelledDocument], list[LabelledDocument]]
_MAX_RESAMPLING_ATTEMPTS = 20


def _hash_text(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def split_authors(
    texts: Iterable[AuthoredText], dev_fraction: float, min_dev_authors: int = 2
) -> tuple[list[AuthoredText], list[AuthoredText]]:
    """Split each collection by a hash of the author's name.

    Args:
        texts: The texts of all collections.
        dev_fraction: The fraction of each collection's authors that is held out.
        min_dev_authors: The least that is held out, in a collection of twice as many or more.

    Returns:
        The train texts, and the dev texts without any paragraph that occurs in train.

    Raises:
        StylebreakError: A collection has fewer than two authors for either side.
    """
    train, dev = [], []
    for collection, group in group_by(texts, attrgetter("collection")).items():
        authors = sorted({text.author for text in group}, key=lambda name: (_hash_text(name), name))
        count = max(2, min(min_dev_authors, len(authors) // 2), round(dev_fraction * len(authors)))
        if len(authors) < count + 2:
            raise StylebreakError(
                f"{collection}: {len(authors)} authors are too few; training needs 2 or more "
                f"beside the {count} that training.dev_fraction={dev_fraction} holds out"
            )
        dev_authors = set(authors[:count])
        train += [text for text in group if text.author not in dev_authors]
        dev += [text for text in group if text.author in dev_authors]
    seen = {hash(line) for text in train for line in text.text.split("\n")}
    unseen = (
        "\n".join(line for line in text.text.split("\n") if hash(line) not in seen) for text in dev
    )
    dev = [replace(text, text=lines) for text, lines in zip(dev, unseen, strict=True)]
    return train, [text for text in dev if text.text.strip()]


def split_documents(
    documents: Sequence[LabelledDocument], dev_fraction: float, by_segment: bool
) -> DocumentSplit:
    """Split each level by a hash of the text, so that every seed and warm start gets one split.

    Args:
        documents: The documents of all levels.
        dev_fraction: The fraction of each level that is held out.
        by_segment: Hold out segments even if enough documents share no segment with another.
    """
    levels = list(group_by(documents, attrgetter("level")).values())
    occurrences = Counter(segment for document in documents for segment in set(document.segments))
    splits = [_hold_out_documents(level, dev_fraction, occurrences) for level in levels]
    if by_segment or any(2 * len(dev) < dev_fraction * (len(t) + len(dev)) for t, dev in splits):
        logger.info("Segments recur between documents, so the dev split holds out segments.")
        splits = [hold_out_segments(level, dev_fraction) for level in levels]
    return [d for train, _ in splits for d in train], [d for _, dev in splits for d in dev]


def _hold_out_documents(
    documents: Sequence[LabelledDocument], dev_fraction: float, occurrences: Counter[str]
) -> DocumentSplit:
    ordered = sorted(documents, key=lambda document: _hash_text("\n".join(document.segments)))
    isolated = [d for d in ordered if all(occurrences[segment] == 1 for segment in d.segments)]
    dev = isolated[: max(1, round(dev_fraction * len(ordered)))]
    dev_ids = set(map(id, dev))
    return [document for document in ordered if id(document) not in dev_ids], dev


def hold_out_segments(documents: Sequence[LabelledDocument], dev_fraction: float) -> DocumentSplit:
    """Assign each segment to train or dev by its hash.

    Segments that are ever adjacent without a change have one author. A document keeps its labels,
    and each segment of the other split is replaced by one of the same author.
    """
    authors = DisjointSet(segment for document in documents for segment in document.segments)
    for document in documents:
        for index, change in enumerate(document.changes):
            if not change:
                authors.merge(*document.segments[index : index + 2])
    is_dev = {segment: _hash_text(segment) < dev_fraction * 2**32 for segment in authors}
    pools = defaultdict(list)
    for segment, split in is_dev.items():
        pools[authors[segment], split].append(segment)
    rng = np.random.default_rng(0)

    def resample_document(document: LabelledDocument, split: bool) -> list[LabelledDocument]:
        segments = list(document.segments)
        for index, segment in enumerate(segments):
            if is_dev[segment] != split:
                if not (pool := pools[authors[segment], split]):
                    return []
                for _ in range(_MAX_RESAMPLING_ATTEMPTS):  # a repetition would reveal the label
                    segments[index] = choose_item(pool, rng)
                    if segments.count(segments[index]) == 1:
                        break
        return [replace(document, segments=segments)]

    dev_sources = documents[: max(1, round(dev_fraction * len(documents)))]
    return (
        [result for document in documents for result in resample_document(document, False)],
        [result for document in dev_sources for result in resample_document(document, True)],
    )
