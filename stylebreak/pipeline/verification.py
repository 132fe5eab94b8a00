"""Comparing a questioned document with candidates' known writing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylebreak.errors import StylebreakError
from stylebreak.io.prose import Document
from stylebreak.pipeline.decoder import Passages, sigmoid
from stylebreak.pipeline.embeddings import (
    EncodedText,
    get_vector_widths,
    stack_passages,
    sum_passages,
)
from stylebreak.pipeline.limitations import Limitation, count_words, list_limitations
from stylebreak.pipeline.model import Model
from stylebreak.pipeline.result import format_location
from stylebreak.pipeline.similarity import group_segments
from stylebreak.pipeline.sources import build_source_error, find_documents
from stylebreak.pipeline.verifier import Verifier, append_term_counts

MATCH_PROBABILITY = 0.5
"""A candidate with this probability or more is reported as the likely author."""
_MAX_PART_COUNT = 120


@dataclass(frozen=True)
class RollingPart:
    """The characters `start:end`, with the probabilities of a window that is centred on them."""

    start: int
    end: int
    probabilities: dict[str, float]


@dataclass(frozen=True)
class Comparison:
    """A questioned document against each candidate.

    Attributes:
        document: The questioned document.
        probabilities: That each candidate wrote it, highest first. They need not sum to 1.
        parts: The same along the text.
        known_word_counts: The amount of each candidate's known writing that was used.
        duplicates: The known files with the same text as `document`. They were not used.
        limitations: Why the document may allow no conclusion.
        model: The model's name.
        is_calibrated: Whether the model has a verifier. If not, the probabilities are those of
            its decoder, which was fitted on passages of one document.
    """

    document: Document = field(repr=False)
    probabilities: dict[str, float]
    parts: list[RollingPart] = field(repr=False)
    known_word_counts: dict[str, int] = field(repr=False)
    duplicates: list[str]
    limitations: list[Limitation]
    model: str
    is_calibrated: bool

    @property
    def likely_author(self) -> str | None:
        """The most probable candidate, or None if none reaches MATCH_PROBABILITY."""
        return select_likely_author(self.probabilities)

    def to_dict(self) -> dict[str, Any]:
        """Return what `stylebreak verify --json` prints."""
        return {
            "file": self.document.name,
            "model": self.model,
            "probabilities": self.probabilities,
            "likely_author": self.likely_author,
            "is_calibrated": self.is_calibrated,
            "limitations": self.limitations,
            "duplicates": self.duplicates,
            "parts": [
                vars(part) | {"location": format_location(self.document.get_location(part.start))}
                for part in self.parts
            ],
        }


def select_likely_author(probabilities: Mapping[str, float]) -> str | None:
    """Return the most probable candidate, if that probability reaches MATCH_PROBABILITY."""
    name = max(probabilities, key=probabilities.__getitem__)
    return name if probabilities[name] >= MATCH_PROBABILITY else None


def find_candidates(directory: Path) -> dict[str, list[Path]]:
    """Return each candidate's documents.

    Args:
        directory: It has a subdirectory for each candidate, or holds one candidate's documents.

    Raises:
        StylebreakError: It is not a directory, has no documents, or has both layouts.
    """
    if not directory.is_dir():
        raise StylebreakError(f"{directory}: the known writing must be a directory")
    paths, _ = find_documents(directory)
    if not paths:
        raise StylebreakError(f"{directory}: holds no documents")
    top_level = [path for path in paths if path.parent == directory]
    if top_level == paths:
        return {directory.resolve().name: paths}
    if top_level:
        raise StylebreakError(
            f"{top_level[0]}: belongs to no candidate; {directory} must hold either one "
            "candidate's documents, or only a subdirectory for each candidate"
        )
    candidates: dict[str, list[Path]] = {}
    for path in paths:
        candidates.setdefault(path.relative_to(directory).parts[0], []).append(path)
    return candidates


class _KnownText(NamedTuple):
    name: str
    text_hash: int
    word_count: int
    passage: Passages


def _hash_text(document: Document) -> int:
    return hash(tuple(document.text.split()))


class Lineup:
    """The candidates, with the embeddings of their known writing.

    Args:
        model: It must have a style encoder, and a decoder unless there is a verifier.
        model_name: The name that results carry.
        verifier: The model's, if it has one.

    Raises:
        StylebreakError: The model cannot compare texts.
    """

    def __init__(self, model: Model, model_name: str, verifier: Verifier | None) -> None:
        get_vector_widths(model.manifest, "verify")
        self._model_name, self._verifier = model_name, verifier
        self._known: dict[str, list[_KnownText]] = {}
        self._predict: Callable[[Passages, Passages], NDArray]
        if verifier:
            self._predict = verifier.predict
        elif decoder := model.decoder:
            self._predict = lambda questioned, known: sigmoid(
                -decoder.score_passages(Passages(*(a[:, None] for a in questioned)), known)
            )
        else:
            raise StylebreakError(
                f"verify needs a model with a verifier or a decoder, and {model_name} has neither"
            )

    def _extract_passages(self, text: EncodedText) -> Passages:
        return append_term_counts(text) if self._verifier else text.passages

    def add_known_text(self, candidate: str, text: EncodedText) -> None:
        """Add `text` to the writing of `candidate`, unless it is there already."""
        document, texts = text.document, self._known.setdefault(candidate, [])
        text_hash = _hash_text(document)
        if all(known.text_hash != text_hash for known in texts):
            name, word_count = document.name or candidate, count_words(document.text)
            passage = sum_passages(self._extract_passages(text))
            texts.append(_KnownText(name, text_hash, word_count, passage))

    def compare(self, text: EncodedText) -> Comparison:
        """Compare a questioned text with each candidate that has some other text.

        Raises:
            StylebreakError: Every known text is a copy of `text`.
        """
        document, text_hash = text.document, _hash_text(text.document)
        duplicates, candidates = [], {}
        for name, texts in self._known.items():
            duplicates += [known.name for known in texts if known.text_hash == text_hash]
            if others := [known for known in texts if known.text_hash != text_hash]:
                candidates[name] = others
        if not candidates:
            raise build_source_error(document.name, "the only known text is a copy of this one")
        edges = group_segments(text.passages.lengths, _MAX_PART_COUNT)
        questioned = Passages(
            *(_sum_windows(values, edges) for values in self._extract_passages(text))
        )
        rows = self._predict(questioned, _sum_candidates(list(candidates.values()))).tolist()
        overall, *rolling = (dict(zip(candidates, row, strict=True)) for row in rows)
        is_unfamiliar = bool(
            self._verifier and self._verifier.vocabulary.is_unfamiliar(document.text)
        )
        return Comparison(
            document,
            dict(sorted(overall.items(), key=lambda item: -item[1])),
            [
                RollingPart(text.chunks[first].start, text.chunks[stop - 1].end, probabilities)
                for (first, stop), probabilities in zip(pairwise(edges), rolling, strict=True)
            ],
            {name: sum(known.word_count for known in texts) for name, texts in candidates.items()},
            duplicates,
            list_limitations(count_words(document.text), is_unfamiliar),
            self._model_name,
            self._verifier is not None,
        )


def _sum_windows(values: NDArray, edges: NDArray) -> NDArray:
    """Map [chunks, ...] to [1 + parts, ...]: the total, then each part with half its neighbours."""
    parts = np.add.reduceat(values, edges[:-1]).astype(np.float32)
    windows = parts.copy()
    windows[1:] += parts[:-1] / 2
    windows[:-1] += parts[1:] / 2
    return np.concatenate([parts.sum(0, keepdims=True), windows])


def _sum_candidates(candidates: Sequence[Sequence[_KnownText]]) -> Passages:
    return stack_passages(
        [sum_passages(stack_passages([known.passage for known in texts])) for texts in candidates]
    )
