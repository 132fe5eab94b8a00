"""Fit the calibration that `stylebreak verify` uses, and store it in the model's directory.

    python scripts/fit_verifier.py MODEL AUTHORS

AUTHORS is the encoder's training data. The networks are fitted on authors that it never saw.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import cyclopts
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from stylebreak.datasets.authors import AuthoredText, read_authored_texts
from stylebreak.io.output import write_atomically
from stylebreak.io.prose import Document
from stylebreak.persistence.directory import ENCODER_AUTHORS, read_model
from stylebreak.pipeline.decoder import Passages, run_layers
from stylebreak.pipeline.embeddings import (
    encode_documents,
    get_vector_widths,
    stack_passages,
    sum_passages,
)
from stylebreak.pipeline.familiarity import Vocabulary
from stylebreak.pipeline.model import Model
from stylebreak.pipeline.profile import sample_evenly
from stylebreak.pipeline.sources import load_segments
from stylebreak.pipeline.verifier import (
    VERIFIER_WEIGHTS,
    Verifier,
    append_term_counts,
    describe_lineup,
)
from stylebreak.progress import track_progress
from stylebreak.training.decoder_fitting import fit_layers
from stylebreak.training.grouping import group_by

MAX_COHORT_AUTHORS, MAX_CANDIDATES, MAX_TEXTS = 14, 80, 3
"""The first two apply to each collection, and the last to each candidate."""
COHORT_TEXT_LENGTH, TEXT_LENGTH = 2000, 20_000
"""In characters."""
EXCERPT_CHUNK_COUNTS = (3, 6, 12, 100, 100)
"""Each lineup's texts are cut to one of these."""
LINEUP_SIZES = (1, 1, 1, 1, 2, 2, 3, 5, 8, 15, 30, 60)
MAX_PAIRS, MAX_ROWS = 2, 5
"""What each network takes from one lineup, so that large lineups do not dominate."""
OUTSIDER_RATE = 0.25
"""The share of questioned texts whose author is not among several candidates."""
VOCABULARY_TEXT_COUNT = 100

Author = list[Passages]
"""The chunks of each of an author's texts."""


class Collection(NamedTuple):
    cohort: NDArray  # [texts, width]
    authors: list[Author]


class Trials(NamedTuple):
    features: NDArray  # [questioned texts, candidates, features]
    labels: NDArray  # [questioned texts, candidates]


def encode_texts(model: Model, texts: Sequence[AuthoredText], max_length: int) -> list[Passages]:
    documents = (Document(text.text[:max_length], "") for text in texts)
    sentences = (load_segments(document, "sentences") for document in documents)
    return [append_term_counts(encoded) for encoded in encode_documents(model, sentences)]


def encode_collection(model: Model, texts: Sequence[AuthoredText]) -> Collection:
    """Divide the authors into the cohort and the candidates, who need two different texts."""
    distinct_texts = {text.text: text for text in texts}.values()
    by_author = list(group_by(distinct_texts, attrgetter("author")).values())
    authors = [by_author[index] for index in np.random.default_rng(0).permutation(len(by_author))]
    authors.sort(key=lambda own: len(own) > 1 and not own[0].is_generated)
    cohort_size = min(MAX_COHORT_AUTHORS, -(-len(authors) // 3))
    cohort = encode_texts(model, [own[0] for own in authors[:cohort_size]], COHORT_TEXT_LENGTH)
    candidates = [own for own in authors[cohort_size:] if len(own) > 1 and not own[0].is_generated]
    return Collection(
        np.stack([passages.vectors.sum(0) for passages in cohort]),
        [encode_texts(model, own[:MAX_TEXTS], TEXT_LENGTH) for own in candidates[:MAX_CANDIDATES]],
    )


def sample_excerpt(text: Passages, max_size: int, rng: Generator) -> Passages:
    """Return a range of `max_size` chunks or, one time in three, of fewer."""
    count = len(text.lengths)
    size = min(count, max_size)
    size = size if rng.random() < 2 / 3 else int(rng.integers(1, size + 1))
    start = rng.integers(count - size + 1)
    return sum_passages(Passages(*(array[start : start + size] for array in text)))


def sample_trials(verifier: Verifier, authors: Sequence[Author], rng: Generator) -> Trials:
    """Question a text of each candidate of a random lineup, and of some outsiders."""
    size = min(int(rng.choice(LINEUP_SIZES)), int(len(authors) * (1 - OUTSIDER_RATE)))
    outsider_count = int(size * OUTSIDER_RATE / (1 - OUTSIDER_RATE) + rng.random())
    questioned, known, max_size = [], [], int(rng.choice(EXCERPT_CHUNK_COUNTS))
    for index in rng.permutation(len(authors))[: size + (outsider_count if size > 1 else 1)]:
        first, *others = (authors[index][i] for i in rng.permutation(len(authors[index])))
        others = others[: rng.integers(1, len(others) + 2)]
        questioned.append(sample_excerpt(first, max_size, rng))
        excerpts = [sample_excerpt(text, max_size, rng) for text in others]
        known.append(sum_passages(stack_passages(excerpts)))
    features = verifier.describe_pairs(stack_passages(questioned), stack_passages(known[:size]))
    return Trials(features, np.eye(len(questioned), size, dtype=bool))


def sample_rows(trials: Trials, rng: Generator) -> Trials:
    rows = rng.permutation(len(trials.labels))[:MAX_ROWS]
    return Trials(trials.features[rows], trials.labels[rows])


def generate_trials(
    verifier: Verifier, collections: Sequence[Collection], lineup_count: int, rng: Generator
) -> Iterator[Trials]:
    """For half of the lineups the cohort lacks their collection, as with an unseen genre."""
    weights = np.sqrt([len(c.authors) * (len(c.authors) > 1) for c in collections])
    for collection, count in zip(
        collections, rng.multinomial(lineup_count, weights / weights.sum()), strict=True
    ):
        others = [other.cohort for other in collections if other is not collection]
        variants = verifier, replace(verifier, cohort=np.concatenate(others or [verifier.cohort]))
        for number in range(count):
            yield sample_trials(variants[number % 2], collection.authors, rng)


def fit_verifier(
    collections: Sequence[Collection],
    vector_widths: Sequence[int],
    vocabulary: Vocabulary,
    lineup_count: int,
) -> Verifier:
    rng = np.random.default_rng(0)
    verifier = Verifier(vector_widths, np.concatenate([c.cohort for c in collections]), vocabulary)
    trials = list(generate_trials(verifier, collections, lineup_count, rng))

    # As many non-targets as targets, so that the pair logit holds at even prior odds.
    targets = [features[labels][:MAX_PAIRS] for features, labels in trials]
    non_targets = [
        rng.permutation(features[~labels])[: min(labels.sum(), MAX_PAIRS)]
        for features, labels in trials
    ]
    balanced = np.concatenate(targets + non_targets)
    pair = fit_layers(balanced, np.arange(len(balanced)) < len(balanced) // 2, 16)

    lineups = [sample_rows(trial, rng) for trial in trials if trial.labels.shape[1] > 1]
    described = [describe_lineup(features, run_layers(pair, features)) for features, _ in lineups]
    lineup = fit_layers(
        np.concatenate([features.reshape(-1, features.shape[-1]) for features in described]),
        np.concatenate([trial.labels.ravel() for trial in lineups]),
    )

    return replace(verifier, pair=pair, lineup=lineup)


def sample_texts(texts: Iterable[AuthoredText]) -> Iterator[str]:
    """Yield up to VOCABULARY_TEXT_COUNT texts of each collection."""
    for group in group_by(texts, attrgetter("collection")).values():
        yield from (text.text for text in sample_evenly(group, VOCABULARY_TEXT_COUNT))


def main(model_directory: Path, authors: Path, lineup_count: int = 9000) -> None:
    saved = read_model(model_directory)
    vector_widths = get_vector_widths(saved.manifest, "a verifier")
    model, seen = Model(saved, "cpu"), set(saved.load_weights()[ENCODER_AUTHORS].tolist())
    all_texts = read_authored_texts(authors)
    unseen = [text for text in all_texts if text.author_hash not in seen]
    training_texts = (text for text in all_texts if text.author_hash in seen)
    vocabulary = Vocabulary.fit(sample_texts(training_texts), sample_texts(unseen))
    groups, collections = group_by(unseen, attrgetter("collection")), []
    with track_progress("Encoding", len(groups)) as report_progress:
        for texts in groups.values():
            collections.append(encode_collection(model, texts))
            report_progress(len(collections))
    if all(len(collection.authors) < 3 for collection in collections):
        raise SystemExit(f"{authors}: no collection has 3 unseen candidates with two texts each")
    verifier = fit_verifier(collections, vector_widths, vocabulary, lineup_count)
    write_atomically(model_directory / VERIFIER_WEIGHTS, verifier.serialize(saved.manifest))
    candidate_count = sum(len(collection.authors) for collection in collections)
    print(f"Fitted on {candidate_count} candidates, with a cohort of {len(verifier.cohort)} texts.")


if __name__ == "__main__":
    cyclopts.run(main)
