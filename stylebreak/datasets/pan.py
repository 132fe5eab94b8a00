"""PAN's directory layouts: where the problems are, and where their solutions go."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from stylebreak.config.base import LEVELS
from stylebreak.errors import StylebreakError

SPLITS = {"train": "train", "validation": "validation", "valid": "validation", "test": "test"}
SOLUTION_PATTERN = "solution-problem-*.json"
UNFINISHED_RECORD = ".unfinished"
"""The file that is beside the solutions until the run that writes them has ended."""
_TRUTH_NAME = re.compile(r"truth-(problem-.*)\.json")


@dataclass(frozen=True)
class ProblemDirectory:
    """The problems in one directory.

    Attributes:
        path: The directory.
        names: The file names of the problems, in numeric order.
        solutions: The directory of their solutions, relative to the output directory.
        split: train, validation or test, if the path names one.
        level: easy, medium or hard, if the path names one.
        dataset: The name of the directory, or of its parent if it is a split, in lower case.
    """

    path: Path
    names: tuple[str, ...]
    solutions: Path
    split: str | None
    level: str | None
    dataset: str

    @property
    def genre(self) -> str | None:
        """What distinguishes the directory from its siblings, if not a level or a split."""
        return self.solutions.as_posix() if self.solutions.parts and not self.level else None

    @property
    def edition(self) -> int | None:
        """The PAN edition that introduced the name of the dataset, if that is 2020 or 2022."""
        if self.dataset in ("dataset-narrow", "dataset-wide"):
            return 2020
        return 2022 if self.dataset in ("dataset1", "dataset2", "dataset3") else None

    @property
    def is_train(self) -> bool:
        """Problems outside any split directory count as train."""
        return self.split in ("train", None)

    @property
    def problems(self) -> Iterator[Path]:
        return (self.path / name for name in self.names)


def get_solution_name(problem_name: str) -> str:
    return f"solution-{problem_name.removesuffix('.txt')}.json"


def get_truth_path(problem: Path) -> Path:
    return problem.with_name(f"truth-{problem.stem}.json")


def find_problem_directories(
    root: Path, split: str | None = None, by_truth: bool = False
) -> list[ProblemDirectory]:
    """Find every directory of problems at any depth.

    Args:
        root: The directory to search. Levels and splits are read from its own name and the names
            below it. Its parent's name counts only if `root` is a split, as in hard/validation.
        split: Keep only the directories of this split, or below a directory of this name.
        by_truth: Count a problem even if only its truth file exists.

    Returns:
        The directories in order of name, with levels from easy to hard.

    Raises:
        StylebreakError: If `root` is not a directory, or no problem is found.
    """
    if not root.is_dir():
        raise StylebreakError(f"{root}: no such directory")
    names_by_path = dict(_walk_problems(root, by_truth))
    if not names_by_path:
        raise StylebreakError(f"{root}: holds no problem-*.txt")
    if split is not None:
        expected_split = SPLITS.get(split.lower(), split.lower())
        names_by_path = {
            path: names
            for path, names in names_by_path.items()
            if expected_split in (_find_split(root, path), *map(str.lower, path.parts))
        }
        if not names_by_path:
            raise StylebreakError(f"{root}: holds no problem-*.txt in a directory named {split}")
    solution_paths = _map_solution_paths(names_by_path)
    directories = []
    for path in sorted(names_by_path, key=_get_sort_key):
        components = _list_components(root, path)
        directories.append(
            ProblemDirectory(
                root / path,
                names_by_path[path],
                solution_paths[path],
                _find_split(root, path),
                level=next((name for name in components if name in LEVELS), None),
                dataset=next((name for name in components if name not in SPLITS), ""),
            )
        )
    return directories


def contains_problems(root: Path) -> bool:
    return root.is_dir() and any(_walk_problems(root, by_truth=False))


def _map_solution_paths(names_by_path: dict[Path, tuple[str, ...]]) -> dict[Path, Path]:
    """Drop the splits from each path, as PAN's evaluators expect, unless solutions collide."""
    short_paths = {
        path: Path(*(part for part in path.parts if part.lower() not in SPLITS))
        for path in names_by_path
    }
    used_names: dict[Path, set[str]] = {}
    collisions = set()
    for path, short_path in short_paths.items():
        if not used_names.setdefault(short_path, set()).isdisjoint(names_by_path[path]):
            collisions.add(short_path)
        used_names[short_path].update(names_by_path[path])
    return {path: path if short in collisions else short for path, short in short_paths.items()}


def _get_sort_key(path: Path) -> list[tuple[int, str]]:
    return [
        (LEVELS.index(part.lower()) if part.lower() in LEVELS else len(LEVELS), part)
        for part in path.parts
    ]


def _list_components(root: Path, path: Path) -> list[str]:
    """List the directory names that describe `root / path`, in lower case and innermost first."""
    root = Path(os.path.abspath(root))
    parent = [root.parent.name] if root.name.lower() in SPLITS else []
    return [name.lower() for name in (*reversed(path.parts), root.name, *parent)]


def _find_split(root: Path, path: Path) -> str | None:
    return next((SPLITS[name] for name in _list_components(root, path) if name in SPLITS), None)


def _walk_problems(root: Path, by_truth: bool) -> Iterator[tuple[Path, tuple[str, ...]]]:
    def raise_error(error: OSError) -> None:
        raise error

    for name, children, files in os.walk(root, onerror=raise_error, followlinks=True):
        directory = Path(name)
        ancestors = {path.resolve() for path in (directory, *directory.parents)}
        children[:] = [  # a link to an ancestor would be a cycle
            child for child in children if (directory / child).resolve() not in ancestors
        ]
        names = {file for file in files if file.startswith("problem-") and file.endswith(".txt")}
        if by_truth:
            names |= {f"{match[1]}.txt" for file in files if (match := _TRUTH_NAME.fullmatch(file))}
        if names:
            yield directory.relative_to(root), tuple(sorted(sorted(names), key=len))
