"""An edited `model.json` is either refused by the field's name, or still valid."""

import json
import shutil
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stylebreak.errors import StylebreakError
from stylebreak.persistence.consistency import TRAIT_COUNT
from stylebreak.persistence.directory import read_model
from stylebreak.pipeline.model import Model
from stylebreak.pipeline.profile import measure_distance, measure_traits
from tests.support import read_manifest_fields

FORMATS = Path(__file__).with_name("formats")
SEGMENTS = ["River stone boat.", "Mud fish water.", "Market price loan!", "Coin debt!"]
DELETED = object()
VALUES = [
    *(DELETED, None, True, False, -1, 0, 1, 3, 26.9, 10**30, 1e308, float("nan")),
    *("", "x", "0.5", [], [1], ["x"], {}, {"x": 1}),
]


def edit_manifest(source, target, keys, value):
    """Copy the model `source` to `target`, with a new value at the path `keys`."""
    if not target.exists():
        shutil.copytree(source, target)
    fields = read_manifest_fields(source)
    parent = reduce(getitem, keys[:-1], fields)
    if value is DELETED:
        del parent[keys[-1]]
    else:
        parent[keys[-1]] = value(parent[keys[-1]]) if callable(value) else value
    (target / "model.json").write_text(json.dumps(fields))


def list_paths(node, path=()):
    """Yield the path of every value, but of only the first element of a list."""
    children = node if isinstance(node, dict) else {}
    for key, child in enumerate(node[:1]) if isinstance(node, list) else children.items():
        yield (*path, key)
        yield from list_paths(child, (*path, key))


def predict(directory, device="cpu"):
    return next(Model(read_model(directory), device).predict_probabilities([SEGMENTS], "easy"))


@pytest.mark.parametrize(
    ("name", "path", "value", "expected"),
    [
        ("3", "thresholds.any", 26.9, "thresholds.any"),
        ("3", "thresholds.any", True, "thresholds.any: True is not of type float"),
        ("3", "thresholds.any", DELETED, "thresholds lacks"),
        ("3", "thresholds.trivial", 0.5, "thresholds.trivial"),
        ("3", "calibrations.easy.shift", 1e308, "calibrations.easy.shift"),
        ("3", "scores.easy.f1", 7, "scores.easy: .*f1 is 7"),
        ("3", "scores.easy.documents", -1, "documents is -1"),
        ("3", "scores.easy.f1_high", 0.01, "above f1_high"),
        ("3", "profiles.easy.mean", [0], "profiles.easy.mean has 1 values"),
        ("3", "graph_weights.head", ["absent"], "graph_weights.head: no tensor 'absent'"),
        ("3", "graph_weights.head", lambda names: names[1:], "graph_weights.head"),
        ("3", "graph_weights.trunk", DELETED, "contradicts graph_weights"),
        ("3", "graph_aliases", {"mask": "x"}, "graph_aliases"),
        ("3", "format", 2, "contradicts format"),
        ("3", "format", 4, "format 4 is unknown"),
        ("3", "encoder_model", "absent", "from encoder_model"),
        ("3", "encoder_config", {}, "contradicts encoder_config"),
        ("3", "encoder_config.hidden_size", 48, "encoder_config.hidden_size is 48, .* 24"),
        ("3", "recipe.head.width", 17, "recipe.head.width is 17, .* 16"),
        ("3", "recipe.head.overlap", ["word"], "recipe.head.overlap"),
        ("3", "recipe.head.measured", False, "recipe.head.measured"),
        ("3", "recipe.head.window_size", 70_000, "head.window_size"),
        ("3", "recipe.encoder.window", 4000, "recipe.encoder.window"),
        ("3", "recipe.encoder.tuned_layers", 2, "recipe.encoder.tuned_layers"),
        ("1-ngrams", "recipe.encoder.buckets", 7, "recipe.encoder.buckets"),
        ("2-ensemble", "recipe.head.members", 1, "recipe.head.members"),
        ("2-ensemble", "recipe.encoder.taps", [], "recipe.encoder.hidden_layer_indices"),
        ("2-graph", "recipe.head.convolution", "gcn", "recipe.head.convolution"),
        ("2-graph", "recipe.head", {"kind": "classifier"}, "recipe.head.kind"),
        ("2-pairs", "recipe.encoder.reads", "segments", "recipe.encoder.reads"),
        ("2-baseline", "recipe.encoder.width", 2, "width"),
    ],
)
def test_an_invalid_field_is_named(model, tmp_path, name, path, value, expected):
    source = model if name == "3" else FORMATS / name
    edit_manifest(source, tmp_path / "model", path.split("."), value)
    with pytest.raises(StylebreakError, match=expected):
        predict(tmp_path / "model")


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        ("recipe.encoder.pooling", "first", "recipe.encoder or encoder_config contradicts"),
        ("recipe.head.both_ways", True, "recipe.head contradicts"),
        ("encoder_config.model_type", "absent", "encoder_config contradicts"),
    ],
)
def test_torch_refuses_a_setting_that_contradicts_the_graphs(tmp_path, path, value, expected):
    edit_manifest(FORMATS / "2-graph", tmp_path / "model", path.split("."), value)
    with pytest.raises(StylebreakError, match=expected):
        predict(tmp_path / "model", "cpu:0")


@pytest.mark.parametrize("content", ["", "[]", "null", "{", "[" * 100_000, '{"format": [3]}'])
def test_a_file_that_is_not_a_manifest_is_refused(tmp_path, content):
    (tmp_path / "model.json").write_text(content)
    with pytest.raises(StylebreakError, match=r"model\.json|format"):
        read_model(tmp_path)


@pytest.mark.parametrize("name", ["weights.safetensors", "head.onnx"])
def test_a_changed_bit_in_a_file_is_detected(tmp_path, name):
    path = shutil.copytree(FORMATS / "2-baseline", tmp_path / "model") / name
    content = path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    with pytest.raises(StylebreakError, match=f"{name} does not match its checksum"):
        read_model(path.parent)


def test_a_profile_has_one_value_per_trait():
    assert measure_traits([SEGMENTS]).shape == (1, TRAIT_COUNT)


@pytest.mark.parametrize(
    ("name", "device"), [("3", "cpu"), ("1-ngrams", "cpu"), ("2-graph", "cpu:0")]
)
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(choices=st.data())
def test_any_edit_is_refused_or_gives_valid_results(model, tmp_path, name, device, choices):
    source = model if name == "3" else FORMATS / name
    keys = choices.draw(st.sampled_from(list(list_paths(read_manifest_fields(source)))))
    edit_manifest(source, tmp_path / "model", keys, choices.draw(st.sampled_from(VALUES)))
    check_edited_model(tmp_path / "model", keys, device)


def check_edited_model(directory, keys, device):
    try:
        probabilities = predict(directory, device)
    except StylebreakError as error:
        # A migration renames the last key, and another format has other keys.
        assert any(str(key) in str(error) for key in keys) or keys == ("format",)
        return
    manifest = read_model(directory).manifest
    assert len(probabilities) == len(SEGMENTS) - 1
    rates = [*probabilities, *manifest.thresholds.values()]
    rates += [scores.f1 for scores in manifest.scores.values()]
    assert all(0 <= rate <= 1 for rate in rates)
    for profile in manifest.profiles.values():
        assert np.isfinite(measure_distance(profile, measure_traits([SEGMENTS])))
