"""The analyses of a batch of documents."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from stylebreak.pipeline.result import Analysis

ResultT = TypeVar("ResultT", bound=Analysis, covariant=True)
COLUMNS = (
    "rank",
    "file",
    "document_probability",
    "max_change_probability",
    "change_count",
    "estimated_author_count",
    "formatting_change_count",
    "word_count",
    "excluded_block_count",
    "limitations",
    "error",
)
"""The keys of `Batch.to_records`."""


class Failure(NamedTuple):
    """A file that could not be analyzed."""

    name: str
    cause: str


@dataclass(frozen=True)
class Batch(Generic[ResultT]):
    """The outcome for every file of a batch.

    Attributes:
        results: In input order. `result.document.name` is the file's name.
        failures: The documents that could not be analyzed.
        skipped: The files in the directories that are of no document format.
    """

    results: list[ResultT]
    failures: list[Failure]
    skipped: list[Path]

    @property
    def ranked(self) -> list[ResultT]:
        """The results by descending `ranking_score`."""
        return sorted(self.results, key=lambda result: -result.ranking_score)

    def to_records(self) -> list[dict[str, Any]]:
        """Return a flat row for each document: the ranked results, then the failures."""
        rows = [
            (
                rank,
                result.document.name,
                result.document_probability,
                max(result.probabilities),
                sum(result.changes),
                result.estimated_author_count,
                len(result.formatting_changes),
                result.word_count,
                len(result.document.excluded),
                " ".join(result.limitations),
                None,
            )
            for rank, result in enumerate(self.ranked, 1)
        ]
        return [dict(zip(COLUMNS, row, strict=True)) for row in rows] + [
            dict.fromkeys(COLUMNS) | {"file": name, "error": cause} for name, cause in self.failures
        ]
