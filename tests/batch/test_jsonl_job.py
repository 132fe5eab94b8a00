import json
import os
import unicodedata

import pytest

from tests.batch.helpers import interrupt_after, read_output

TEXT = "River stone water – the café’s bridge.\nFish bank “mud”, naïve water.\nMarket price trade!"


@pytest.fixture
def predict_lines(predict, tmp_path):
    def run_predict(content, *options, encoding="utf-8"):
        (tmp_path / "in.jsonl").write_bytes(content.encode(encoding))
        result = predict(tmp_path / "in.jsonl", tmp_path / "out.jsonl", *options)
        result.solutions = read_output(tmp_path / "out.jsonl")
        result.ids = [solution["id"] for solution in result.solutions]
        return result

    return run_predict


def format_line(key, text=TEXT):
    return json.dumps({"id": key, "text": text}, ensure_ascii=False) + "\n"


def test_json_lines_give_the_solutions_of_a_directory(predict, inputs, tmp_path):
    predict(inputs.directory, tmp_path / "out", "--probabilities")
    predict(inputs.jsonl, tmp_path / "out.jsonl", "--probabilities")
    solutions = read_output(tmp_path / "out")
    assert read_output(tmp_path / "out.jsonl") == [
        {"id": number, **solutions[f"solution-problem-{number}.json"]} for number in range(1, 9)
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_line_endings_do_not_matter(predict_lines, encoding):
    content = format_line("é") + "\n" + format_line(2, TEXT.replace("\n", "\r\n")).strip()
    if encoding != "cp1252":
        content += "\n" + format_line(3, unicodedata.normalize("NFD", TEXT))
    solutions = predict_lines(content.replace("\n", "\r\n"), encoding=encoding).solutions
    assert solutions[:2] == [{"id": "é", "changes": [0, 1]}, {"id": 2, "changes": [0, 1]}]
    assert solutions[-1]["changes"] == [0, 1]


def test_a_late_first_accent_is_decoded(predict_lines):
    padded = json.dumps({"id": 1, "text": "", "padding": "x" * 2**21})
    assert predict_lines(f"{padded}\n{format_line('é')}").ids == [1, "é"]


def test_bad_lines_are_named_and_the_rest_predicted(predict_lines):
    result = predict_lines(format_line(1) + '{\n{"text": "a"}\n' + format_line(4))
    assert (result.code, result.ids) == (1, [1, 4])
    locations = [line.split(": ")[1] for line in result.err.splitlines()[-2:]]
    assert [location[-6:] for location in locations] == ["line 2", "line 3"]


def test_an_oversized_line_is_named_and_the_rest_predicted(predict_lines):
    oversized = '{"id": 2, "text": "' + "a" * 53_000_000 + '"}\n'
    result = predict_lines(format_line(1) + oversized + format_line(3) + "{")
    assert (result.code, result.ids) == (1, [1, 3])
    assert "line 2: longer than the limit of 50 MB" in result.err
    assert "line 4: Invalid JSON" in result.err


def test_the_input_is_never_the_output(predict, inputs):
    assert "another file" in predict(inputs.jsonl, inputs.jsonl).err


@pytest.mark.parametrize("name", ["corpus.jsonl", "corpus.jsonl.partial"])
def test_an_unrelated_file_is_not_replaced(predict, inputs, tmp_path, name):
    (tmp_path / name).write_bytes(content := format_line("other").encode())
    result = predict(inputs.jsonl, tmp_path / "corpus.jsonl")
    assert (result.code, (tmp_path / name).read_bytes()) == (1, content)
    assert f"{name}: exists and is not a file of solutions" in result.err
    assert sorted(os.listdir(tmp_path)) == [name, "in", "in.jsonl"]


def test_a_file_that_appears_during_the_run_is_not_replaced(predict, inputs, tmp_path):
    output = tmp_path / "out.jsonl"
    with interrupt_after(1, lambda: output.write_text("notes")):
        assert predict(inputs.jsonl, output).code == 1
    assert output.read_text() == "notes"


def test_an_earlier_output_is_replaced_unless_no_line_is_a_problem(predict_lines):
    predict_lines(format_line(1) + format_line(2))
    assert predict_lines(format_line(3)).ids == [3]
    assert predict_lines("{\n").ids == [3]


def test_the_output_may_be_a_link_but_no_pipe(predict_lines, predict, tmp_path):
    (tmp_path / "out.jsonl").symlink_to("target.jsonl")
    assert predict_lines(format_line(1)).solutions == read_output(tmp_path / "target.jsonl")
    os.mkfifo(pipe := tmp_path / "pipe")
    assert "another file" in predict(tmp_path / "in.jsonl", pipe).err


def test_resume_follows_an_input_that_grew_or_shrank(predict_lines):
    predict_lines(format_line(1) + "{\n" + format_line(3))
    result = predict_lines(format_line(1) + format_line(2) + format_line(3), "--resume")
    assert (result.ids, "2 documents, 1 solved before" in result.out) == ([1, 2, 3], True)
    result = predict_lines(format_line(1) + format_line(2), "--resume")
    assert (result.ids, "0 documents, 2 solved before" in result.out) == ([1, 2], True)
    assert predict_lines(format_line(1) + format_line("2"), "--resume").ids == [1, "2"]
