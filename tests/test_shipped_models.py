"""The shipped models' probabilities change only when their weights do."""

import json
from pathlib import Path

import pytest

import stylebreak
from stylebreak.persistence.catalog import list_shipped_models
from stylebreak.segmentation.segments import read_segments
from tests.support import ROOT

EXPECTED = json.loads(Path(__file__).with_name("shipped_probabilities.json").read_text())


@pytest.mark.parametrize("name", list_shipped_models())
def test_a_shipped_model_gives_its_pinned_probabilities(name):
    paths = sorted(ROOT.glob("sample/easy/problem-*.txt"))
    segments = [segment for path in paths for segment in read_segments(path)]
    probabilities = stylebreak.load(name).analyze(segments).probabilities
    # Activations are rounded to 8 bits, and the rounding depends on the processor's kernels.
    assert probabilities == pytest.approx(EXPECTED[name], abs=0.03)
