"""Train the papers' methods, and write docs/papers.md with its plot.

    python benchmarks/papers.py DATA WORK

DATA holds arascd, arascd-disjoint, pan24 and pan25. Models and results stay in WORK, so an
interrupted run resumes. Run it on an idle machine. The page's text is in papers.md.in.
"""

import json
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from string import Template
from typing import Any

import cyclopts
import numpy as np

from stylebreak.batch.systems import gather
from stylebreak.config.base import LEVELS
from stylebreak.io.output import write_atomically
from stylebreak.metrics.scores import score_counts
from stylebreak.metrics.significance import Row, Run, compare_systems
from stylebreak.pipeline.model import Model
from stylebreak.report.comparison import row_cells, text_table
from stylebreak.report.plots import speed_plot
from stylebreak.training.recipes import override_recipe, read_recipe
from stylebreak.training.run import train_model

logger = logging.getLogger("stylebreak.benchmarks")
HERE = Path(__file__).parent
DOCS = HERE.parent / "docs"
Changes = Mapping[str, Any]

ARABIC: Changes = {
    "encoder.name": "google-bert/bert-base-multilingual-cased",
    "training.quantize": True,
    "training.batch": 32,
    "training.epochs": 20,
}
BASIC: Changes = {"head.previous_edges": False, "head.initial_nodes": False}
TABLE_7: dict[str, tuple[str, Changes, str]] = {
    "Basic GCN": ("gcnn", {**BASIC, "training.warmup": 0}, ".6958"),
    "Basic EdgeConv": ("ecnn", {**BASIC, "training.warmup": 0}, ".8356"),
    "With warm-up": ("ecnn", BASIC, ".9081"),
    "With previous edges": ("ecnn", {"head.initial_nodes": False}, ".9168"),
    "With initial nodes (ecnn)": ("ecnn", {}, ".9214"),
    "With attention": ("ecnn", {"head.attention": True}, ".9247"),
    "With GCN layers (gcnn)": ("gcnn", {}, ".8352"),
}
TABLE_7_EPOCHS, SEEDS = 4, (42, 43, 44)
TABLE_8 = {
    "always-0": (".3632 / .285 / .500", ".3678 / .291 / .500", ".3640 / .286 / .500"),
    "always-1": (".3005 / .215 / .500", ".2948 / .209 / .500", ".2996 / .214 / .500"),
}

BUDGET: Changes = {"training.quantize": True, "training.minutes": 2}
PAN24_ENCODER = "sentence-transformers/paraphrase-MiniLM-L3-v2"
PAN25_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FROZEN: Changes = {"training.batch": 32, "training.epochs": 20}
STAR: Changes = {**FROZEN, "training.head_rate": 1e-4}
TUNED: Changes = {"training.encoder_rate": 1e-4, "training.warmup": 0.06}
PAN24: dict[str, tuple[Changes, str]] = {
    "pan24": ({}, ""),
    "transformer": ({}, ""),
    "ecnn": (FROZEN, ""),
    "gcnn": (FROZEN, ""),
    "star-gcn": (STAR, ""),
    "bert-mlp": (FROZEN, ""),
    "pair": ({**TUNED, "training.head_rate": 1e-3}, ".787, validation"),
    "cosent": (TUNED, ".807, test"),
    "virtual-softmax": (TUNED, ".770, split unclear"),
}


@dataclass
class Benchmark:
    data: Path
    work: Path

    def train_and_score(
        self,
        name: str,
        directory: str,
        split: str,
        recipe: str,
        changes: Changes,
        is_timed: bool = False,
    ) -> Run:
        model = self.work / "models" / name
        if not model.exists() and not self._get_result_path(name).exists():
            logger.info("Training %s.", name)
            settings = override_recipe(read_recipe(recipe), changes)
            train_model(self.data / directory, model, settings, cache=self.work / "cache")
        return self.score_model(name, str(model), directory, split, is_timed)

    def score_model(self, name: str, model: str, directory: str, split: str, is_timed: bool) -> Run:
        """Return the results of `model`. A timed run uses no embedding cache."""
        path = self._get_result_path(name)
        if not path.exists():
            load_model = partial(
                Model, device="cpu", cache=None if is_timed else self.work / "cache"
            )
            run = gather(model, self.data / directory, split, load_model)
            write_atomically(path, json.dumps(asdict(run), default=np.ndarray.tolist).encode())
        stored = json.loads(path.read_text())
        return Run(
            {level.lower(): np.array(counts) for level, counts in stored["counts"].items()},
            stored["minutes"],
            stored["speeds"] if is_timed else {},
        )

    def _get_result_path(self, name: str) -> Path:
        return self.work / "results" / f"{name}.json"


def format_results(rows: Sequence[Row], published: Sequence[str], drop: Sequence[str] = ()) -> str:
    cells = [
        {key: cell for key, cell in row_cells(row).items() if key not in ("Runs", *drop)}
        | {"Paper": paper}
        for row, paper in zip(rows, published, strict=True)
    ]
    return text_table(cells)


def run_baselines(benchmark: Benchmark) -> str:
    rows = []
    for recipe, published in TABLE_8.items():
        run = benchmark.train_and_score(f"arascd-{recipe}", "arascd", "test", recipe, {})
        for level, paper in zip(LEVELS, published, strict=True):
            scores = score_counts(run.counts[level])
            ours = f"{scores.f1:.4f} / {scores.precision:.3f} / {scores.recall:.3f}".replace(
                "0.", "."
            )
            rows.append({"Recipe": recipe, "Level": level, "Ours": ours, "Paper": paper})
    return text_table(rows)


def run_arascd(benchmark: Benchmark) -> str:
    jobs = [(f"arascd/{level.title()}", "test", "documents") for level in LEVELS]
    rows = []
    for directory, split, hold_out in [*jobs, ("arascd-disjoint/medium", "validation", "segments")]:
        name, changes = directory.replace("/", "-").lower(), {"training.hold_out": hold_out}
        run = benchmark.train_and_score(name, directory, split, "ecnn", {**ARABIC, **changes})
        rows += compare_systems({f"ecnn on {directory.split('/')[0]} {split}": [run]}, {})
    return format_results(rows, [".9516", ".8354", ".4935", ""], ["Training, min"])


def run_table_7(benchmark: Benchmark) -> str:
    def run_variant(index: int, recipe: str, changes: Changes, seed: int) -> Run:
        changes = {**ARABIC, **changes, "training.epochs": TABLE_7_EPOCHS, "training.seed": seed}
        return benchmark.train_and_score(
            f"table7-{index}-{seed}", "arascd/Medium", "test", recipe, changes
        )

    systems = {
        name: [run_variant(index, recipe, changes, seed) for seed in SEEDS]
        for index, (name, (recipe, changes, _)) in enumerate(TABLE_7.items())
    }
    names = list(systems)
    against = dict(zip(names[1:], names, strict=False)) | {names[-1]: names[-3]}
    published = [paper for _, _, paper in TABLE_7.values()]
    return format_results(compare_systems(systems, against), published, ["Level", "Training, min"])


def run_pan24(benchmark: Benchmark) -> str:
    directory, split = "pan24/hard", "validation"
    encoder = {"encoder.name": PAN24_ENCODER, **BUDGET}
    recipes = {name: {**encoder, **changes} for name, (changes, _) in PAN24.items()}
    recipes |= {name: {} for name in ("char-ngrams", "always-0", "always-1")}
    systems = {
        "shipped pan24": [benchmark.score_model("pan24-shipped", "pan24", directory, split, True)]
    }
    for name, changes in recipes.items():
        systems[name] = [
            benchmark.train_and_score(f"pan24-{name}", directory, split, name, changes, True)
        ]
    rows = compare_systems(systems, dict.fromkeys(systems, "shipped pan24"))
    learners = [row for row in rows if not row.system.startswith("always")]
    write_atomically(DOCS / "papers.png", speed_plot(learners, "png"))
    published = [PAN24[name][1] if name in PAN24 else "" for name in systems]
    return format_results(rows, published, ["Level"])


def run_pan25(benchmark: Benchmark) -> str:
    rows, published = [], []
    for level, paper in zip(LEVELS, (".857", ".764", ".662"), strict=True):
        systems = {
            recipe: [
                benchmark.train_and_score(
                    f"pan25-{recipe}-{level}",
                    f"pan25/{level}",
                    "validation",
                    recipe,
                    {"encoder.name": PAN25_ENCODER, **BUDGET, **changes},
                )
            ]
            for recipe, changes in (("star-gcn", STAR), ("ecnn", FROZEN))
        }
        rows += compare_systems(systems, {"ecnn": "star-gcn"})
        published += [paper, ""]
    return format_results(rows, published, ["Training, min"])


def main(data: Path, work: Path, *, only: list[str] | None = None) -> None:
    """`--only` prints the tables that it names, and leaves the page alone."""
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    logging.basicConfig(format="%(message)s")
    logging.getLogger("stylebreak").setLevel(logging.INFO)
    functions = (run_baselines, run_arascd, run_table_7, run_pan24, run_pan25)
    sections = {function.__name__.removeprefix("run_"): function for function in functions}
    tables = {name: sections[name](Benchmark(data, work)) for name in only or sections}
    if only:
        print(*tables.values(), sep="\n\n")
    else:
        page = Template((HERE / "papers.md.in").read_text("utf-8")).substitute(tables)
        write_atomically(DOCS / "papers.md", page.encode())


if __name__ == "__main__":
    cyclopts.run(main)
