"""A model directory saved by any release must give the same probabilities in this one.

Each directory in `formats/` is a tiny model, trained on the data of `support.py`.
Never regenerate one.
"""

import json
from pathlib import Path

import pytest

import stylebreak
from stylebreak.config.manifest import FORMAT

DIRECTORIES = sorted(Path(__file__).parent.glob("formats/*/"))


def test_every_format_has_its_directories():
    versions = {json.loads((path / "model.json").read_text())["format"] for path in DIRECTORIES}
    assert versions == set(range(1, FORMAT + 1))


@pytest.mark.parametrize("device", ["cpu", "cpu:0"])
@pytest.mark.parametrize("directory", DIRECTORIES, ids=lambda directory: directory.name)
def test_a_saved_model_gives_its_probabilities(directory, device):
    expected = json.loads((directory / "expected.json").read_text("utf-8"))
    actual = stylebreak.load(directory, device).analyze(expected["segments"]).probabilities
    assert actual == pytest.approx(expected["probabilities"], abs=1e-3)
