"""How the time and memory of the commands grow with their input.

    python benchmarks/scale.py AUTHORS/blogs.jsonl

Run it on an idle machine. The time of an input of two lines is taken off as start-up.
The files take 1.3 GB in `--scratch`, which should be a file system in memory: on a disk,
the system may keep the small input in its cache and drop the large one.
"""

import json
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import cyclopts
from speed import PREDICT, run_command

from stylebreak.datasets.authors import read_authored_texts
from stylebreak.report.tables import format_table


def write_problems(directory: Path, sentences: list[str], documents: int, lines: int) -> None:
    source = cycle(sentences)
    truth = json.dumps({"changes": [index % 2 for index in range(lines - 1)]})
    directory.mkdir()
    for number in range(documents):
        (directory / f"problem-{number}.txt").write_text("\n".join(islice(source, lines)), "utf-8")
        (directory / f"truth-problem-{number}.json").write_text(truth)


def build_command(command: str, problems: Path, model: str) -> list[str]:
    solutions = f"{problems}-solved"
    if command == "predict":
        return [*PREDICT, "-i", str(problems), "-o", solutions, "--model", model]
    return [sys.executable, "-m", "stylebreak", command, str(problems), solutions]


def measure_scaling(commands: list[list[str]], rounds: int) -> list[str]:
    """The minimal, the small and the large input take turns, since a machine's speed drifts."""
    results = []
    for _ in range(rounds):
        (start, _), (small, _), (large, memory) = map(run_command, commands)
        results.append((small - start, large - start, (large - start) / (small - start), memory))
    smalls, larges, ratios, memories = zip(*results, strict=True)
    medians = [f"{median(values):.1f}" for values in (smalls, larges, ratios)]
    return [*medians, f"{min(ratios):.1f} to {max(ratios):.1f}", f"{max(memories):.0f}"]


def main(
    texts: Path,
    *,
    long_model: str = "pan25",
    many_model: str = "general",
    rounds: int = 5,
    scratch: Path = Path("/dev/shm"),
) -> None:
    sentences = [
        sentence for text in read_authored_texts(texts)[:600] for sentence in text.sentences
    ]
    rows = [["input", "command", "seconds", "ten times the input", "ratio", "range", "peak MB"]]
    scored = ["predict", "evaluate", "compare"]
    for name, model, commands, sizes in (
        ("1,500 lines", long_model, ["predict"], [(1, 2), (1, 1_500), (1, 15_000)]),
        ("10,000 documents", many_model, scored, [(1, 2), (10_000, 2), (100_000, 2)]),
    ):
        with tempfile.TemporaryDirectory(dir=scratch) as work:
            directories = [Path(work, name) for name in ("minimal", "small", "large")]
            for directory, size in zip(directories, sizes, strict=True):
                write_problems(directory, sentences, *size)
            for command in commands:
                runs = [build_command(command, directory, model) for directory in directories]
                rows.append([name, command, *measure_scaling(runs, rounds)])
    print(format_table(rows))


if __name__ == "__main__":
    cyclopts.run(main)
