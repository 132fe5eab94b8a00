import json
import random
import shutil
import subprocess
import sys

import pytest

from stylebreak.persistence.directory import read_model
from stylebreak.pipeline.model import Model
from tests.batch.helpers import read_output
from tests.support import ROOT, generate_document, read_solutions, write_problems

SEGMENTS = [
    "River stone water bridge boat.",
    "Fish bank mud – river’s “stone” water.",
    "Market price trade stock money!",
    "Loan debt coin market price!",
]
CLEAN = "\n".join(SEGMENTS)


@pytest.fixture
def predict_files(cli, model, tmp_path):
    def run_predict(files, *options):
        for name, content in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )
        result = cli(
            "predict", "-i", tmp_path / "in", "-o", tmp_path / "out", "--model", model, *options
        )
        result.solutions = read_solutions(tmp_path / "out")
        return result

    return run_predict


def test_a_dry_run_scores_what_training_reported(cli, data, model, tmp_path):
    result = cli("predict", "-i", data, "-o", tmp_path, "--split", "validation", "--model", model)
    assert result.code == 0
    assert "24 documents" in result.out
    scores = json.loads(cli("evaluate", data, tmp_path, "--split", "validation", "--json").out)
    assert scores == json.loads((model / "model.json").read_text())["scores"]
    assert min(level["f1"] for level in scores.values()) > 0.95


def test_files_in_other_encodings_and_line_endings(predict_files):
    variants = [
        CLEAN,
        CLEAN.replace("\n", "\r\n") + "\r\n",
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n") + "\n",
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
    ]
    result = predict_files({f"problem-{index}.txt": text for index, text in enumerate(variants)})
    assert list(result.solutions.values()) == [[0, 1, 0]] * len(variants)


def test_files_without_a_boundary(predict_files):
    result = predict_files(
        {"problem-1.txt": "", "problem-2.txt": "One.\n", "problem-3.txt": "\n\n"}
    )
    assert (result.code, list(result.solutions.values())) == (0, [[], [], []])


def test_bad_files_are_named_and_the_rest_predicted(predict_files, tmp_path):
    predict_files({"problem-1.txt": CLEAN})  # whose solution must not outlive it
    (tmp_path / "in/problem-3.txt").symlink_to("nowhere")
    result = predict_files(
        {"problem-1.txt": random.Random(0).randbytes(4000), "problem-2.txt": CLEAN}
    )
    assert (result.code, result.solutions) == (1, {"solution-problem-2.json": [0, 1, 0]})
    assert "problem-1.txt: a binary file" in result.err
    assert "problem-3.txt: No such file" in result.err


@pytest.mark.parametrize(
    ("problems", "expected"),
    [
        (["easy/test/problem-1"], ["easy/solution-problem-1"]),
        (["Hard/valid/problem-1"], ["Hard/solution-problem-1"]),
        (["dataset-wide/problem-a"], ["dataset-wide/solution-problem-a"]),
        (["train/problem-1", "test/problem-2"], ["solution-problem-1", "solution-problem-2"]),
        (
            ["easy/train/problem-1", "easy/test/problem-1", "hard/test/problem-1"],
            [
                "easy/test/solution-problem-1",
                "easy/train/solution-problem-1",
                "hard/solution-problem-1",
            ],
        ),
    ],
)
def test_solutions_go_where_the_evaluator_looks(predict_files, problems, expected):
    result = predict_files({f"{name}.txt": CLEAN for name in problems})
    assert sorted(result.solutions) == [f"{name}.json" for name in expected]


def test_a_directory_above_the_input_does_not_set_the_level(cli, model, tmp_path):
    for parent in ("easy", "other"):
        write_problems(problems := tmp_path / parent / "project/input", 3)
        options = ["--model", model, "--probabilities"]
        assert cli("predict", "-i", problems, "-o", tmp_path / parent / "out", *options).code == 0
    assert read_output(tmp_path / "easy/out") == read_output(tmp_path / "other/out")


def test_a_file_that_is_no_solution_is_not_replaced(predict_files, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/solution-problem-2.json").write_text('{"changes": [1], "notes": "checked"}')
    result = predict_files({"problem-1.txt": CLEAN, "problem-2.txt": CLEAN})
    assert (result.code, result.solutions) == (1, {"solution-problem-2.json": [1]})
    assert "solution-problem-2.json: exists and is not" in result.err


def test_probabilities_are_the_models(predict_files, model, tmp_path):
    predict_files({"hard/problem-1.txt": CLEAN, "hard/problem-2.txt": ""}, "--probabilities")
    (expected,) = Model(read_model(model), "auto").predict_probabilities([SEGMENTS], "hard")
    assert read_output(tmp_path / "out/hard") == {
        "solution-problem-1.json": {"changes": [0, 1, 0], "probabilities": pytest.approx(expected)},
        "solution-problem-2.json": {"changes": [], "probabilities": []},
    }


@pytest.mark.parametrize(
    ("directory", "options", "has_authors"),
    [
        ("dataset-narrow", [], True),
        ("dataset2/test", [], True),
        ("dataset2/test", ["--no-author-labels"], False),
        ("easy", [], False),
        (".", ["--author-labels"], True),
    ],
)
def test_author_labels_by_layout_or_on_request(
    predict_files, tmp_path, directory, options, has_authors
):
    texts = ["\n".join([*SEGMENTS, *SEGMENTS[:2]]), "\n".join(SEGMENTS[:2]), SEGMENTS[0], ""]
    files = {f"{directory}/problem-{index}.txt": text for index, text in enumerate(texts)}
    predict_files(files, *options)
    expected = [
        {"changes": [0, 1, 0, 1, 0], "multi-author": 1, "paragraph-authors": [1, 1, 2, 2, 1, 1]},
        {"changes": [0], "multi-author": 0, "paragraph-authors": [1, 1]},
        {"changes": [], "multi-author": 0, "paragraph-authors": [1]},
        {"changes": [], "multi-author": 0, "paragraph-authors": []},
    ]
    if not has_authors:
        expected = [{"changes": solution["changes"]} for solution in expected]
    assert [solution for _, solution in sorted(read_output(tmp_path / "out").items())] == expected


def test_running_text_and_a_threshold(predict_files):
    files = {"problem-1.txt": f"{SEGMENTS[0]} {SEGMENTS[1]}\n\n{SEGMENTS[2]} {SEGMENTS[3]}"}
    assert [*predict_files(files, "--segment", "sentences").solutions.values()] == [[0, 1, 0]]
    assert [*predict_files(files, "--segment", "paragraphs").solutions.values()] == [[1]]
    assert [
        *predict_files(files, "--segment", "sentences", "--threshold", 0).solutions.values()
    ] == [[1, 1, 1]]


def test_a_document_of_many_windows(predict_files):
    segments, changes = generate_document(
        [index // 3 % 3 for index in range(100)], random.Random(0)
    )
    (predicted,) = predict_files({"problem-1.txt": "\n".join(segments)}).solutions.values()
    assert sum(a == b for a, b in zip(predicted, changes, strict=True)) >= 95


def test_the_torch_path_gives_the_same_answer(predict_files):
    assert [*predict_files({"problem-1.txt": CLEAN}, "--device", "cpu:0").solutions.values()] == [
        [0, 1, 0]
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-i", "missing", "-o", "out"], "no such directory"),
        (["-i", "empty", "-o", "out"], "holds no problem-*.txt"),
        (["-i", "in", "-o", "in/problem-1.txt/out"], "cannot write"),
        (["-i", "in", "-o", "out", "--split", "test"], "named test"),
        (["-i", "in", "-o", "out", "--model", "nothing"], "no model nothing"),
        (["-i", "in", "-o", "out", "--model", "empty"], "not a model directory"),
        (["-i", "in", "-o", "out", "--threshold", "2"], "between 0 and 1"),
        (["-i", "in", "-o", "out", "--device", "abacus"], "cannot use the device"),
        (["-i", "in"], "--output"),
    ],
)
def test_an_error_is_one_line(cli, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    write_problems(tmp_path / "in", 1)
    result = cli("predict", *options)
    assert result.code != 0
    assert cause in result.err.splitlines()[-1]
    assert result.err.count("stylebreak: ") == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("weights.safetensors", lambda old: old[:-1] + bytes([old[-1] ^ 1]), "checksum"),
        ("head.onnx", lambda old: old[:100], "checksum"),
        ("tokenizer.json", None, "tokenizer.json is missing"),
        ("model.json", lambda old: old[:50], "damaged"),
        (
            "model.json",
            lambda old: old.replace(b'"any"', b'"anx"', 1),
            "thresholds.anx",
        ),
        ("model.json", lambda old: old.replace(b'"format": ', b'"format": 9', 1), "is unknown"),
    ],
)
def test_a_damaged_model_is_refused(cli, data, model, tmp_path, name, damage, cause):
    path = shutil.copytree(model, tmp_path / "model") / name
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    result = cli("predict", "-i", data, "-o", tmp_path / "out", "--model", path.parent)
    assert (result.code, read_solutions(tmp_path / "out")) == (1, {})
    assert cause in result.err


def test_as_tira_runs_it_without_torch_and_writing_only_its_output(tmp_path_factory):
    from tira.check_format import _fmt, check_format

    root = tmp_path_factory.mktemp("tira")
    problems, output = shutil.copytree(ROOT / "sample", root / "in"), root / "out"
    (home := root / "home").mkdir()
    paths_before = set(root.rglob("*"))
    # A fresh environment, since importing stylebreak here has changed this process's.
    environment = {"HOME": home, "TMPDIR": home, "inputDataset": problems, "outputDir": output}
    command = [sys.executable, "-B", "-X", "importtime", ROOT / "predict.py", "--device", "cpu"]
    result = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert set(root.rglob("*")) - paths_before == {output, *output.rglob("*")}
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "transformers", "sklearn", "scipy", "stylebreak.training"}
    status, message = check_format(output / "easy", "multi-author-writing-style-analysis-solutions")
    assert status == _fmt.OK, message
