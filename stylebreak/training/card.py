"""The model card."""

from pathlib import Path

from stylebreak.config.manifest import Manifest, Provenance
from stylebreak.config.recipe import Recipe
from stylebreak.config.scores import Scores
from stylebreak.persistence.directory import CARD


def write_card(directory: Path, name: str, manifest: Manifest) -> None:
    """Write the card of the model `name` into `directory`."""
    (directory / CARD).write_text(_format_card(name, manifest), "utf-8")


def _describe_network(recipe: Recipe) -> str:
    if (fit := recipe.training.fit) != "loop":
        return "logistic regression on n-grams" if fit == "logistic" else f"the baseline {fit}"
    return f"{recipe.head.describe()} over {recipe.encoder.describe()}"


def _describe_run(run: Provenance) -> str:
    start = f", starting from the model `{run.started_from}`" if run.started_from else ""
    return (
        f"trained on `{run.data}`{start}, drawing on {run.documents:,} documents each epoch,\n"
        f"for {run.steps:,} steps in {run.minutes:g} minutes ({run.device})"
    )


def _format_card(name: str, manifest: Manifest) -> str:
    recipe, encoder_run = manifest.recipe, manifest.encoder_provenance
    encoder = f"Its frozen encoder was {_describe_run(encoder_run)}.\n" if encoder_run else ""
    return f"""# {name}

A stylebreak model: {_describe_network(recipe)}.
It was {_describe_run(manifest.provenance)}.
{encoder}`model.json` holds every setting.

## Scores

{_format_scores(manifest)}

## Data and terms

{recipe.card.data.strip()}

## Limits

{recipe.card.limits.strip()}
"""


def _format_row(name: str, scores: Scores, leakage: float) -> str:
    f1 = [f"{scores.f1:.3f}", f"{scores.f1_low:.3f} to {scores.f1_high:.3f}"]
    f1 = f1 if scores.has_changes else ["", ""]
    marked = "" if scores.false_alarms is None else f"{scores.false_alarms:.0%}"
    cells = (name, f"{scores.documents:,}", *f1, marked, f"{leakage:.1%}")
    return f"| {' | '.join(cells)} |"


def _format_scores(manifest: Manifest) -> str:
    if not manifest.scores:
        return "The data had no validation split, so training measured no score."
    return "\n".join(
        [
            "On validation data, from the stored weights. Any choice of checkpoint or threshold",
            "was made on a dev split of the training data.",
            "",
            "| Level or genre | Documents | Macro F1 | 95% interval "
            "| Single-author documents marked | Segments also in train |",
            "|---|---|---|---|---|---|",
            *(_format_row(n, scores, manifest.leaks[n]) for n, scores in manifest.scores.items()),
        ]
    )
