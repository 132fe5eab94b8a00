"""How often the torch path gives the same label as the ONNX path.

    python benchmarks/agreement.py DATA MODEL --device cuda

It exits with status 1 if fewer than 99.5% of the labels agree.
"""

from pathlib import Path

import cyclopts
import numpy as np

from stylebreak.datasets.pan import find_problem_directories
from stylebreak.persistence.catalog import find_model
from stylebreak.persistence.directory import read_model
from stylebreak.pipeline.model import Model
from stylebreak.pipeline.profile import sample_evenly
from stylebreak.report.tables import format_table
from stylebreak.segmentation.segments import read_segments

REQUIRED_AGREEMENT = 0.995


def main(
    data: Path, model: str, *, device: str = "cpu:0", split: str | None = None, documents: int = 150
) -> None:
    """Compare the two paths on each directory of problems.

    Parameters
    ----------
    device
        The torch device.
    split
        Only this split of DATA.
    documents
        The number of evenly spaced documents that are read from each directory.
    """
    saved = read_model(find_model(model))
    runs = Model(saved, "cpu"), Model(saved, device)
    agreements, differences = {}, {}
    for directory in find_problem_directories(data, split):
        texts = [read_segments(path) for path in sample_evenly(list(directory.problems), documents)]
        onnx_probabilities, torch_probabilities = (
            np.concatenate(list(run.predict_probabilities(texts, directory.level))) for run in runs
        )
        threshold = saved.manifest.get_threshold(directory.level)
        name = directory.path.relative_to(data).as_posix()
        agreements[name] = (onnx_probabilities >= threshold) == (torch_probabilities >= threshold)
        differences[name] = abs(onnx_probabilities - torch_probabilities)
    for table in (agreements, differences):
        table["all"] = np.concatenate(list(table.values()))
    rows = [
        [name, str(len(same)), str((~same).sum())]
        + [f"{value:.5f}" for value in (same.mean(), difference.mean(), difference.max())]
        for (name, same), difference in zip(agreements.items(), differences.values(), strict=True)
    ]
    headers = [model, "Labels", "Different", "Agreement", "Mean difference", "Largest difference"]
    print(format_table([headers, *rows]))
    if agreements["all"].mean() < REQUIRED_AGREEMENT:
        raise SystemExit(f"the agreement of {device} and cpu is below {REQUIRED_AGREEMENT}")


if __name__ == "__main__":
    cyclopts.run(main)
