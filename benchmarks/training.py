"""Tokens a second in one epoch of training, on a few documents and on ten times as many.

    python benchmarks/training.py DATA/pan25/medium/train

Run it on an idle machine. Every recipe's text is counted by the tokenizer of the model pan25.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import cyclopts
from speed import run_command
from tokenizers import Tokenizer

from stylebreak.datasets.pan import find_problem_directories, get_truth_path
from stylebreak.persistence.catalog import find_model
from stylebreak.persistence.directory import TOKENIZER, read_manifest
from stylebreak.report.tables import format_table
from stylebreak.segmentation.segments import read_segments

RECIPES = ("transformer", "vectors", "ngrams")
TRAIN = [sys.executable, "-m", "stylebreak", "train", "--epochs", "1", "--device", "cpu"]


def main(data: Path, *, documents: int = 300) -> None:
    tokenizer = Tokenizer.from_file(str(find_model("pan25") / TOKENIZER))
    problems = [
        problem for directory in find_problem_directories(data) for problem in directory.problems
    ]
    rows = [["recipe", "documents", "tokens", "a second in the loop", "command, s", "peak MB"]]
    for subset in (problems[:documents], problems[: 10 * documents]):
        segments = [segment for problem in subset for segment in read_segments(problem)]
        tokens = sum(len(tokenizer.encode(segment)) for segment in segments)
        with tempfile.TemporaryDirectory() as work_directory:
            (directory := Path(work_directory, "train")).mkdir()
            for path in (*subset, *map(get_truth_path, subset)):
                shutil.copy(path, directory)
            for recipe in RECIPES:
                output_directory = Path(work_directory, recipe)
                options = ["-i", str(directory), "-o", str(output_directory), "--recipe", recipe]
                seconds, memory = run_command(TRAIN + options)
                provenance = read_manifest(output_directory).provenance
                rate = tokens * provenance.documents / len(subset) / (60 * provenance.minutes)
                figures = len(subset), tokens, rate, seconds, memory
                rows.append([recipe, *(f"{figure:,.0f}" for figure in figures)])
    print(format_table(rows))


if __name__ == "__main__":
    cyclopts.run(main)
