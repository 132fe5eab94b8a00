"""`verify`, `encode`, and the script that fits a verifier."""

import json
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

import stylebreak
from scripts import fit_verifier
from stylebreak import StylebreakError
from stylebreak.io.prose import Document
from stylebreak.pipeline.embeddings import pack_chunks
from stylebreak.pipeline.familiarity import Vocabulary
from stylebreak.pipeline.verifier import VERIFIER_WEIGHTS, Verifier
from stylebreak.segmentation.segments import split_document
from tests.support import generate_paragraph


def generate_text(author_ids, seed=0):
    rng = random.Random(seed)
    return "\n\n".join(generate_paragraph(author, rng) for author in author_ids)


@pytest.fixture(scope="module")
def fitted_directory(style_model_directory, tmp_path_factory):
    root = tmp_path_factory.mktemp("fitted")
    records = [
        {"author": author, "text": generate_text([author] * 20, seed)}
        for author in range(100, 130)
        for seed in range(2)
    ]
    (root / "authors.jsonl").write_text("\n".join(map(json.dumps, records)))
    directory = shutil.copytree(style_model_directory, root / "fitted")
    fit_verifier.main(directory, root / "authors.jsonl", lineup_count=150)
    return directory


@pytest.fixture(scope="module")
def verifier(fitted_directory):
    return stylebreak.load(fitted_directory)


@pytest.fixture
def known(write_text, tmp_path):
    for name, author in ("ann", 40), ("bo", 41), ("cy", 42):
        for number in range(2):
            write_text(f"known/{name}/{number}.txt", [author] * 10)
    return tmp_path / "known"


def test_the_author_or_none_of_the_candidates(cli, fitted_directory, known, write_text, tmp_path):
    files = (
        write_text("by-bo.txt", [41] * 20),
        tmp_path / "missing.txt",
        write_text("by-di.txt", [43] * 20),
    )
    arguments = "verify", *files, "--known", known, "--model", fitted_directory
    run = cli(*arguments, "--json")
    assert run.code == 1 and "missing.txt" in run.err
    match, stranger = map(json.loads, run.out.splitlines())
    assert (match["file"], match["likely_author"], match["is_calibrated"]) == (
        str(files[0]),
        "bo",
        True,
    )
    assert match["probabilities"]["bo"] > 0.8 and match["probabilities"]["ann"] < 0.2
    assert stranger["likely_author"] is None and sum(stranger["probabilities"].values()) < 0.5
    run = cli(*arguments, "--html", tmp_path / "report.html")
    assert "by-bo.txt: Resembles the known writing of bo" in run.out
    assert "by-di.txt: No match with any of the 3 candidates." in run.out
    assert run.out.count("no proof of misconduct") == 1
    assert files[0].read_text().split("\n")[-1] in (tmp_path / "report.html").read_text("utf-8")


def test_one_candidate(verifier, known):
    own, other = verifier.verify_many([generate_text([n] * 20) for n in (40, 41)], known / "ann")
    assert list(own.probabilities) == ["ann"]
    assert own.probabilities["ann"] > 0.5 > other.probabilities["ann"]


def test_the_parts_follow_the_author(verifier):
    known = {name: [generate_text([author] * 20, 1)] for name, author in [("ann", 40), ("bo", 41)]}
    text = generate_text([40] * 40 + [41] * 40)
    parts = verifier.verify(text, known).parts
    assert (parts[0].start, parts[-1].end) == (0, len(text))
    assert parts[0].probabilities["ann"] > 0.5 > parts[0].probabilities["bo"]
    assert parts[-1].probabilities["bo"] > 0.5 > parts[-1].probabilities["ann"]


def test_a_known_copy_of_the_questioned_text_is_no_evidence(verifier, known, write_text):
    path = write_text("by-di.txt", [43] * 20)
    expected = verifier.verify(path, known).probabilities
    copy = shutil.copy(path, known / "ann")
    result = verifier.verify(path, known)
    assert (result.probabilities, result.duplicates) == (expected, [copy])
    with pytest.raises(StylebreakError, match="only known text is a copy"):
        verifier.verify(path, {"di": [path]})


@pytest.mark.parametrize(
    ("name", "cause"),
    [("loose.txt", "belongs to no candidate"), ("bo/empty.txt", "no running text")],
)
def test_unusable_known_writing_is_refused(verifier, known, name, cause):
    (known / name).write_text("")
    with pytest.raises(StylebreakError, match=f"{name}: .*{cause}"):
        verifier.verify(generate_text([40]), known)


def test_the_report_replaces_no_unrelated_file(cli, fitted_directory, known, write_text):
    path, page = write_text("a.txt", [40] * 4), write_text("page.html", [41])
    content = page.read_text()
    run = cli("verify", path, "--known", known, "--model", fitted_directory, "--html", page)
    assert (run.code, page.read_text()) == (1, content)


def test_a_model_without_a_verifier_uses_its_decoder(analyzer, known):
    result = analyzer.verify(generate_text([41] * 20), known)
    assert (result.likely_author, result.is_calibrated) == ("bo", False)
    assert "not calibrated" in result.to_html()


def test_a_model_without_a_style_encoder_is_refused(cli, model, known):
    run = cli("verify", known / "ann/0.txt", "--known", known, "--model", model)
    assert run.code == 1 and "needs a model with a style encoder" in run.err


def test_a_verifier_of_another_encoder_or_a_damaged_one(verifier, fitted_directory, tmp_path):
    manifest = verifier.model.manifest
    assert Verifier.load(fitted_directory, manifest.model_copy(update={"checksums": {}})) is None
    (tmp_path / VERIFIER_WEIGHTS).write_bytes(b"damaged")
    with pytest.raises(StylebreakError, match="damaged"):
        Verifier.load(tmp_path, manifest)


def test_a_text_in_an_unseen_vocabulary_is_unfamiliar(verifier):
    training = [generate_text([40] * 20, 1)]
    vocabulary = Vocabulary.fit(training, [generate_text([40] * 15 + [42] * 5, 2)])
    analyzer = stylebreak.Analyzer(
        verifier.model, "", replace(verifier.verifier, vocabulary=vocabulary)
    )
    texts = [generate_text([40] * 20), generate_text([41] * 20)]
    for results in analyzer.analyze_many(texts), analyzer.verify_many(texts, {"ann": training}):
        assert [result.limitations for result in results] == [[], ["unfamiliar"]]


def test_encode(analyzer):
    embeddings = analyzer.encode(
        [generate_text([n] * 9, seed) for seed, n in enumerate([40, 40, 41])]
    )
    assert (embeddings.shape, embeddings.dtype) == ((3, 32), np.float32)
    cosines = embeddings @ embeddings.T
    assert np.diag(cosines) == pytest.approx(1, abs=1e-5)
    assert 1 - cosines[0, 2] > 5 * (1 - cosines[0, 1])
    assert analyzer.encode([]).shape == (0, 32)
    with pytest.raises(StylebreakError, match="list of documents"):
        analyzer.encode("One text.")


@pytest.mark.parametrize(
    "text", ["word " * 2000 + "end", "x" * 5000, "A sentence. " * 500 + "End."]
)
def test_chunks_cover_the_text_and_fit_the_encoder(text):
    document = Document(text, "")
    chunks = pack_chunks(document, split_document(document, "sentences"))
    assert "".join(chunk.text for chunk in chunks).replace(" ", "") == text.replace(" ", "")
    assert max(len(chunk.text) for chunk in chunks) <= 1400
