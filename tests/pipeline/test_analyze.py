"""`analyze` on single documents, through the library and the command."""

import io
import json
import random
import sys
from contextlib import contextmanager
from itertools import pairwise

import pytest

from stylebreak import StylebreakError
from tests.support import generate_paragraph


def generate_segments(author_ids):
    rng = random.Random(0)
    segments = [generate_paragraph(author, rng) for author in author_ids]
    return segments, [int(first != second) for first, second in pairwise(author_ids)]


SEGMENTS, CHANGES = generate_segments([30, 30, 30, 31, 31, 31, 30, 30, 30])
REFERENCE = "Abara, J. (2019). Walking and the town. Journal of Street Studies, 12(2), 101–128."


def test_a_returning_author_gets_the_same_letter(analyzer):
    result = analyzer.analyze("\n\n".join(SEGMENTS))
    assert result.changes == CHANGES
    assert [passage.author for passage in result.passages] == ["A", "B", "A"]
    middle = result.passages[1]
    assert (middle.first_segment, middle.last_segment) == (3, 5)
    assert result.text[middle.start : middle.end] == "\n\n".join(SEGMENTS[3:6])
    assert analyzer.analyze(SEGMENTS) == result


def test_an_author_who_returns_many_windows_later(analyzer):
    segments, changes = generate_segments([30] * 30 + [31] * 45 + [30] * 30)
    result = analyzer.analyze(segments)
    assert result.changes == changes
    assert [passage.author for passage in result.passages] == ["A", "B", "A"]


def test_many_documents_with_progress(analyzer):
    one_author, _ = generate_segments([32] * 8)
    counts = []
    results = analyzer.analyze_many(iter([SEGMENTS, one_author]), progress=counts.append)
    assert ([result.changes for result in results], counts) == ([CHANGES, [0] * 7], [1, 2])
    assert results[0].document_probability > 0.5 > results[1].document_probability


def test_progress_advances_within_one_long_document(analyzer, monkeypatch):
    amounts = []

    @contextmanager
    def record_progress(*_):
        yield amounts.append

    monkeypatch.setattr("stylebreak.api.track_progress", record_progress)
    analyzer.analyze(generate_segments([30] * 100)[0])
    assert amounts == sorted(amounts)
    assert amounts[0] < 0.3 and amounts[-1] == 1


def test_a_given_author_count_splits_at_the_change_of_style(analyzer):
    segments, changes = generate_segments([30] * 12 + [31] * 7)
    assert analyzer.analyze(segments, authors=2, threshold=1).changes == changes


def test_too_many_given_authors_are_reported(cli, style_model_directory, write_text):
    path = write_text("one.txt", [32] * 24)
    arguments = "analyze", path, "--model", style_model_directory, "--authors", 3
    assert "3 authors given, but the evidence supports only 1" in cli(*arguments).out
    output = json.loads(cli(*arguments, "--json").out)
    sizes = [
        passage["last_segment"] - passage["first_segment"] + 1 for passage in output["passages"]
    ]
    assert (len(sizes), output["estimated_author_count"]) == (3, 1)
    assert min(sizes) >= 2


def test_an_unmarked_insertion_is_the_least_typical_passage(analyzer):
    segments, _ = generate_segments([30] * 20 + [31] * 4 + [30] * 20)
    result = analyzer.analyze(segments, threshold=1)
    assert not any(result.changes)
    assert len(result.atypical_passages) == 3
    assert len(set(result.atypical_passages[0].segments) & {20, 21, 22, 23}) >= 3


def test_limitations(analyzer):
    assert analyzer.analyze(SEGMENTS).limitations == ["too-short"]
    assert analyzer.analyze(SEGMENTS * 2).limitations == []
    assert analyzer.analyze(["長い文章を書く。" * 30] * 2).limitations == []


def test_sections_compare_chapters(analyzer, tmp_path):
    segments, _ = generate_segments([30] * 12 + [31] * 6 + [30] * 6)
    chapters = ["\n\n".join([f"# Chapter {n}", *segments[6 * n : 6 * n + 6]]) for n in range(4)]
    (path := tmp_path / "book.md").write_text("\n\n".join(chapters))
    result = analyzer.analyze(path, segment="sections")
    assert result.segment_authors == ["A", "A", "B", "A"]
    assert result.to_dict()["change_locations"] == [{"line": 31}, {"line": 45}]
    with pytest.raises(StylebreakError, match="sections start at headings"):
        analyzer.analyze("\n\n".join(segments), segment="sections")


def test_excluded_blocks_and_locations(cli, analyzer, style_model_directory, tmp_path):
    blocks = ["# Title", *SEGMENTS[:2], "> A quotation, set apart.", *SEGMENTS[2:]]
    (path := tmp_path / "a.md").write_text("\n\n".join([*blocks, "## References", REFERENCE]))
    arguments = "analyze", path, "--model", style_model_directory
    terminal = cli(*arguments).out
    assert "  excluded: 2 headings, 1 quotation, 1 reference\n" in terminal
    assert "at line 11" in terminal
    output = json.loads(cli(*arguments, "--json").out)
    assert output["probabilities"] == analyzer.analyze(SEGMENTS).probabilities
    assert output["segments"][2]["location"] == {"line": 9}
    assert output["change_locations"] == [{"line": 11}, {"line": 17}]
    assert output["excluded"][1] == {
        "text": "A quotation, set apart.",
        "reason": "quotations",
        "offset": output["segments"][2]["start"],
        "location": {"line": 7},
    }
    output = json.loads(cli(*arguments, "--json", "--include", "references,quotations").out)
    assert {block["reason"] for block in output["excluded"]} == {"headings"}
    assert output["text"] == analyzer.analyze(path, include=["references", "quotations"]).text
    assert REFERENCE in output["text"]
    assert "not 'quotes'" in cli(*arguments, "--include", "quotes").err


def test_records_and_json(analyzer):
    result = analyzer.analyze("\n\n".join(SEGMENTS))
    records = result.to_records()
    assert [record["text"] for record in records] == SEGMENTS
    assert [record["change"] for record in records] == [0, *CHANGES]
    assert [record["probability"] for record in records] == [None, *result.probabilities]
    assert (records[3]["author"], records[3]["location"]) == ("B", "line 7")
    assert json.loads(json.dumps(result.to_dict())) == result.to_dict()


@pytest.mark.parametrize("level", ["easy", "hard"])
def test_lines_agree_with_predict(cli, model, data, level, tmp_path):
    problems = tmp_path / level
    problems.mkdir()
    for path in (data / level / "validation").glob("problem-?.txt"):
        (problems / path.name).write_text(f"A Title\n- {path.read_text()}\n{REFERENCE}")
    cli("predict", "-i", problems, "-o", tmp_path / "out", "--model", model, "--probabilities")
    options = "--model", model, "--segment", "lines", "--level", level, "--json"
    outputs = list(map(json.loads, cli("analyze", problems, *options).out.splitlines()))
    assert len(outputs) == 9
    for output in outputs:
        (path,) = (tmp_path / "out").rglob(f"solution-problem-{output['file'][-5]}.json")
        solution = json.loads(path.read_text())
        assert solution == {key: output[key] for key in ("changes", "probabilities")}


def test_the_command(cli, style_model_directory, tmp_path, monkeypatch):
    (good := tmp_path / "good.txt").write_text(" ".join(SEGMENTS))
    (short := tmp_path / "short.txt").write_text("One sentence.")
    options = ["--model", style_model_directory, "--segment", "sentences"]
    run = cli("analyze", short, good, good, *options, "--html", tmp_path / "r.html")
    assert run.code == 1
    assert "short.txt: the text is one segment" in run.err
    assert run.out.count("2 changes of style found in 9 segments; 2 authors estimated") == 2
    assert run.out.count("no proof of misconduct") == 1
    assert "B → A after segment 6" in run.out
    assert SEGMENTS[4] in (tmp_path / "r.html").read_text()

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(good.read_bytes())))
    output = json.loads(cli("analyze", "-", "--json", *options).out)
    assert [output["text"][s["start"] : s["end"]] for s in output["segments"]] == SEGMENTS
    assert output["changes"] == CHANGES


@pytest.mark.parametrize(
    ("option", "name"),
    [
        ("--html", "thesis.html"),
        ("--html", "thesis.docx"),
        ("--html", "thesis"),
        ("--html", "site/index.html"),
        ("--csv", "grades.csv"),
    ],
)
def test_no_output_replaces_an_unrelated_file(cli, style_model_directory, write_text, option, name):
    essay, target = write_text("essay.txt", [30] * 4), write_text(name, [31])
    content, output = target.read_text(), target.parent if "/" in name else target
    arguments = "analyze", essay, "--model", style_model_directory, option, output
    run = cli(*arguments)
    assert (run.code, run.out, target.read_text()) == (1, "", content)
    assert str(target) in run.err
    if not name.endswith(".docx"):
        target.unlink()
        assert [cli(*arguments).code for _ in range(2)] == [0, 0]


def test_escape_sequences_stay_text(cli, style_model_directory, write_text, tmp_path):
    path = write_text("in/a\x1b[2J\nb.txt", [30] * 3 + [31] * 3)
    path.write_text(path.read_text().replace(" ", " \x1b[31m", 1))
    (tmp_path / "in/c\x1b[2J.txt").write_text("")
    for arguments in [path], [path.parent], [path.parent, "--json"]:
        run = cli("analyze", *arguments, "--model", style_model_directory)
        assert "\x1b" not in run.out + run.err
        assert "[2J" in run.out and "\nb.txt" not in run.out
