"""Reading model directories of formats 1 and 2 as format 3. The stored files do not change.

Format 2 only added settings, whose defaults keep the meaning of format 1, and the trunk's graph.
Format 3 renamed settings, tensors and graph inputs, and moved the encoder into its own file.
"""

import copy
from typing import Any

_RECIPE_KEYS = {
    "encoder": {"taps": "hidden_layer_indices", "blur": "mixup_probability"},
    "head": {
        "stretch": "window_size",
        "row_dropout": "embedding_dropout",
        "habit_dropout": "stylometry_dropout",
        "scale_rows": "standardize_embeddings",
    },
    "training": {
        "verdict_loss": "window_loss",
        "false_alarms": "false_positive_rate",
        "tuning": "dev_fraction",
    },
}
_TENSOR_NAME_PARTS = {
    "scale_habits": "standardize_stylometry",
    "from_habits": "stylometry_projection",
    "scale_rows": "standardize_embeddings",
    "from_rows": "embedding_projection",
    "settle": "output_norm",
    "decide": "classifier",
    "verdict": "window_classifier",
    "scale_pairs": "standardize_pairs",
    "scale_sides": "standardize_sides",
    "around": "convolution",
    "third": "profile_input",
    "through": "profile_output",
    "differ": "pair_classifier",
    "spread": "std",
    "cues": "token_feature_weights",
    "rarity": "idf",
}
_GRAPH_INPUTS = {
    "rows": "embeddings",
    "habits": "stylometric_features",
    "meanings": "sentence_embeddings",
    "token_cues": "token_features",
}


def migrate_tensor_name(name: str) -> str:
    """Return the format 3 name of a tensor of format 1 or 2."""
    if name.startswith(("body.", "encoder.body.")):  # transformers chose these names
        return name
    return ".".join(_TENSOR_NAME_PARTS.get(part, part) for part in name.split("."))


def migrate_manifest(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of a `model.json` of format 1 or 2 in the schema of format 3.

    A field of the wrong type is passed through, so that validation names it.
    """
    fields = copy.deepcopy(fields)
    recipe = _get_table(fields, "recipe")
    for section, new_keys in _RECIPE_KEYS.items():
        _rename_keys(_get_table(recipe, section), new_keys)
    calibrations = _get_table(fields, "calibrations")
    for level in calibrations:
        _rename_keys(_get_table(calibrations, level), {"doubt": "margin"})
    is_ngram_model = _get_table(recipe, "encoder").get("kind") == "ngrams"
    aliases = _GRAPH_INPUTS | {"kept": "bag_sizes" if is_ngram_model else "output_segments"}
    for names in _get_table(fields, "graph_weights").values():
        for name in map(str, names if isinstance(names, list) else []):
            aliases[name] = migrate_tensor_name(name)
    return fields | {"graph_aliases": aliases}


def _get_table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    return table if isinstance(table := parent.get(key), dict) else {}


def _rename_keys(table: dict[str, Any], new_keys: dict[str, str]) -> None:
    for old_key in new_keys.keys() & table.keys():
        table[new_keys[old_key]] = table.pop(old_key)
