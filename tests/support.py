"""Tiny data that a tiny model can learn, and functions that run the commands."""

import json
import os
import random
import subprocess
import sys
import time
from itertools import accumulate, pairwise
from pathlib import Path

ROOT = Path(__file__).parents[1]
VOCABULARIES = [
    ["river", "stone", "water", "bridge", "boat", "fish", "bank", "mud"],
    ["market", "price", "trade", "stock", "money", "loan", "debt", "coin"],
    ["garden", "flower", "seed", "root", "leaf", "tree", "grass", "soil"],
]
ENDINGS = [".", "!", "?"]
TINY = [
    *("head.width=16", "head.grid_width=8", "head.grid_layers=1", "head.layers=2"),
    *("head.window_size=16", "head.embedding_dropout=0.1"),
    *("training.batch=8", "training.head_rate=0.01"),
    *("training.dev_fraction=0.2", "training.checks=2"),
]
"""Settings that reduce a recipe with a grid head to a size that trains in seconds."""
TINY_TRANSFORMER = ["encoder.window=48", "encoder.overlap=12", "encoder.tuned_layers=1"]


def generate_sentence(author, rng):
    words = rng.choices(VOCABULARIES[author], k=rng.randint(4, 8))
    return " ".join(words).capitalize() + ENDINGS[author]


def generate_paragraph(author, rng):
    """Return a paragraph in a vocabulary that is generated from the integer `author`."""
    author_rng = random.Random(author)
    words = ["".join(author_rng.choices("abcdefghijklmnopqrstuvwxyz", k=5)) for _ in range(6)]
    return " ".join(rng.choices(words, k=12)).capitalize() + ENDINGS[author % 3]


def generate_document(authors, rng):
    """Return the segments and the changes, given the author (0 to 2) of each segment."""
    segments = [generate_sentence(author, rng) for author in authors]
    return segments, [int(first != second) for first, second in pairwise(authors)]


def write_problems(directory, count, seed=0):
    directory.mkdir(parents=True)
    rng = random.Random(seed)
    for number in range(1, count + 1):
        runs = [total % 3 for total in accumulate(rng.choices([1, 2], k=rng.randint(2, 4)))]
        authors = [author for author in runs for _ in range(rng.randint(1, 4))]
        segments, changes = generate_document(authors, rng)
        (directory / f"problem-{number}.txt").write_text("\n".join(segments))
        truth = {"authors": len(set(runs)), "changes": changes}
        (directory / f"truth-problem-{number}.json").write_text(json.dumps(truth))


def build_set_options(*assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def read_solutions(directory):
    """Return the changes of each solution file, by its relative path."""
    return {
        path.relative_to(directory).as_posix(): json.loads(path.read_text())["changes"]
        for path in directory.rglob("solution-*.json")
    }


def read_manifest_fields(model_directory):
    return json.loads((model_directory / "model.json").read_text("utf-8"))


def start_python(*arguments, env=(), **options):
    """Start Python in a subprocess. `env` adds to the environment."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, cwd=ROOT, env=os.environ | dict(env), **pipes, **options)


def wait_for_exit(process, timeout=240):
    try:
        out, err = process.communicate(timeout=timeout)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def run_python(*arguments, **options):
    return wait_for_exit(start_python(*arguments, **options))


def wait_for(condition, process):
    """Return the first true result of `condition`. Fail if `process` exits before that."""
    while not (result := condition()):
        assert process.poll() is None, process.communicate()
        time.sleep(0.005)
    return result
