"""The analysis of one document."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, Self

import numpy as np

from stylebreak.config.scores import Scores
from stylebreak.errors import StylebreakError
from stylebreak.io.prose import Document, Location
from stylebreak.pipeline.clustering import cluster_passages
from stylebreak.pipeline.decoding import AuthorEvidence
from stylebreak.pipeline.formatting import FormattingChange, find_formatting_changes
from stylebreak.pipeline.limitations import Limitation, count_words, list_limitations
from stylebreak.pipeline.partition import partition_document
from stylebreak.pipeline.similarity import find_atypical_parts
from stylebreak.pipeline.sources import build_source_error
from stylebreak.segmentation.segments import Segment

_ATYPICAL_PASSAGE_COUNT = 3


@dataclass(frozen=True)
class Passage:
    """Consecutive segments by one author."""

    author: str
    """A, B, C and so on, in order of appearance."""
    segments: range
    start: int
    end: int
    """Character offsets into the result's text."""

    @property
    def first_segment(self) -> int:
        return self.segments[0]

    @property
    def last_segment(self) -> int:
        return self.segments[-1]


@dataclass(frozen=True)
class AtypicalPassage(Passage):
    """A paragraph or more that is unlike the rest of its document. It need not be marked."""

    score: float
    """An uncalibrated logit that its author differs from that of the rest."""


@dataclass(frozen=True)
class Analysis:
    """The model's output for one document, and the decisions that follow from it."""

    text: str = field(repr=False)
    segments: list[Segment] = field(repr=False)
    probabilities: list[float]
    """Of a change after each segment but the last."""
    threshold: float
    model: str
    scores: dict[str, Scores] = field(repr=False)
    """The model's scores on its validation data, at its own threshold."""
    evidence: AuthorEvidence | None = field(repr=False, compare=False)
    """None if the model compares only adjacent segments."""
    authors: int | None = None
    min_passage: int = 1
    is_default: bool = field(default=True, repr=False)
    """Whether the decision uses the settings that `scores` were measured with."""
    document_probability: float | None = None
    """Of more than one author, if the model estimates it."""
    validation_data: str | None = field(default=None, repr=False)
    """The name of the data that `scores` were measured on."""
    document: Document = field(default=Document("", ""), repr=False, compare=False)
    """The source's name, excluded blocks, headings and locations."""
    level: str | None = None
    """The benchmark level that the model was told."""
    is_unfamiliar: bool = field(default=False, repr=False)
    """Whether the text is unlike the model's training data."""

    def decide(
        self, threshold: float | None = None, *, authors: int | None = None, min_passage: int = 1
    ) -> Self:
        """Return the result under other settings, without running the model again.

        Args:
            threshold: The lowest probability of a change. By default, the current one.
            authors: The number of authors, if it is known.
            min_passage: The fewest segments in a passage.

        Returns:
            A copy with the new settings.

        Raises:
            StylebreakError: An argument is out of range, or the document is too short for them.
        """
        if threshold is not None and not 0 <= threshold <= 1:
            raise StylebreakError(f"threshold must be between 0 and 1, not {threshold}")
        for name, value in (("authors", authors), ("min_passage", min_passage)):
            if value is not None and value < 1:
                raise StylebreakError(f"{name} must be 1 or more, not {value}")
        if authors and authors > 1 and authors * min_passage > len(self.segments):
            raise build_source_error(
                self.document.name,
                f"{len(self.segments)} segments are too few for authors={authors} "
                f"with min_passage={min_passage}",
            )
        return replace(
            self,
            threshold=self.threshold if threshold is None else threshold,
            authors=authors,
            min_passage=min_passage,
            is_default=self.is_default and (threshold, authors, min_passage) == (None, None, 1),
        )

    @cached_property
    def passages(self) -> list[Passage]:
        """The document's partition, in order."""
        probabilities = np.array(self.probabilities)
        edges = partition_document(
            probabilities, self.threshold, self.min_passage, self.authors, self.evidence
        )
        labels = cluster_passages(edges, self.evidence, self.authors)
        passages = []
        for label, group in groupby(zip(labels, pairwise(edges), strict=True), itemgetter(0)):
            spans = [span for _, span in group]
            first, stop = spans[0][0], spans[-1][1]
            offsets = self.segments[first].start, self.segments[stop - 1].end
            passages.append(Passage(_format_author(label), range(first, stop), *offsets))
        return passages

    @cached_property
    def changes(self) -> list[int]:
        """As in PAN's solutions: for each boundary, 1 if the author changes there."""
        starts = {passage.segments.start for passage in self.passages}
        return [int(index in starts) for index in range(1, len(self.segments))]

    @cached_property
    def estimated_author_count(self) -> int | None:
        """The number that the evidence supports, whatever `authors` is. None without evidence."""
        if self.evidence is None:
            return None
        estimate = replace(self, authors=None) if self.authors else self
        return len({passage.author for passage in estimate.passages})

    @cached_property
    def segment_authors(self) -> list[str]:
        """The author of each segment."""
        return [passage.author for passage in self.passages for _ in passage.segments]

    @cached_property
    def atypical_passages(self) -> list[AtypicalPassage]:
        """Up to three passages, the least typical first. Empty without evidence."""
        if not self.evidence:
            return []
        return [
            AtypicalPassage(
                self.segment_authors[span[0]],
                span,
                self.segments[span[0]].start,
                self.segments[span[-1]].end,
                score,
            )
            for span, score in find_atypical_parts(self.evidence, _ATYPICAL_PASSAGE_COUNT)
        ]

    @cached_property
    def formatting_changes(self) -> list[FormattingChange]:
        """The shifts of typography, which are separate from `changes`."""
        return find_formatting_changes([segment.text for segment in self.segments])

    @cached_property
    def word_count(self) -> int:
        return count_words(self.text)

    @property
    def limitations(self) -> list[Limitation]:
        """Why the text may allow no conclusion."""
        return list_limitations(self.word_count, self.is_unfamiliar)

    @property
    def ranking_score(self) -> float:
        """`document_probability`, or without it the highest probability of a change."""
        if self.document_probability is None:
            return max(self.probabilities)
        return self.document_probability

    def get_location(self, segment_index: int) -> Location:
        """Return where a segment starts in the source file."""
        return self.document.get_location(self.segments[segment_index].start)

    def to_dict(self) -> dict[str, Any]:
        """Return what `stylebreak analyze --json` prints."""
        locations = [format_location(self.get_location(i)) for i in range(len(self.segments))]

        def describe_passage(passage: Passage) -> dict[str, Any]:
            return {
                "author": passage.author,
                "start": passage.start,
                "end": passage.end,
                "first_segment": passage.first_segment,
                "last_segment": passage.last_segment,
                "location": locations[passage.first_segment],
            }

        return {
            "model": self.model,
            "level": self.level,
            "threshold": self.threshold,
            "document_probability": self.document_probability,
            "estimated_author_count": self.estimated_author_count,
            "limitations": self.limitations,
            "text": self.text,
            "segments": [
                {"start": segment.start, "end": segment.end, "location": location}
                for segment, location in zip(self.segments, locations, strict=True)
            ],
            "probabilities": self.probabilities,
            "changes": self.changes,
            "change_locations": [locations[p.first_segment] for p in self.passages[1:]],
            "passages": [describe_passage(passage) for passage in self.passages],
            "atypical_passages": [
                describe_passage(passage) | {"score": passage.score}
                for passage in self.atypical_passages
            ],
            "formatting_changes": [
                asdict(change) | {"location": locations[change.segment]}
                for change in self.formatting_changes
            ],
            "headings": [asdict(heading) for heading in self.document.headings],
            "excluded": [
                {
                    "text": block.text,
                    "reason": block.reason,
                    "offset": block.offset,
                    "location": format_location(block.location),
                }
                for block in self.document.excluded
            ],
        }

    def to_records(self) -> list[dict[str, Any]]:
        """Return a flat row for each segment, as `pandas.DataFrame` takes them.

        `probability` and `change` are those of the boundary before the segment, so the first row
        has None and 0.
        """
        probabilities, changes = [None, *self.probabilities], [0, *self.changes]
        return [
            {
                "segment": index,
                "author": self.segment_authors[index],
                "probability": probabilities[index],
                "change": changes[index],
                "start": segment.start,
                "end": segment.end,
                "location": str(self.get_location(index)),
                "text": segment.text,
            }
            for index, segment in enumerate(self.segments)
        ]


def format_location(location: Location) -> dict[str, Any]:
    """Return the fields of `location` that are set, as the JSON has them."""
    values = ((name, getattr(location, name)) for name in Location.__dataclass_fields__)
    return {name: value for name, value in values if value is not None}


def _format_author(number: int) -> str:
    """Return A to Z for 0 to 25, then AA."""
    return (_format_author(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)
