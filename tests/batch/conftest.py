import json
from types import SimpleNamespace

import pytest

from tests.support import write_problems


@pytest.fixture
def inputs(tmp_path):
    """The same eight documents as a directory and as JSON Lines."""
    directory, jsonl = tmp_path / "in", tmp_path / "in.jsonl"
    write_problems(directory, 8)
    records = (
        {"id": number, "text": (directory / f"problem-{number}.txt").read_text()}
        for number in range(1, 9)
    )
    jsonl.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return SimpleNamespace(directory=directory, jsonl=jsonl)


@pytest.fixture(params=["directory", "jsonl"])
def input_path(request, inputs):
    return getattr(inputs, request.param)


@pytest.fixture
def predict(cli, model):
    def run_predict(input_path, output, *options, model=model):
        return cli("predict", "-i", input_path, "-o", output, "--model", model, *options)

    return run_predict
