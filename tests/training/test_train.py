import random
import shutil

import pytest

from stylebreak.config.encoders import ENCODERS
from stylebreak.datasets.labelled import LabelledDocument
from stylebreak.training.corpus import read_corpus
from stylebreak.training.dev_split import hold_out_segments
from stylebreak.training.recipes import read_recipe
from stylebreak.training.trainer import Trainer
from tests.support import (
    ROOT,
    build_set_options,
    generate_document,
    read_manifest_fields,
    run_python,
    write_problems,
)

pytestmark = pytest.mark.usefixtures("memoized_exports")


@pytest.fixture
def resolve_recipe(cli, tmp_path, monkeypatch):
    """A function that returns the recipe that `train` would run, given its options."""
    recipes = []

    def record_recipe(data, output_directory, recipe, **options):
        recipes.append(recipe)

    def resolve(*options):
        assert cli("train", "-o", tmp_path / "model", *options).code == 0
        return recipes.pop()

    monkeypatch.setattr("stylebreak.training.run.train_model", record_recipe)
    return resolve


def collect_segments(documents):
    return {segment for document in documents for segment in document.segments}


def test_the_directory_is_complete_and_holds_its_weights_once(model):
    assert sorted(path.name for path in model.parent.rglob("*")) == [
        "README.md",
        "curve.csv",
        "curve.png",
        "encoder.onnx",
        "encoder.safetensors",
        "head.onnx",
        "model.json",
        "tiny",
        "tokenizer.json",
        "trunk.onnx",
        "weights.safetensors",
    ]
    assert sorted(read_manifest_fields(model)["thresholds"]) == ["any", "easy", "hard"]
    assert (
        f"{read_manifest_fields(model)['scores']['hard']['f1']:.3f}"
        in (model / "README.md").read_text()
    )
    import onnx

    for graph in model.glob("*.onnx"):
        tensors = onnx.load(graph, load_external_data=False).graph.initializer
        assert max(len(tensor.raw_data) for tensor in tensors) <= 512


def test_an_interrupted_run_resumes_to_the_same_weights(
    cli, train_arguments, model, tmp_path, monkeypatch
):
    run_step = Trainer._run_step

    def interrupt_step(self, state, batch):
        if state.step == 50:
            raise KeyboardInterrupt
        return run_step(self, state, batch)

    command = ["train", *train_arguments, "-o", tmp_path / "model"]
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_run_step", interrupt_step)
        assert cli(*command).code == 130
    assert [path.name for path in tmp_path.iterdir()] == ["model.checkpoint"]
    assert "other settings or data" in cli(*command, "--seed", 1).err
    assert "Resuming at step 36" in cli(*command).err
    assert (
        read_manifest_fields(tmp_path / "model")["checksums"]
        == read_manifest_fields(model)["checksums"]
    )


def test_a_warm_start_on_one_level_within_a_time_budget(cli, data, model, tmp_path):
    output = shutil.copytree(model, tmp_path / "model")
    options = ["--start-from", output, "--epochs", 50, "--minutes", 1e-6, "--overwrite"]
    assert cli("train", "-i", data / "hard", "-o", output, *options).code == 0
    assert read_manifest_fields(output)["provenance"]["steps"] == 1
    assert list(read_manifest_fields(output)["scores"]) == ["hard"]
    assert read_manifest_fields(output)["scores"]["hard"]["f1"] > 0.95


def test_nothing_is_overwritten_by_default(cli, train_arguments, model, tmp_path):
    assert "pass --overwrite" in cli("train", *train_arguments, "-o", model).err
    (tmp_path / "thesis.txt").write_text("mine")
    assert (
        "not a model directory" in cli("train", *train_arguments, "-o", tmp_path, "--overwrite").err
    )
    assert (tmp_path / "thesis.txt").read_text() == "mine"


def test_every_file_whose_labels_do_not_fit_is_named(cli, tmp_path):
    write_problems(tmp_path / "train", 5)
    write_problems(tmp_path / "validation", 2)
    (tmp_path / "train/truth-problem-1.json").unlink()
    (tmp_path / "train/truth-problem-4.json").write_text("{")
    (tmp_path / "validation/problem-2.txt").write_text("One line.")
    result = cli("train", "-i", tmp_path, "-o", tmp_path / "model")
    names = ["train/truth-problem-1.json", "train/truth-problem-4.json", "validation/problem-2.txt"]
    assert result.code == 1
    assert [line.split(": ")[1] for line in result.err.splitlines()] == [
        str(tmp_path / name) for name in names
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--recipe", "nothing"], "no recipe nothing"),
        (["--set", "head.layer=2"], "head.layer"),
        (["--epochs", "0"], "training.epochs"),
        (["--encoder", "/no/such/encoder"], "--encoder"),
        (["--recipe", "ngrams", "--set", "head.overlap=['char9']"], "head.overlap"),
    ],
)
def test_bad_settings(cli, data, tmp_path, options, cause):
    result = cli("train", "-i", data, "-o", tmp_path / "model", *options)
    assert result.code == 1
    assert cause in result.err.splitlines()[-1]


def test_every_built_in_recipe_is_valid():
    names = [path.stem for path in ROOT.glob("stylebreak/training/recipes/*.toml")]
    expected = {schema.model_fields["kind"].default for schema in ENCODERS}
    assert {read_recipe(name).encoder.kind for name in names} == expected


@pytest.mark.parametrize("options", [[], ["--recipe", "default"]])
def test_the_default_recipe_suits_the_data(resolve_recipe, data, authors, options):
    for root, name in ((data, "vectors"), (authors, "general")):
        actual, expected = resolve_recipe("-i", root, *options), read_recipe(name)
        assert actual.model_dump(exclude={"card"}) == expected.model_dump(exclude={"card"})


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], (4, 18)),
        (["--epochs", 50], (50, None)),
        (["--set", "training.epochs=50"], (50, None)),
        (["--epochs", 50, "--minutes", 3], (50, 3)),
        (["--minutes", 3], (4, 3)),
    ],
)
def test_only_explicit_minutes_limit_explicit_epochs(
    resolve_recipe, data, tmp_path, options, expected
):
    path = tmp_path / "recipe.toml"
    path.write_text('encoder.kind = "ngrams"\ntraining = {epochs = 4, minutes = 18}')
    training = resolve_recipe("-i", data, "--recipe", path, *options).training
    assert (training.epochs, training.minutes) == expected


@pytest.mark.parametrize(("subdirectory", "expected"), [("", 3), ("test", 5)])
def test_validation_reads_only_one_split(cli, data, tmp_path, subdirectory, expected):
    for split, count in (("train", 2), ("validation", 3), ("test", 5)):
        write_problems(tmp_path / "other" / split, count)
    options = ["--recipe", "always-0", "--validation", tmp_path / "other" / subdirectory]
    assert cli("train", "-i", data / "easy", "-o", tmp_path / "model", *options).code == 0
    scores = read_manifest_fields(tmp_path / "model")["scores"]
    assert [level_scores["documents"] for level_scores in scores.values()] == [expected]


def generate_recurring_documents():
    """Return 200 documents that draw their segments from 40 sentences of each author."""
    rng = random.Random(0)
    pools = [generate_document([author] * 40, rng)[0] for author in range(3)]
    pool_pairs = [rng.sample(pools, 2) for _ in range(200)]
    return [
        LabelledDocument(rng.sample(first, 2) + rng.sample(second, 2), [0, 1, 0])
        for first, second in pool_pairs
    ]


@pytest.mark.parametrize("isolated_count", [0, 200])
def test_by_default_no_segment_is_in_both_train_and_dev(tmp_path, isolated_count):
    write_problems(tmp_path / "train", isolated_count)
    for number, document in enumerate(generate_recurring_documents()):
        (tmp_path / f"train/problem-x{number}.txt").write_text("\n".join(document.segments))
        (tmp_path / f"train/truth-problem-x{number}.json").write_text('{"changes": [0, 1, 0]}')
    corpus = read_corpus(tmp_path, read_recipe("vectors"), None)
    assert corpus.dev
    assert not collect_segments(corpus.train) & collect_segments(corpus.dev)


def test_holding_out_segments_keeps_the_labels_true():
    train, dev = hold_out_segments(generate_recurring_documents(), 0.25)
    assert (len(train), len(dev)) == (200, 50)
    assert not collect_segments(train) & collect_segments(dev)
    for document in train + dev:  # the last character identifies the author
        first, second, third, fourth = (segment[-1] for segment in document.segments)
        assert first == second != third == fourth


def test_two_processes_share_the_steps(data, tmp_path):
    # accelerate starts several processes without MPI only under --multi_gpu; train picks the CPU.
    launcher = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", 2]
    options = ["--recipe", "ngrams", "--epochs", 8, "--device", "cpu"]
    options += build_set_options(
        *("encoder.buckets=512", "encoder.dropout=0", "head.kind=classifier", "head.dropout=0"),
        *("training.batch=8", "training.dev_fraction=0.2", "training.checks=2"),
        *("training.encoder_rate=0.05", "training.head_rate=0.05"),
    )
    result = run_python(*launcher, "train.py", "-i", data, "-o", tmp_path / "model", *options)
    assert result.returncode == 0, result.stderr
    manifest = read_manifest_fields(tmp_path / "model")
    assert manifest["provenance"]["steps"] == 8 * 12 // 2
    assert manifest["scores"]["easy"]["f1"] > 0.95
