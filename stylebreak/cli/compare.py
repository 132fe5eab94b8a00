"""`stylebreak compare`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from stylebreak.batch.systems import gather, is_model, name_systems
from stylebreak.errors import StylebreakError, require_extra
from stylebreak.io.output import require_replaceable, require_writable, write_output
from stylebreak.metrics.significance import compare_systems
from stylebreak.pipeline.model import Model
from stylebreak.report.comparison import comparison_table


def compare(
    truth: Path,
    /,
    *systems: str,
    split: str | None = None,
    against: str | None = None,
    table_format: Annotated[
        Literal["markdown", "latex", "csv"], Parameter(name="--format")
    ] = "markdown",
    plot: Path | None = None,
    device: str = "auto",
) -> None:
    """Score several systems in one table, and test their differences.

    Parameters
    ----------
    truth
        A labelled directory.
    systems
        Models or directories of solutions. Write NAME=SOURCE, and repeat NAME for each seed.
    split
        Score only this split, such as validation.
    against
        The system that the others are tested against. By default, the first.
    table_format
        The table's format.
    plot
        Draw score against speed into this .png, .svg or .pdf file.
    device
        Where models run: auto, cpu, or a torch device.
    """
    with require_extra("compare", "compare"):
        import scipy  # noqa: F401  # these two are first used after the models have run
        import tabulate  # noqa: F401

        from stylebreak.report.plots import speed_plot
    if not (sources_by_name := name_systems(systems)):
        raise StylebreakError("name at least one model or directory of solutions")
    if (against := against or next(iter(sources_by_name))) not in sources_by_name:
        raise StylebreakError(
            f"--against must be one of {', '.join(sources_by_name)}, not {against}"
        )
    if plot:
        if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise StylebreakError(f"--plot {plot} must end in .png, .svg or .pdf")
        if not any(is_model(source) for sources in sources_by_name.values() for source in sources):
            raise StylebreakError("--plot needs a model: a directory of solutions has no speed")
        require_replaceable(plot, "plot")
        require_writable(plot.parent)
    load_model = partial(Model, device=device)
    runs = {
        name: [gather(source, truth, split, load_model) for source in sources]
        for name, sources in sources_by_name.items()
    }
    rows = compare_systems(runs, dict.fromkeys(sources_by_name, against))
    print(comparison_table(rows, table_format))
    if plot:
        write_output(plot, speed_plot(rows, plot.suffix[1:].lower()), "plot")
