"""Usage: show_solutions.py PROBLEMS SOLUTIONS. Prints each problem with its changes and truth."""

import sys
import textwrap
from pathlib import Path

from stylebreak.datasets.labelled import read_labels
from stylebreak.datasets.pan import find_problem_directories, get_solution_name, get_truth_path
from stylebreak.segmentation.segments import read_segments

_MARKERS = {
    (1, 1): "=== change found (correct) ===",
    (1, 0): "=== change found (false positive) ===",
    (0, 1): "--- change missed ---",
}


def main(problems: Path, solutions: Path) -> None:
    for directory in find_problem_directories(problems):
        for problem in directory.problems:
            changes = read_labels(
                solutions / directory.solutions / get_solution_name(problem.name)
            ).changes
            truth = read_labels(get_truth_path(problem)).changes
            print(f"\n{problem}: {changes}")
            for segment, *labels in zip(
                read_segments(problem), [*changes, 0], [*truth, 0], strict=True
            ):
                print(textwrap.fill(segment, 100, initial_indent="  ", subsequent_indent="    "))
                if marker := _MARKERS.get((labels[0], labels[1])):
                    print(marker)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
