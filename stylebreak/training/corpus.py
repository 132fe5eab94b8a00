"""The data of a run: train, dev and validation."""

import logging
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

import numpy as np

from stylebreak.config.recipe import Recipe
from stylebreak.config.training import TrainingSettings
from stylebreak.datasets.authors import AuthoredText, read_authored_texts
from stylebreak.datasets.labelled import LabelledDocument, read_labelled
from stylebreak.datasets.pan import SPLITS, contains_problems, find_problem_directories
from stylebreak.errors import StylebreakError
from stylebreak.training.collection import build_collections
from stylebreak.training.dev_split import split_authors, split_documents
from stylebreak.training.grouping import group_by
from stylebreak.training.mixing.base import Mixer
from stylebreak.training.mixing.prose import ProseMixer
from stylebreak.training.mixing.sentence_chains import SentenceChainMixer

logger = logging.getLogger(__name__)
_MIXERS: dict[str, type[Mixer]] = {"prose": ProseMixer, "sentence-chains": SentenceChainMixer}
_MAX_SAMPLE_DOCUMENTS = 2000
_MIN_COLLECTION_AUTHORS = 4
_MIN_RESERVED_AUTHORS = 5
"""A style encoder leaves at least this many of a collection's authors for training a head."""


@dataclass(frozen=True)
class Corpus:
    train: list[LabelledDocument]
    """All training documents, or a sample of them if there is a `mixer`."""
    dev: list[LabelledDocument]
    validation: list[LabelledDocument]
    validation_name: str | None
    mixer: Mixer | None = None
    """Generates the training documents from texts by known authors."""
    texts: Sequence[AuthoredText] = ()
    """The texts of train and dev, if there is a `mixer`."""

    @property
    def is_benchmark(self) -> bool:
        return not isinstance(self.mixer, ProseMixer)

    def collect_seen_segments(self) -> set[str]:
        """Return every segment that train or dev can contain."""
        seen = {segment for d in (*self.train, *self.dev) for segment in d.segments}
        return seen.union(*((*text.paragraphs, *text.sentences) for text in self.texts))


def read_corpus(
    root: Path, recipe: Recipe, validation: Path | None, excluded_authors: Container[int] = ()
) -> Corpus:
    """Read PAN's directories, or texts by known authors.

    Args:
        root: The data.
        recipe: Gives the dev split and the mixer.
        validation: Labelled documents that replace the data's validation split.
        excluded_authors: The `author_hash` of authors that are left out.

    Raises:
        StylebreakError: The data is missing, invalid or too small.
    """
    if not root.exists():
        raise StylebreakError(f"{root}: no such file or directory")
    if not contains_problems(root):
        corpus = _read_authors(root, recipe, excluded_authors)
    elif recipe.training.loss == "contrastive":
        raise StylebreakError(f"{root}: training.loss=contrastive needs texts by known authors")
    else:
        corpus = _read_problems(root, recipe.training)
    if validation is None:
        return corpus
    directories = find_problem_directories(validation)
    if validation.resolve().name.lower() not in SPLITS and any(d.split for d in directories):
        directories = find_problem_directories(validation, "validation")
    name = validation.resolve().name
    return replace(corpus, validation=read_labelled(directories), validation_name=name)


def _read_authors(root: Path, recipe: Recipe, excluded_authors: Container[int]) -> Corpus:
    settings = recipe.training
    if not (texts := read_authored_texts(root)):
        raise StylebreakError(f"{root}: holds no problem-*.txt, *.jsonl or directories of authors")
    if any(text.author_hash in excluded_authors for text in texts):
        texts = _exclude_authors(root, texts, excluded_authors)
    min_dev_authors = _MIN_RESERVED_AUTHORS if settings.loss == "contrastive" else 2
    train_mixer, dev_mixer = (
        _MIXERS[settings.mixer](build_collections(split), recipe.head.window_size)
        for split in split_authors(texts, settings.dev_fraction, min_dev_authors)
    )
    if not dev_mixer.collections:
        raise StylebreakError(f"{root}: every paragraph of the dev authors also occurs in train")
    rng = np.random.default_rng(0)
    dev = dev_mixer.sample_documents(settings.mixed_documents // 2 + 8, rng)
    sample_size = min(settings.mixed_documents, _MAX_SAMPLE_DOCUMENTS)
    train = train_mixer.sample_documents(sample_size, rng)
    if not train or len(dev) < 2:
        raise StylebreakError(f"{root}: the texts are too short to mix documents from")
    return Corpus(train, dev, [], None, train_mixer, texts)


def _exclude_authors(
    root: Path, texts: Sequence[AuthoredText], excluded_authors: Container[int]
) -> list[AuthoredText]:
    """An encoder separates its training authors too well, so a head must not learn from them."""
    unseen = [text for text in texts if text.author_hash not in excluded_authors]
    usable = [
        text
        for group in group_by(unseen, attrgetter("collection")).values()
        if len({text.author for text in group}) >= _MIN_COLLECTION_AUTHORS
        for text in group
    ]
    if not usable:
        raise StylebreakError(
            f"{root}: no collection has {_MIN_COLLECTION_AUTHORS} authors "
            "that the style encoder was not trained on"
        )
    logger.info(
        "Using the %d of %d texts whose authors the encoder has not seen.", len(usable), len(texts)
    )
    return usable


def _read_problems(root: Path, settings: TrainingSettings) -> Corpus:
    """A test split is never read."""
    directories = find_problem_directories(root)
    train_directories = [directory for directory in directories if directory.is_train]
    documents = read_labelled(
        train_directories + [d for d in directories if d.split == "validation"]
    )
    train_count = sum(len(directory.names) for directory in train_directories)
    usable = [document for document in documents[:train_count] if document.changes]
    if not usable:
        raise StylebreakError(f"{root}: no training document with two segments or more")
    if len({label for document in usable for label in document.changes}) < 2:
        raise StylebreakError(f"{root}: all training labels are the same, so nothing can be learnt")
    train, dev = split_documents(usable, settings.dev_fraction, settings.hold_out == "segments")
    for level in {document.level for document in usable}:
        if not all(any(document.level == level for document in split) for split in (train, dev)):
            raise StylebreakError(
                f"{root}: too little {level or 'training'} text for a dev split "
                f"at training.dev_fraction={settings.dev_fraction}"
            )
    return Corpus(train, dev, documents[train_count:], root.resolve().name)
