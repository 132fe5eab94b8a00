"""The learning curve, as a table and as a plot."""

import csv
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from stylebreak.io.figures import render
from stylebreak.persistence.directory import CURVE_PLOT, CURVE_TABLE
from stylebreak.training.checkpoint import Evaluation


def write_curve(model_directory: Path, evaluations: Sequence[Evaluation]) -> None:
    """Write the table and the plot of `evaluations` into `model_directory`."""
    rows = [list(evaluation.model_dump().values()) for evaluation in evaluations]
    with (model_directory / CURVE_TABLE).open("w", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows([Evaluation.model_fields, *rows])
    (model_directory / CURVE_PLOT).write_bytes(_plot_curve(evaluations))


def _plot_curve(evaluations: Sequence[Evaluation]) -> bytes:
    figure = Figure((8, 3), layout="constrained")
    loss_axes, f1_axes = figure.subplots(1, 2)
    steps = [evaluation.step for evaluation in evaluations]
    for axes, key, label, colour in (
        (loss_axes, "train_loss", "train, all terms", "C0"),
        (loss_axes, "dev_loss", "dev split, boundaries", "C1"),
        (f1_axes, "dev_f1", None, "C1"),
    ):
        values = [getattr(evaluation, key) for evaluation in evaluations]
        axes.plot(steps, values, "o-", label=label, color=colour)
    loss_axes.set(xlabel="Step", ylabel="Loss")
    loss_axes.legend(frameon=False)
    f1_axes.set(xlabel="Step", ylabel="Macro F1 on the dev split")
    return render(figure, "png")
