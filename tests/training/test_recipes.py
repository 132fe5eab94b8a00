"""The papers' recipes, through the real commands."""

import json
import random
import sqlite3
from itertools import chain

import pytest
import torch
import transformers

import stylebreak
from stylebreak.backends.onnx_backend import OnnxBackend
from stylebreak.config.heads import ClassifierSettings
from stylebreak.training.recipes import override_recipe, read_recipe
from tests.support import (
    TINY,
    build_set_options,
    generate_document,
    read_manifest_fields,
    read_solutions,
)

pytestmark = pytest.mark.usefixtures("memoized_exports")
FROZEN = ["training.batch=16", "training.head_rate=0.02", "head.dropout=0", "training.epochs=25"]
GRAPH = [*FROZEN, "head.layers=2", "encoder.pooling=mean"]
TUNED = ["training.encoder_rate=3e-3", "training.head_rate=1e-2", "head.dropout=0"]
TINY_SETTINGS = {
    "ecnn": GRAPH,
    "gcnn": [*GRAPH, "head.layers=1"],
    "star-gcn": [*GRAPH, "head.layers=1"],
    "bert-mlp": [*FROZEN, "encoder.pooling=mean"],
    "pair": [*TUNED, "training.epochs=5"],
    "virtual-softmax": [*TUNED, "training.epochs=30", "encoder.pooling=mean"],
    "cosent": [*TUNED, "training.epochs=2", "training.cosent_share=0.5"],
    "vectors": [
        *TINY,
        *("head.members=2", "head.layers=0", "head.grid_layers=0", "training.epochs=4"),
        "head.standardize_embeddings=true",
        "encoder.hidden_layer_indices=[1]",
    ],
}


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    """Documents of two segments. A GCN mixes a boundary with the one before it."""
    root, rng = tmp_path_factory.mktemp("pairs"), random.Random(0)
    for split, count in (("train", 160), ("validation", 40)):
        (directory := root / "easy" / split).mkdir(parents=True)
        for number in range(count):
            segments, changes = generate_document(rng.choices([0, 1], k=2), rng)
            (directory / f"problem-{number}.txt").write_text("\n".join(segments))
            (directory / f"truth-problem-{number}.json").write_text(
                json.dumps({"changes": changes})
            )
    return root


def train_recipe(cli, data, output, recipe, *options):
    options = [
        "--recipe",
        recipe,
        "--device",
        "cpu",
        *build_set_options("training.checks=1"),
        *options,
    ]
    result = cli("train", "-i", data, "-o", output, *options)
    assert result.code == 0, result.err
    return read_manifest_fields(output)


def measure_f1(cli, data, model, output, *options):
    split = ["--split", "validation"]
    assert cli("predict", "-i", data, "-o", output, "--model", model, *split, *options).code == 0
    return json.loads(cli("evaluate", data, output, *split, "--json").out)["easy"]["f1"]


@pytest.mark.parametrize("recipe", [*TINY_SETTINGS, "char-ngrams"])
def test_every_recipe_learns_a_separable_set(cli, data, pairs, encoder, tmp_path, recipe):
    data = pairs if recipe in ("gcnn", "star-gcn", "virtual-softmax") else data
    options = (
        ["--encoder", encoder, *build_set_options(*TINY_SETTINGS[recipe])]
        if recipe in TINY_SETTINGS
        else []
    )
    manifest = train_recipe(cli, data / "easy", tmp_path / "model", recipe, *options)
    assert recipe == "vectors" or set(manifest["thresholds"].values()) == {0.5}
    f1 = measure_f1(cli, data / "easy", tmp_path / "model", tmp_path / "out")
    assert f1 == manifest["scores"]["easy"]["f1"] > 0.9
    torch_f1 = measure_f1(
        cli, data / "easy", tmp_path / "model", tmp_path / "torch", "--device", "cpu:0"
    )
    assert torch_f1 == f1


@pytest.mark.parametrize("label", [0, 1])
def test_the_constant_baselines(cli, data, tmp_path, label):
    train_recipe(cli, data / "easy", tmp_path / "model", f"always-{label}")
    measure_f1(cli, data / "easy", tmp_path / "model", tmp_path / "out")
    assert set(chain(*read_solutions(tmp_path / "out").values())) == {label}


def test_a_frozen_encoder_reads_each_text_once(cli, data, encoder, tmp_path, monkeypatch):
    encoded, encode = [], OnnxBackend.encode

    def record_inputs(self, encoder_inputs):
        encoded.extend(encoder_inputs)
        return encode(self, encoder_inputs)

    monkeypatch.setattr(OnnxBackend, "encode", record_inputs)
    cache = ["--cache", tmp_path / "cache"]
    options = ["--encoder", encoder, *cache, *build_set_options(*GRAPH, "training.epochs=2")]
    train_recipe(cli, data / "easy", tmp_path / "first", "ecnn", *options)
    texts = {line for path in data.glob("easy/*/*.txt") for line in path.read_text().split("\n")}
    assert len(encoded) == len(texts)
    train_recipe(cli, data / "easy", tmp_path / "second", "gcnn", *options, "--seed", 1)
    cached = measure_f1(cli, data / "easy", tmp_path / "first", tmp_path / "cached", *cache)
    assert len(encoded) == len(texts)
    assert cached == measure_f1(cli, data / "easy", tmp_path / "first", tmp_path / "out")

    train_recipe(
        cli,
        data / "easy",
        tmp_path / "third",
        "ecnn",
        *options,
        *build_set_options("encoder.tokens=8"),
    )
    stores = [sqlite3.connect(path) for path in (tmp_path / "cache").glob("*.sqlite")]
    sizes = [store.execute("SELECT COUNT(*) FROM embeddings").fetchone()[0] for store in stores]
    assert sizes == [len(texts)] * 2


@pytest.mark.parametrize("family", ["mpnet", "modernbert", "deberta-v2"])
def test_other_families_of_encoder(cli, data, encoder, tmp_path, family):
    sizes = {"hidden_size": 48, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 16, "vocab_size": 32, "pad_token_id": 0}
    torch.manual_seed(0)
    body = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(family, **sizes))
    body.save_pretrained(tmp_path / "encoder")
    options = ["--encoder", tmp_path / "encoder", "--epochs", 1]
    options += build_set_options("head.kind=classifier", "training.quantize=true")
    result = cli("train", "-i", data, "-o", tmp_path / "model", "--recipe", "ecnn", *options)
    assert "cannot download or load" in result.err
    options += build_set_options(f"encoder.tokenizer={encoder}", "encoder.pooling=mean")
    train_recipe(cli, data / "easy", tmp_path / "model", "ecnn", *options)
    segments, _ = generate_document([0, 1, 2, 0], random.Random(0))
    expected, actual = (
        stylebreak.load(tmp_path / "model", device).model.encode_segments(segments)
        for device in ("cpu", "cpu:0")
    )
    assert actual == pytest.approx(expected, abs=2e-3)
    assert abs(expected[0] - expected[1]).max() > 0.1


@pytest.mark.parametrize(("recipe", "name"), [("ecnn", "aubmindlab/"), ("star-gcn", "AIDA-UPM/")])
def test_a_default_encoder_that_cannot_be_downloaded(
    cli, data, tmp_path, monkeypatch, recipe, name
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    result = cli("train", "-i", data, "-o", tmp_path / "model", "--recipe", recipe)
    assert result.code == 1
    assert f"cannot download or load the encoder {name}" in result.err.splitlines()[-1]
    assert result.err.endswith("with --encoder\n")


def test_another_encoder_drops_the_recipes_tokenizer():
    recipe = override_recipe(read_recipe("ecnn"), {"encoder.tokenizer": "first"})
    assert recipe.encoder.tokenizer == "first"
    assert override_recipe(recipe, {"encoder.name": "second"}).encoder.tokenizer is None


def test_another_kind_of_head_drops_the_old_kinds_keys():
    changed = override_recipe(
        read_recipe("arabic"), {"head.hidden": [4], "head.kind": "classifier"}
    )
    assert changed.head == ClassifierSettings(hidden=(4,))


@pytest.mark.parametrize("setting", ["encoder.families=[]", "training.weight_decay=inf"])
def test_a_setting_that_cannot_work_is_named(cli, data, tmp_path, setting):
    result = cli("train", "-i", data, "-o", tmp_path, "--recipe", "char-ngrams", "--set", setting)
    assert result.err.startswith(f"stylebreak: bad setting: {setting.partition('=')[0]}: ")


def test_a_recipe_file_whose_parts_do_not_fit(cli, data, tmp_path):
    (tmp_path / "own.toml").write_text('[encoder]\nkind = "ngrams"\nreads = "pairs"\n')
    result = cli("train", "-i", data, "-o", tmp_path / "model", "--recipe", tmp_path / "own.toml")
    assert "encoder.reads=pairs needs head.kind=classifier" in result.err
