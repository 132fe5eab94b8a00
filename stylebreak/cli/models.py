"""`stylebreak models`."""

from collections import defaultdict
from statistics import fmean

from stylebreak.persistence.catalog import list_shipped_models
from stylebreak.persistence.directory import read_manifest
from stylebreak.report.tables import format_table


def models() -> None:
    """List the shipped models, with their scores."""
    rows = [["model", "for", "macro F1 on validation"]]
    for name, path in list_shipped_models().items():
        manifest = read_manifest(path)
        f1_values = defaultdict(list)  # the genres `SET/GENRE` of one set are averaged
        for key, scores in manifest.scores.items():
            if scores.has_changes:
                f1_values[key.partition("/")[0]].append(scores.f1)
        summary = ", ".join(f"{key} {fmean(values):.3f}" for key, values in f1_values.items())
        rows.append([name, manifest.recipe.card.summary, summary or "not measured"])
    print(format_table(rows))
