"""Matching a directory of solutions with a directory of ground truth."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from stylebreak.datasets.labelled import Labels, read_labels
from stylebreak.datasets.pan import (
    SOLUTION_PATTERN,
    UNFINISHED_RECORD,
    ProblemDirectory,
    find_problem_directories,
    get_solution_name,
    get_truth_path,
)
from stylebreak.errors import StylebreakError, collect_results
from stylebreak.metrics.leaks import measure_leakage
from stylebreak.segmentation.segments import read_segments


class Answer(NamedTuple):
    """One document's truth and solution."""

    problem_name: str
    truth: Labels
    solution: Labels

    @property
    def changes(self) -> tuple[list, list]:
        """The true and the predicted label of each boundary."""
        return self.truth.changes, self.solution.changes


def name_directories(truth: Path, split: str | None) -> dict[str, ProblemDirectory]:
    """Find the labelled directories, and give each the name of its row in a table.

    Args:
        truth: The root of the ground truth.
        split: Keep only this split.

    Returns:
        The directories by name, which is usually the level.

    Raises:
        StylebreakError: If there is none.
    """
    directories = find_problem_directories(truth, split, by_truth=True)
    names = [directory.solutions.as_posix() for directory in directories]
    if len(set(names)) < len(names):
        names = [directory.path.relative_to(truth).as_posix() for directory in directories]
    return {
        (directory.level or "all") if name == "." else name: directory
        for name, directory in zip(names, directories, strict=True)
    }


def read_answers(
    directories: Mapping[str, ProblemDirectory], truth: Path, solutions: Path
) -> dict[str, list[Answer]]:
    """Read every truth file and its solution.

    Args:
        directories: From `name_directories`.
        truth: The root that they were found in.
        solutions: The output directory of `predict`, or of another system.

    Returns:
        The answers of each directory, by name.

    Raises:
        StylebreakError: If the run that wrote the solutions is unfinished, or naming each solution
            that is missing or invalid.
    """
    if not solutions.is_dir():
        raise StylebreakError(f"{solutions}: no such directory")
    arguments = []
    for directory in directories.values():
        solution_directory = _find_solution_directory(directory, truth, solutions)
        arguments += [(problem, solution_directory) for problem in directory.problems]
    answers = iter(collect_results(_read_answer, arguments))
    return {
        name: [next(answers) for _ in directory.names] for name, directory in directories.items()
    }


def find_leaks(directories: Mapping[str, ProblemDirectory], train: Path) -> dict[str, float]:
    """Measure how much of the scored text occurs in the training data.

    Args:
        directories: The scored problems, from `name_directories`.
        train: The root of the training data. Its train splits are read, at every level.

    Returns:
        The fraction of segments that occur verbatim, by name.

    Raises:
        StylebreakError: If `train` has no train split.
    """

    def read_documents(directory: ProblemDirectory) -> Iterator[list[str]]:
        return map(read_segments, directory.problems)

    splits = [directory for directory in find_problem_directories(train) if directory.is_train]
    if not splits:
        raise StylebreakError(f"{train}: holds no train split")
    seen = {
        segment
        for directory in splits
        for segments in read_documents(directory)
        for segment in segments
    }
    return {
        name: measure_leakage(read_documents(directory), seen)
        for name, directory in directories.items()
    }


def _find_solution_directory(directory: ProblemDirectory, truth: Path, solutions: Path) -> Path:
    """`predict` drops the name of a split, unless it solves several whose solutions collide."""
    candidates = {solutions / directory.solutions, solutions / directory.path.relative_to(truth)}
    for path in sorted(candidates):
        if (path / UNFINISHED_RECORD).exists():
            raise StylebreakError(
                f"{path}: the run that writes these solutions is unfinished: it was interrupted or "
                "is still running, so some may be an earlier run's; repeat it with --resume"
            )
    filled = sorted(path for path in candidates if any(path.glob(SOLUTION_PATTERN)))
    if len(filled) > 1:
        raise StylebreakError(
            f"both {filled[0]} and {filled[1]} hold solutions, from two runs; remove the stale ones"
        )
    return filled[0] if filled else solutions / directory.solutions


def _read_answer(problem: Path, solution_directory: Path) -> Answer:
    path = solution_directory / get_solution_name(problem.name)
    truth, solution = read_labels(get_truth_path(problem)), read_labels(path)
    if len(truth.changes) != len(solution.changes):
        raise StylebreakError(
            f"{path}: {len(solution.changes)} labels for {len(truth.changes)} boundaries"
        )
    true_authors, authors = truth.segment_authors, solution.segment_authors
    if true_authors is not None and authors is not None and len(true_authors) != len(authors):
        raise StylebreakError(
            f"{path}: {len(authors)} paragraph-authors for {len(true_authors)} segments"
        )
    return Answer(problem.name, truth, solution)
