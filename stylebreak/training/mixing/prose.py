"""Documents like those that users bring. A document's `genre` is the name of its scenario."""

from collections.abc import Sequence
from typing import NamedTuple

from numpy.random import Generator

from stylebreak.datasets.authors import AuthoredText
from stylebreak.datasets.labelled import LabelledDocument
from stylebreak.training.collection import Collection, are_distinct_authors
from stylebreak.training.grouping import choose_item
from stylebreak.training.mixing.augmentation import augment_spelling
from stylebreak.training.mixing.base import Mixer, Run, join_runs, label_document

_SCENARIOS = ("insertions", "runs", "sequence")
_TRAINING_SHARES, _DEV_SHARES = (0.42, 0.40, 0.18), (0.42, 0.42, 0.16)
_MAX_RUN_SIZES = {"paragraphs": 6, "sentences": 14}
_NEW_SUBJECT_PROBABILITY = 0.3
"""That a run is followed by another text of the same author."""
_MAX_DEV_SEGMENTS = 1500


class _Segmenter(NamedTuple):
    """Splits all texts of one document in the same way."""

    unit: str
    min_length: int

    def __call__(self, text: AuthoredText) -> list[str]:
        segments = getattr(text, self.unit)
        return [segment for segment in segments if len(segment) >= self.min_length] or segments


def _sample_slice(segments: Sequence[str], size: int, rng: Generator) -> Sequence[str]:
    start = int(rng.integers(max(len(segments) - size, 0) + 1))
    return segments[start : start + size]


def _sample_cast(collection: Collection, count: int, rng: Generator) -> list[AuthoredText]:
    """Return a text by each of up to `count` authors, of whom at most one is a language model."""
    cast: list[AuthoredText] = []
    for text in collection.sample_authors(2 * count, rng.random() < 0.5, rng):
        if all(are_distinct_authors(text, other) for other in cast):
            cast.append(text)
    return cast[:count]


class ProseMixer(Mixer):
    def __init__(self, collections: Sequence[Collection], window_size: int) -> None:
        super().__init__(collections, window_size)
        self.generated_texts = [text for c in collections for text in c.generated_texts]
        self.has_paragraphs = {
            c.name: 2 * sum("\n" in text.text for text in c.texts) > len(c.texts)
            for c in collections
        }

    def mix_document(
        self, collection: Collection, rng: Generator, for_training: bool
    ) -> LabelledDocument:
        scenario = rng.choice(_SCENARIOS, p=_TRAINING_SHARES if for_training else _DEV_SHARES)
        sentence_share = 0.3 if scenario == "runs" else 0.12
        if self.has_paragraphs[collection.name] and rng.random() >= sentence_share:
            segmenter = _Segmenter("paragraphs", choose_item((0, 0, 40, 100, 200), rng))
        else:
            segmenter = _Segmenter("sentences", choose_item((0, 0, 20), rng))
        if scenario == "insertions":
            runs = self._mix_insertions(collection, segmenter, rng)
        elif scenario == "runs":
            is_long = not for_training and rng.random() < 0.02
            runs = self._mix_runs(collection, segmenter, rng, is_long)
        else:
            runs = self._mix_sequence(collection, segmenter, rng)
        segments, authors = join_runs(runs)
        size = self.window_size if for_training else _MAX_DEV_SEGMENTS
        start = rng.integers(max(len(segments) - size, 0) + 1)
        segments, authors = segments[start : start + size], authors[start : start + size]
        if for_training:
            segments = augment_spelling(segments, rng)
        return label_document(segments, authors, None, str(scenario))

    def _mix_insertions(
        self, collection: Collection, segmenter: _Segmenter, rng: Generator
    ) -> list[Run]:
        """A real text, in two of three cases with passages on the same subject inserted."""
        hosts = (collection.sample_text(rng) for _ in range(4))
        host = max(hosts, key=lambda text: (not text.is_generated, min(len(segmenter(text)), 5)))
        if collection.generated_texts and rng.random() < 0.1:
            host = choose_item(collection.generated_texts, rng)
        segments = _sample_slice(segmenter(host), int(rng.integers(8, self.window_size + 8)), rng)
        if rng.random() < 1 / 3:
            return [(host.author, segments)]
        donor, similarity = collection.find_similar_text(host, rng)
        generated_share = 0.8 if collection.generated_texts else 0.1
        if self.generated_texts and rng.random() < generated_share:
            pool = collection.generated_texts or self.generated_texts
            generated, generated_similarity = collection.find_similar_text(host, rng, pool)
            # The comparison rejects a generated text in another language.
            if generated and (collection.generated_texts or generated_similarity > similarity / 2):
                donor = generated
        if donor is None:
            return [(host.author, segments)]
        runs: list[Run] = []
        max_size = 3 if segmenter.unit == "paragraphs" else 10
        offsets = rng.integers(len(segments) + 1, size=1 + (rng.random() < 0.15))
        start = 0
        for offset in sorted(offsets):
            inserted = _sample_slice(segmenter(donor), int(rng.integers(1, max_size + 1)), rng)
            runs += [(host.author, segments[start:offset]), (donor.author, inserted)]
            start = offset
        return [*runs, (host.author, segments[start:])]

    def _mix_runs(
        self, collection: Collection, segmenter: _Segmenter, rng: Generator, is_long: bool
    ) -> list[Run]:
        """One to four authors who take turns, each turn from another of their texts."""
        usual_size = _MAX_RUN_SIZES[segmenter.unit]
        min_size, max_size = (2 if segmenter.unit == "sentences" else 1), usual_size
        run_count, draw = rng.integers(2, 8), rng.random()
        if draw < 0.08:  # frequent changes
            min_size, max_size, run_count = 1, 2, rng.integers(4, 16)
        elif draw < 0.14:  # a very short document
            min_size, max_size, run_count = 1, int(rng.integers(1, 3)), rng.integers(2, 6)
        elif draw < 0.22:  # rare changes
            max_size = self.window_size // 2
        cast = _sample_cast(collection, rng.choice([1, 2, 3, 4], p=[0.25, 0.37, 0.3, 0.08]), rng)
        runs: list[Run] = []
        speaker, previous_title = 0, None
        for _ in range(run_count * (20 if is_long else 1)):
            if runs and len(cast) > 1 and rng.random() >= _NEW_SUBJECT_PROBABILITY:
                speaker = (speaker + int(rng.integers(1, len(cast)))) % len(cast)
            text = cast[speaker]
            if any(author == text.author for author, _ in runs):
                texts = collection.by_author[text.author]
                text = choose_item([t for t in texts if t.title != previous_title] or texts, rng)
            size, previous_title = int(rng.integers(min_size, max_size + 1)), text.title
            runs.append((text.author, _sample_slice(segmenter(text), size, rng)))
        return runs

    def _mix_sequence(
        self, collection: Collection, segmenter: _Segmenter, rng: Generator
    ) -> list[Run]:
        """The whole texts of one to five authors, in order. An author may return."""
        cast = _sample_cast(collection, rng.choice([1, 1, 1, 2, 3, 4, 5]), rng)
        blocks: list[list[AuthoredText]] = []
        for member in cast:
            texts = collection.by_author[member.author]
            order = rng.permutation(len(texts))[: 12 if len(cast) == 1 else rng.integers(1, 13)]
            blocks.append([texts[index] for index in order])
        if len(blocks) > 1 and len(blocks[0]) > 1 and rng.random() < 0.3:
            blocks.append([blocks[0].pop()])
        limit = _MAX_DEV_SEGMENTS if len(cast) == 1 else _MAX_DEV_SEGMENTS // 12
        return [(text.author, segmenter(text)[:limit]) for block in blocks for text in block]
