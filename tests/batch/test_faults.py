"""Killed processes, a full disk, and input past the limits."""

import io
import resource
import signal
import zipfile
from contextlib import contextmanager
from functools import partial

import docx
import pytest

from stylebreak.persistence.directory import read_model
from tests.batch.helpers import interrupt_after, read_output
from tests.support import TINY, build_set_options, run_python, start_python, wait_for, wait_for_exit

PAUSED_PREDICTION = """
import signal, sys, time
sys.path.append("tests/batch")
from helpers import interrupt_after
from stylebreak.cli import main

def pause():
    print("paused", flush=True)
    time.sleep(60)

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
with interrupt_after(3, pause):
    sys.exit(main(["predict", *sys.argv[1:]]))
"""


def set_limits(**limits):
    for name, value in limits.items():
        resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))


@contextmanager
def limit_file_size(byte_count):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(
    ("input_path", "signal_number"),
    [("jsonl", signal.SIGKILL), ("directory", signal.SIGKILL), ("jsonl", signal.SIGINT)],
    indirect=["input_path"],
)
def test_a_run_locks_its_output_until_it_is_killed(
    predict, model, input_path, tmp_path, signal_number
):
    output = tmp_path / "out"
    process = start_python(
        "-c", PAUSED_PREDICTION, "-i", input_path, "-o", output, "--model", model
    )
    try:
        assert process.stdout.readline() == "paused\n"
        second = predict(input_path, output, "--threshold", 0)
    finally:
        process.send_signal(signal_number)
        first = wait_for_exit(process)
    assert second.code == 1
    assert second.err == f"stylebreak: {output}: another stylebreak run is writing it\n"
    assert first.returncode == (130 if signal_number == signal.SIGINT else -signal_number)
    assert "Traceback" not in first.stderr
    assert not output.is_file()
    assert "5 documents, 3 solved before" in predict(input_path, output, "--resume").out
    (hidden_file,) = tmp_path.rglob(".*")
    assert hidden_file.name.endswith(".stylebreak-run")
    predict(input_path, tmp_path / "fresh")
    assert read_output(output) == read_output(tmp_path / "fresh")


@pytest.mark.parametrize("byte_count", [10, 150])
def test_a_disk_that_fills_during_prediction(predict, input_path, tmp_path, byte_count):
    output = tmp_path / "out"
    with interrupt_after(1):
        predict(input_path, output)
    with limit_file_size(byte_count):
        result = predict(input_path, output, "--resume")
    assert (result.code, result.err.count("stylebreak: ")) == (1, 1)
    assert result.err.splitlines()[-1].startswith(f"stylebreak: cannot write {tmp_path}")
    assert "solved before" in predict(input_path, output, "--resume").out
    predict(input_path, tmp_path / "fresh")
    assert read_output(output) == read_output(tmp_path / "fresh")


def test_training_survives_a_kill_and_a_full_disk(cli, data, tmp_path):
    tiny = build_set_options(*TINY, "encoder.buckets=512", "training.checks=4")
    options = ["-i", data, "--recipe", "ngrams", "--epochs", 2, "--device", "cpu", *tiny]
    output, checkpoint = tmp_path / "run/model", tmp_path / "run/model.checkpoint"
    process = start_python("train.py", *options, "-o", output)
    wait_for(checkpoint.exists, process)
    process.kill()
    wait_for_exit(process)
    before = checkpoint.read_bytes()

    with limit_file_size(len(before) // 2):
        result = cli("train", *options, "-o", output)
    assert result.err.splitlines()[-1] == f"stylebreak: cannot write {checkpoint}: File too large"
    assert (checkpoint.read_bytes(), output.exists()) == (before, False)

    assert "Resuming" in cli("train", *options, "-o", output).err
    assert list(output.parent.iterdir()) == [output]
    assert read_model(output).manifest.provenance.steps > 0


def write_repeated(text, count, path):
    path.write_text(text * count)


def write_sparse(path):
    with path.open("wb") as stream:
        stream.truncate(10**10)


def write_zip_bomb(path):
    docx.Document().save(template := io.BytesIO())
    with (
        zipfile.ZipFile(template) as source,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name in source.namelist():
            is_body = name == "word/document.xml"
            archive.writestr(name, bytes(201 * 10**6) if is_body else source.read(name))


@pytest.mark.parametrize(
    ("name", "write_file", "cause"),
    [
        ("problem-1.txt", write_sparse, "50 MB"),
        ("problem-1.txt", partial(write_repeated, "a\n", 24_000_000), "1,000,000 lines"),
        ("problem-1.txt", partial(write_repeated, "Some words.\n", 200_001), "200,000 segments"),
        ("long.md", partial(write_repeated, "a\n\n", 16_000_000), "1,000,000 lines"),
        ("long.txt", partial(write_repeated, "Some words.\n\n", 200_001), "200,000 paragraphs"),
        ("long.docx", write_zip_bomb, "200,000,000 bytes"),
    ],
)
def test_input_past_a_limit_is_refused_in_bounded_memory_and_time(
    tmp_path, name, write_file, cause
):
    write_file(tmp_path / name)
    command = ["analyze", tmp_path / name]
    if name.startswith("problem"):
        command = ["predict", "-i", tmp_path, "-o", tmp_path / "out", "--model", "general"]
    threads = {"OPENBLAS_NUM_THREADS": "1"}  # each thread reserves memory
    result = run_python(
        "-m",
        "stylebreak",
        *command,
        env=threads,
        preexec_fn=partial(set_limits, DATA=2**30, CPU=30),
    )
    assert result.returncode == 1
    assert result.stderr.startswith(f"stylebreak: {tmp_path / name}: ")
    assert cause in result.stderr
