"""`stylebreak train`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from stylebreak.errors import require_extra
from stylebreak.persistence.catalog import find_model
from stylebreak.report.scores import format_scores
from stylebreak.training.recipes import choose_recipe, override_recipe, parse_setting, read_recipe


def train(
    *,
    data: Annotated[Path, Parameter(name=["--input", "-i"])],
    output: Annotated[Path, Parameter(alias="-o")],
    recipe: str | None = None,
    encoder: str | None = None,
    epochs: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    settings: Annotated[list[str] | None, Parameter(name="--set")] = None,
    validation: Path | None = None,
    start_from: str | None = None,
    overwrite: bool = False,
    device: str = "auto",
    cache: Path | None = None,
) -> None:
    """Train a model. To resume after an interruption, repeat the command.

    Parameters
    ----------
    data
        PAN's directories, for one level or all; or a directory for each author; or JSON Lines
        with author and text.
    output
        The model directory to write.
    recipe
        A built-in recipe or a TOML file. By default, that of --start-from; else vectors for
        PAN's directories, and general for texts by known authors.
    encoder
        A Hugging Face encoder or a local directory.
    epochs
        Passes over the data. Only --minutes cuts them short.
    minutes
        A time limit for the training loop; the schedule shortens to fit it.
    seed
        Seeds the weights, the order and dropout.
    settings
        Change one setting of the recipe, as in head.layers=2. May be repeated.
    validation
        Labelled problems to report on, instead of the data's validation split. If the directory
        has splits, only its validation split is read.
    start_from
        A model, by name or directory, whose weights training starts from.
    overwrite
        Replace the model in the output directory.
    device
        auto, cpu or cuda.
    cache
        A directory that keeps a frozen encoder's embeddings for later runs.
    """
    start = find_model(start_from) if start_from else None
    base = read_recipe(recipe) if recipe not in (None, "default") else choose_recipe(data, start)
    changes = {
        "encoder.name": encoder,
        "training.epochs": epochs,
        "training.minutes": minutes,
        "training.seed": seed,
    }
    changes |= dict(map(parse_setting, settings or []))
    if changes["training.epochs"] is not None:  # the recipe's time limit must not cut them short
        training = base.training.model_copy(update={"minutes": None})
        base = base.model_copy(update={"training": training})
    final_recipe = override_recipe(base, changes)
    with require_extra("train", "training"):
        from stylebreak.training import run
    manifest = run.train_model(
        data,
        output,
        final_recipe,
        validation=validation,
        start_from=start,
        overwrite=overwrite,
        device=device,
        cache=cache,
    )
    if manifest:
        if manifest.scores:
            print(f"On validation:\n{format_scores(manifest.scores, manifest.leaks)}")
        print(f"Saved {output}.")
