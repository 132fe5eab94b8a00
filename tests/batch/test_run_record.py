"""--resume gives the result of a fresh run or is refused, and an unfinished run is not scored."""

import os
import shutil

import pytest

from tests.batch.helpers import interrupt_after, read_output


def assert_equals_fresh_run(predict, input_path, output, *options):
    assert predict(input_path, output.with_name("fresh"), *options).code == 0
    assert read_output(output) == read_output(output.with_name("fresh"))


def test_resume_replaces_what_the_interrupted_run_would_have(predict, input_path, tmp_path):
    output = tmp_path / "out"
    predict(input_path, output, "--threshold", 1)
    with interrupt_after(3):
        assert predict(input_path, output, "--threshold", 0).code == 130
    with interrupt_after(2):
        assert predict(input_path, output, "--threshold", 0, "--resume").code == 130
    result = predict(input_path, output, "--threshold", 0, "--resume")
    assert "3 documents, 5 solved before" in result.out
    assert_equals_fresh_run(predict, input_path, output, "--threshold", 0)


def test_resume_refuses_other_options_on_a_finished_output(predict, input_path, tmp_path):
    output = tmp_path / "out"
    predict(input_path, output)
    expected = read_output(output)
    for options in (["--threshold", 0], ["--segment", "sentences"], ["--probabilities"]):
        result = predict(input_path, output, "--resume", *options)
        assert (result.code, f"({options[0]} was " in result.err) == (1, True)
    assert "(--model was " in predict(input_path, output, "--resume", model="general").err
    assert read_output(output) == expected
    assert "0 documents, 8 solved before" in predict(input_path, output, "--resume").out


def test_resume_notices_an_edited_text(predict, inputs, input_path, tmp_path):
    output = tmp_path / "out"
    predict(input_path, output, "--probabilities")
    before = read_output(output)
    problem = inputs.directory / "problem-8.txt"
    first_line = problem.read_text().split("\n")[0]
    for path in (problem, inputs.jsonl):
        path.write_text(path.read_text().replace(first_line, "Coin, seed and mud?"))
        os.utime(path, (0, 0))
    result = predict(input_path, output, "--probabilities", "--resume")
    assert "1 documents, 7 solved before" in result.out
    assert read_output(output) != before
    assert_equals_fresh_run(predict, input_path, output, "--probabilities")


def test_resume_notices_another_level(predict, inputs, tmp_path):
    predict(shutil.copytree(inputs.directory, tmp_path / "easy"), tmp_path / "out")
    result = predict(inputs.directory.rename(tmp_path / "hard"), tmp_path / "out", "--resume")
    assert "8 documents, " in result.out


def test_resume_trusts_no_solution_without_a_record(predict, input_path, tmp_path):
    output = tmp_path / "out"
    predict(input_path, output, "--threshold", 0)
    (record,) = tmp_path.rglob("*.stylebreak-run")
    record.unlink()
    assert predict(input_path, output, "--resume").code == 0
    assert_equals_fresh_run(predict, input_path, output)


def test_resume_repairs_damaged_solutions(predict, inputs, tmp_path):
    predict(inputs.directory, output := tmp_path / "out")
    shutil.copy(output / "solution-problem-8.json", output / "solution-problem-1.json")
    (output / "solution-problem-2.json").write_text('{"chan')
    (output / "solution-problem-3.json").unlink()
    (output / ".solution-problem-3.json.0123abcd.tmp").write_text("{")
    assert "3 documents, 5 solved before" in predict(inputs.directory, output, "--resume").out
    assert [path.name for path in output.glob(".*")] == [".stylebreak-run"]
    assert_equals_fresh_run(predict, inputs.directory, output)


@pytest.mark.parametrize("command", ["evaluate", "compare"])
def test_an_interrupted_run_is_not_scored(cli, predict, data, tmp_path, command):
    split = ["--split", "validation"]
    predict(data, tmp_path, *split, "--threshold", 1)
    with interrupt_after(3):
        predict(data, tmp_path, *split)
    for subdirectory in ("", "easy", "hard"):
        result = cli(command, data / subdirectory, tmp_path / subdirectory, *split)
        assert (result.code, result.out) == (1, "")
        assert "is unfinished: it was interrupted" in result.err
    predict(data, tmp_path, *split, "--resume")
    assert cli(command, data, tmp_path, *split).code == 0
