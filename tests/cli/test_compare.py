import csv
import json
import shutil

import pytest

from stylebreak.batch.systems import name_systems
from stylebreak.cli import main


def test_models_that_differ_only_in_seed_are_one_system(model, tmp_path):
    for name, key, value in (("a", "seed", 2), ("b", "seed", 1), ("c", "epochs", 9)):
        path = shutil.copytree(model, tmp_path / name) / "model.json"
        manifest = json.loads(path.read_text())
        manifest["recipe"]["training"][key] = value
        path.write_text(json.dumps(manifest))
    a, b, c = (str(tmp_path / name) for name in "abc")
    assert name_systems([a, b, c]) == {a: [b, a], c: [c]}
    assert name_systems([f"x={a}", f"y={b}", f"x={c}"]) == {"x": [c, a], "y": [b]}


@pytest.fixture(scope="module")
def zeros(data, model, tmp_path_factory):
    output = tmp_path_factory.mktemp("zeros")
    options = ["--model", str(model), "--split", "validation", "--threshold", "1"]
    assert main(["predict", "-i", str(data), "-o", str(output), *options]) == 0
    return output


def test_a_model_against_solutions(cli, data, model, zeros, tmp_path):
    command = ["compare", data, f"@zeros={zeros}", f"a_b|c={model}", "--split", "validation"]
    result = cli(*command, "--format", "csv", "--plot", tmp_path / "plot.svg")
    rows = list(csv.DictReader(result.out.splitlines()))
    assert [(row["level"], row["system"]) for row in rows] == [
        (level, system) for level in ("easy", "hard") for system in ("'@zeros", "a_b|c")
    ]
    scored = json.loads(cli("evaluate", data, zeros, "--split", "validation", "--json").out)["hard"]
    trained = json.loads((model / "model.json").read_text())["scores"]["hard"]["f1"]
    for key in ("f1", "f1_low", "f1_high"):
        assert float(rows[2][key]) == pytest.approx(scored[key], abs=1e-5)
    assert float(rows[3]["difference"]) == pytest.approx(trained - scored["f1"], abs=1e-5)
    assert float(rows[3]["bootstrap_p"]) < 0.01
    assert [bool(row["boundaries_a_second"]) for row in rows] == [False, True] * 2
    assert "a_b|c" in (tmp_path / "plot.svg").read_text()
    assert r"| a\_b\|c " in cli(*command).out
    assert r"a\_b" in cli(*command, "--format", "latex").out


def test_an_unrelated_file_is_not_replaced_by_the_plot(cli, data, model, tmp_path):
    (paper := tmp_path / "paper.pdf").write_bytes(b"%PDF-1.7")
    result = cli("compare", data, model, "--plot", paper)
    assert (result.code, result.out, paper.read_bytes()) == (1, "", b"%PDF-1.7")
    assert "paper.pdf: exists and is not a plot" in result.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "at least one"),
        (["nothing"], "neither a model nor"),
        (["ZEROS", "ZEROS"], "given twice"),
        (["ZEROS", "--against", "other"], "--against must be"),
        (["ZEROS", "--plot", "plot.png"], "no speed"),
    ],
)
def test_an_error_names_its_cause(cli, data, zeros, options, cause):
    result = cli("compare", data, *(zeros if option == "ZEROS" else option for option in options))
    assert result.code == 1
    assert cause in result.err
