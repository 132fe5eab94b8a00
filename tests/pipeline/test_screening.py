"""`analyze` on a directory."""

import csv
import json
import re
from pathlib import Path

import pytest

from stylebreak import StylebreakError


@pytest.fixture
def submissions(write_text, tmp_path):
    write_text("class/alone.txt", [32] * 8)
    write_text("class/late/=SUM(1).txt", [30] * 4 + [31] * 4)
    write_text("class/late/alone.txt", [33] * 8)
    for name in ".hidden.txt", "~$lock.docx", "grades.xlsx":
        write_text(f"class/{name}", [30])
    (tmp_path / "class/old.doc").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(600))
    return tmp_path / "class"


def test_the_library_ranks_and_lists_every_file(analyzer, submissions):
    screening = analyzer.screen(submissions)
    assert screening.ranked[0].document.name == str(submissions / "late/=SUM(1).txt")
    assert screening.skipped == [submissions / "grades.xlsx"]
    records = screening.to_records()
    assert [record["rank"] for record in records] == [1, 2, 3, None]
    assert [record["change_count"] for record in records] == [1, 0, 0, None]
    assert "legacy Word file" in records[-1]["error"]


def test_a_document_that_is_too_short_for_the_options_fails_alone(analyzer, write_text):
    paths = [write_text("short.txt", [30] * 2), write_text("long.txt", [30] * 6)]
    screening = analyzer.screen(paths, authors=3)
    assert len(screening.results) == 1
    assert screening.failures == [
        (str(paths[0]), "2 segments are too few for authors=3 with min_passage=1")
    ]


def test_the_command(cli, style_model_directory, submissions, monkeypatch):
    monkeypatch.chdir(submissions / "late")
    arguments = "analyze", ".", "../old.doc", "--model", style_model_directory
    run = cli(*arguments, "--csv", "table.csv")
    assert run.code == 1
    assert "old.doc: a legacy Word file" in run.err
    assert re.search(r"^1 .*=SUM\(1\)\.txt.*\n2 .*alone\.txt", run.out, re.M)
    assert run.out.count("no proof of misconduct") == 1
    with Path("table.csv").open(encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["file"] for row in rows] == ["'=SUM(1).txt", "alone.txt", "../old.doc"]
    outputs = list(map(json.loads, cli(*arguments, "--json").out.splitlines()))
    assert [output["document_probability"] for output in outputs] == pytest.approx(
        [float(row["document_probability"]) for row in rows[:2]], rel=1e-4
    )


def test_an_index_inside_the_input_is_not_read_again(cli, style_model_directory, submissions):
    report = submissions / "report"
    arguments = "analyze", submissions, "--model", style_model_directory, "--html", report
    assert cli(*arguments).out == cli(*arguments).out
    index = (report / "index.html").read_text("utf-8")
    links = re.findall(r'<a href="([\w-]+\.html)"><bdi>(.*?)</bdi>', index)
    assert len(links) == len(list(report.iterdir())) - 1 == 3
    for url, name in links:
        assert (submissions / name).read_text().split("\n")[0] in (report / url).read_text("utf-8")
    assert "legacy Word file" in index and "grades.xlsx" in index

    (report / links[0][0]).write_text("My notes.")
    assert links[0][0] in cli(*arguments).err
    assert (report / links[0][0]).read_text() == "My notes."


def test_an_empty_directory_and_a_link_cycle(analyzer, write_text, tmp_path):
    with pytest.raises(StylebreakError, match="holds no file"):
        analyzer.screen(tmp_path)
    write_text("inner/a.txt", [30] * 3)
    (tmp_path / "inner/loop").symlink_to(tmp_path)
    assert len(analyzer.screen(tmp_path).results) == 1
