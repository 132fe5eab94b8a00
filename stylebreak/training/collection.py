"""The texts of one collection, indexed for sampling authors and similar subjects."""

import re
from collections.abc import Iterable, Sequence
from operator import attrgetter

import numpy as np
from numpy.random import Generator

from stylebreak.datasets.authors import AuthoredText
from stylebreak.training.grouping import choose_item, group_by

_CONTENT_WORD = re.compile(r"\w{5,}")
_SUBJECT_CHARACTERS = 3000
_SUBJECT_CANDIDATES = 80


class Collection:
    def __init__(self, texts: Sequence[AuthoredText]) -> None:
        self.name, self.texts = texts[0].collection, texts
        self.by_author = group_by(texts, attrgetter("author"))
        self.by_topic = group_by(texts, attrgetter("topic"))
        self.authors = list(self.by_author)
        self.generated_texts = [text for text in texts if text.is_generated]
        self._content_words: dict[int, frozenset[int]] = {}

    def sample_text(self, rng: Generator) -> AuthoredText:
        """Return a text of a uniformly sampled author."""
        return choose_item(self.by_author[choose_item(self.authors, rng)], rng)

    def sample_authors(self, count: int, share_topic: bool, rng: Generator) -> list[AuthoredText]:
        """Return one text by each of up to `count` authors.

        With `share_topic`, as many as possible have the topic of the first.
        """
        first = self.sample_text(rng)
        chosen = {first.author: first}
        if share_topic:
            texts = self.by_topic[first.topic]
            for index in rng.choice(len(texts), min(4 * count, len(texts)), replace=False):
                chosen.setdefault(texts[index].author, texts[index])
        for index in rng.choice(len(self.authors), min(count, len(self.authors)), replace=False):
            author = self.authors[index]
            chosen.setdefault(author, choose_item(self.by_author[author], rng))
        return list(chosen.values())[:count]

    def find_similar_text(
        self, host: AuthoredText, rng: Generator, pool: Sequence[AuthoredText] = ()
    ) -> tuple[AuthoredText | None, float]:
        """Return another author's text on the nearest subject in a sample, and its similarity.

        The sample is from `pool`, or else from the host's topic and the whole collection.
        """
        pools = [pool] if pool else [self.by_topic[host.topic], self.texts]
        candidates = [
            texts[index]
            for texts in pools
            for index in rng.integers(len(texts), size=min(_SUBJECT_CANDIDATES, 3 * len(texts)))
            if are_distinct_authors(host, texts[index])
        ]
        if not candidates:
            return None, 0
        host_words = self._get_content_words(host)
        similarities = [
            len(host_words & words) / (np.sqrt(len(host_words) * len(words)) + 1)
            for words in map(self._get_content_words, candidates)
        ]
        best = int(np.argmax(similarities))
        return candidates[best], similarities[best]

    def _get_content_words(self, text: AuthoredText) -> frozenset[int]:
        if id(text) not in self._content_words:
            words = _CONTENT_WORD.findall(text.text[:_SUBJECT_CHARACTERS].lower())
            self._content_words[id(text)] = frozenset(map(hash, words))
        return self._content_words[id(text)]


def are_distinct_authors(first: AuthoredText, second: AuthoredText) -> bool:
    return first.author != second.author and not (first.is_generated and second.is_generated)


def build_collections(texts: Iterable[AuthoredText]) -> list[Collection]:
    return [Collection(group) for group in group_by(texts, attrgetter("collection")).values()]
