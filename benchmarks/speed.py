"""Speed and memory of predict.py, against a RoBERTa-base pair classifier in the same run.

    python benchmarks/speed.py DATA --split validation

Run it on an idle machine.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import median

import cyclopts
import joblib

from stylebreak.datasets.pan import find_problem_directories
from stylebreak.segmentation.segments import read_segments

PEER = "FacebookAI/roberta-base"
PEER_BATCH, PEER_TOKENS = 32, 256
PREDICT = [sys.executable, str(Path(__file__).parents[1] / "predict.py"), "--device", "cpu"]
Pairs = list[tuple[str, str]]


def run_command(arguments: list[str]) -> tuple[float, float]:
    """Return the seconds from start to exit, and the peak memory in MB."""
    start_time = time.perf_counter()
    child = subprocess.Popen(arguments, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - start_time, usage.ru_maxrss / 1024


def load_torch_peer() -> Callable[[Pairs], object]:
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer, logging

    logging.set_verbosity_error()
    torch.set_num_threads(joblib.cpu_count())
    tokenizer = AutoTokenizer.from_pretrained(PEER)
    model = AutoModelForSequenceClassification.from_pretrained(PEER, dtype=torch.float32).eval()

    @torch.inference_mode()
    def classify(batch: Pairs) -> object:
        options = {"truncation": True, "max_length": PEER_TOKENS, "padding": True}
        return model(**tokenizer(batch, return_tensors="pt", **options))

    return classify


def load_onnx_peer() -> Callable[[Pairs], object]:
    """Return the recipe `pair`, untrained, in 8 bits on ONNX Runtime."""
    from stylebreak.config.manifest import Provenance
    from stylebreak.pipeline.model import Model
    from stylebreak.training.initialization import StartingPoint, initialize_network
    from stylebreak.training.recipes import override_recipe, read_recipe
    from stylebreak.training.serialization import serialize_network

    recipe = override_recipe(read_recipe("pair"), {"encoder.name": PEER, "training.quantize": True})
    provenance = Provenance(data="", documents=0, steps=0, minutes=0, device="")
    saved = serialize_network(*initialize_network(StartingPoint(recipe), []), provenance)
    predictor = Model(saved, "cpu").predictor
    return lambda batch: list(predictor((pair, None) for pair in batch))


def sample_batches(pairs: Pairs, count: int) -> list[Pairs]:
    """Return one batch from each of `count` strata of length, so that the sample is typical."""
    from transformers import AutoTokenizer

    tokens = AutoTokenizer.from_pretrained(PEER)(pairs, truncation=True, max_length=PEER_TOKENS)
    lengths = [len(ids) for ids in tokens.input_ids]
    ordered = [pairs[index] for index in sorted(range(len(pairs)), key=lengths.__getitem__)]
    batches = [ordered[index : index + PEER_BATCH] for index in range(0, len(ordered), PEER_BATCH)]
    rng, count = random.Random(0), min(count, len(batches))
    return [
        batches[int((stratum + rng.random()) * len(batches) / count)] for stratum in range(count)
    ]


def measure_rate(classify: Callable[[Pairs], object], batches: list[Pairs]) -> float:
    """Return the pairs per second, without start-up."""
    classify([("A first call", "is slower.")])
    start_time = time.perf_counter()
    for batch in batches:
        classify(batch)
    return sum(map(len, batches)) / (time.perf_counter() - start_time)


def measure_cold_starts(problem: Path, model: str) -> tuple[float, float]:
    """Return the seconds for one document in a new process: ours, and the peer's offline."""
    code = (
        "import os, sys; os.environ['HF_HUB_OFFLINE'] = '1'; sys.path.insert(0, sys.argv[1]); "
        "from speed import *; load_torch_peer()(list(pairwise(read_segments(Path(sys.argv[2])))))"
    )
    peer, _ = run_command([sys.executable, "-c", code, str(Path(__file__).parent), str(problem)])
    with tempfile.TemporaryDirectory() as directory:
        shutil.copy(problem, directory)
        options = ["-i", directory, "-o", f"{directory}/solutions", "--model", model]
        return run_command(PREDICT + options)[0], peer


def main(
    data: Path,
    *,
    split: str = "validation",
    model: str | None = None,
    batches: int = 8,
    rounds: int = 9,
) -> None:
    """Each figure is the median of the rounds, in which the systems alternate.

    The cold start uses --model, or else the model that has the data's name.
    """
    problems = [
        problem
        for directory in find_problem_directories(data, split)
        for problem in directory.problems
    ]
    pairs = [pair for problem in problems for pair in pairwise(read_segments(problem))]
    short = sorted(problems, key=lambda problem: problem.stat().st_size)[len(problems) // 4]

    def run_predict() -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as output:
            options = ["-i", str(data), "-o", output, "--split", split]
            return run_command(PREDICT + options + (["--model", model] if model else []))

    # This precedes the import of torch, because a child's peak includes its parent's memory.
    _, memory = run_predict()
    sample = sample_batches(pairs, batches)
    results = []
    for _ in range(rounds):
        speed = len(pairs) / run_predict()[0]
        peer = measure_rate(load_torch_peer(), sample)
        fast_peer = measure_rate(load_onnx_peer(), sample)  # new, with an empty cache
        cold, peer_cold = measure_cold_starts(short, model or data.resolve().name)
        results.append(
            {
                "boundaries_a_second": speed,
                "peer_boundaries_a_second": peer,
                "times_the_peer": speed / peer,
                "peer_in_our_runtime_boundaries_a_second": fast_peer,
                "times_the_peer_in_our_runtime": speed / fast_peer,
                "cold_start_seconds": cold,
                "peer_cold_start_seconds": peer_cold,
            }
        )
    medians = {key: round(median(result[key] for result in results), 2) for key in results[0]}
    ratios = [round(result["times_the_peer"], 1) for result in results]
    sizes = {"cores": joblib.cpu_count(), "boundaries": len(pairs), "peak_megabytes": round(memory)}
    print(json.dumps(sizes | medians | {"times_the_peer_by_round": ratios}, indent=2))


if __name__ == "__main__":
    cyclopts.run(main)
