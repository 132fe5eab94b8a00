"""Documents with their ground truth."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from stylebreak.datasets.pan import ProblemDirectory, get_truth_path
from stylebreak.errors import StylebreakError, collect_results, describe_error
from stylebreak.io.text import read_text
from stylebreak.segmentation.segments import read_segments


class Labels(BaseModel):
    """A truth file or a solution file."""

    changes: list[Literal[0, 1]]
    authors: int | None = None
    multi_author: Literal[0, 1] | None = Field(None, alias="multi-author")
    segment_authors: list[int] | None = Field(None, alias="paragraph-authors")


@dataclass(frozen=True, slots=True)
class LabelledDocument:
    segments: list[str]
    changes: list[int]
    level: str | None = None
    author_count: int | None = None
    authors: list[int] | None = None
    """The author of each segment, where the truth gives it."""
    genre: str | None = None


def read_labels(path: Path) -> Labels:
    """Read a truth file or a solution file.

    Raises:
        StylebreakError: If it is unreadable or invalid. The message names the field.
    """
    try:
        return Labels.model_validate_json(read_text(path))
    except ValidationError as error:
        raise StylebreakError(f"{path}: {describe_error(error)}") from error


def read_labelled(directories: Iterable[ProblemDirectory]) -> list[LabelledDocument]:
    """Read every problem with its truth.

    Args:
        directories: From `find_problem_directories`.

    Returns:
        The documents, in order.

    Raises:
        StylebreakError: Naming each file that is unreadable or disagrees with its truth.
    """
    return collect_results(
        _read_document,
        ((problem, directory) for directory in directories for problem in directory.problems),
    )


def _read_document(problem: Path, directory: ProblemDirectory) -> LabelledDocument:
    segments = read_segments(problem)
    truth = read_labels(get_truth_path(problem))
    boundary_count = max(len(segments) - 1, 0)
    if len(truth.changes) != boundary_count:
        raise StylebreakError(
            f"{problem}: {boundary_count} boundaries but {len(truth.changes)} labels"
        )
    authors = truth.segment_authors
    if authors is not None and len(authors) != len(segments):
        raise StylebreakError(f"{problem}: {len(segments)} segments but {len(authors)} authors")
    return LabelledDocument(
        segments, list(truth.changes), directory.level, truth.authors, authors, directory.genre
    )
