"""--overwrite replaces the files that a model owns, and no others."""

import shutil

import pytest

from stylebreak.errors import StylebreakError
from stylebreak.persistence.directory import list_model_files, read_model
from stylebreak.persistence.replacement import replace_model


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.fixture
def train_baseline(cli, data):
    return lambda output: cli(
        "train", "-i", data, "-o", output, "--recipe", "always-0", "--overwrite"
    )


def test_another_tools_model_is_refused(train_baseline, tmp_path):
    (tmp_path / "model.json").write_text('{"format": "layers-model", "weightsManifest": []}')
    (tmp_path / "shard1.bin").write_text("weights")
    before = read_files(tmp_path)
    result = train_baseline(tmp_path)
    assert (result.code, read_files(tmp_path)) == (1, before)
    assert "not a model directory" in result.err


def test_the_users_files_survive(train_baseline, model, tmp_path):
    output = shutil.copytree(model, tmp_path / "model")
    (output / "runs").mkdir()
    for name in ("notes.txt", "runs/log.txt"):
        (output / name).write_text(name)
    assert train_baseline(output).code == 0
    assert "tokenizer.json" not in read_model(output).files
    remaining = {path.name for path in tmp_path.rglob("*")} - list_model_files(output)
    assert remaining == {"model", "notes.txt", "runs", "log.txt"}
    assert (output / "runs/log.txt").read_text() == "runs/log.txt"


@pytest.mark.parametrize("cause", ["No space left", "notes.txt: exists and is not part"])
def test_a_failed_replacement_changes_nothing(model, tmp_path, cause):
    output = shutil.copytree(model, tmp_path / "model")
    (output / "notes.txt").write_text("mine")
    before = read_files(tmp_path)
    with pytest.raises(StylebreakError, match=cause), replace_model(output, True) as staging:
        for name in ("model.json", "head.onnx", "notes.txt"):
            (staging / name).write_text("new")
        if cause == "No space left":
            raise OSError(28, cause)
    assert read_files(tmp_path) == before


def test_a_model_is_replaced_only_on_request(model):
    with pytest.raises(StylebreakError, match="pass --overwrite"), replace_model(model, False):
        pass
