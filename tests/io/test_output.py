"""Which paths may be replaced, and the lock on an output."""

import os

import pytest
from matplotlib.figure import Figure

from stylebreak.errors import StylebreakError
from stylebreak.io.figures import render
from stylebreak.io.output import lock_output, require_replaceable, write_output

COLUMNS = ("file", "score")
SOLUTION = b'{"id": 1, "changes": [0, 1]}\n'
GENERATOR_TAG = b'<meta name="generator" content="stylebreak">'


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("solutions", b""),
        ("solutions", SOLUTION * 2),
        ("solutions", SOLUTION + b'{"id": 2, "chan'),
        ("solutions", b'{"changes": [1], "multi-author": 1, "paragraph-authors": [1, 2]}'),
        ("html", b"<!DOCTYPE html>\n<head>" + GENERATOR_TAG),
        ("html", "<!DOCTYPE html>\n<head><title>a.txt · stylebreak</title>".encode()),
        ("csv", b"file,score\na.txt,1\n"),
        ("csv", b'\xef\xbb\xbf"file","score"\r\n'),
    ],
)
def test_an_earlier_output_is_replaced(tmp_path, kind, content):
    (path := tmp_path / "output").write_bytes(content)
    write_output(path, b"new", kind, COLUMNS)
    assert (path.read_bytes(), os.listdir(tmp_path)) == (b"new", ["output"])


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("solutions", b'{"id": 1, "text": "A corpus."}'),
        ("solutions", b'{"id": 1, "text": "A labelled corpus.", "changes": []}\n'),
        ("solutions", b'{"id": 1, "text": "Caf\xe9."}'),
        ("solutions", SOLUTION + b"a note\n"),
        ("solutions", b"a note"),
        ("solutions", b"[" * 100_000),
        ("html", b"PK\x03\x04"),
        ("html", b"<!DOCTYPE html><title>Thesis</title><body>" + GENERATOR_TAG),
        ("html", SOLUTION),
        ("csv", b"student,grade\n"),
        ("csv", b"file,score,my notes\n"),
        ("csv", b"x" * 200_000),
        ("plot", b"%PDF-1.5\n/PTEX.InfoDict << /Creator (stylebreak) >>"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_any_other_file_is_refused_by_name(tmp_path, kind, content):
    (path := tmp_path / "thesis").write_bytes(content)
    with pytest.raises(StylebreakError, match="thesis: exists and is not"):
        write_output(path, b"new", kind, COLUMNS)
    assert path.read_bytes() == content


@pytest.mark.parametrize("file_format", ["png", "svg", "pdf"])
def test_only_our_own_plots_are_replaced(tmp_path, file_format):
    path, figure = tmp_path / f"plot.{file_format}", Figure((1, 1))
    path.write_bytes(render(figure, file_format))
    write_output(path, b"", "plot")
    figure.savefig(path)
    with pytest.raises(StylebreakError, match="is not a plot"):
        require_replaceable(path, "plot")


@pytest.mark.parametrize("create", [os.mkdir, os.mkfifo])
def test_a_directory_or_a_pipe_is_refused(tmp_path, create):
    create(tmp_path / "output")
    with pytest.raises(StylebreakError, match="not a regular file"):
        require_replaceable(tmp_path / "output", "html")


def test_a_symbolic_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to("new/target")
    write_output(tmp_path / "link", b"content", "html")
    assert (tmp_path / "new/target").read_bytes() == b"content"


def test_a_lock_is_exclusive_and_leaves_nothing(tmp_path):
    paths = tmp_path / "out", tmp_path / "out/.lock"
    with lock_output(*paths):
        with pytest.raises(StylebreakError, match="another stylebreak run"), lock_output(*paths):
            pass
        assert paths[1].exists()
    assert os.listdir(tmp_path) == []
