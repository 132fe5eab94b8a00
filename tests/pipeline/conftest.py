import random

import pytest

import stylebreak
from stylebreak.cli import main
from tests.support import TINY, build_set_options, generate_paragraph


@pytest.fixture(scope="session")
def style_model_directory(authors, memoized_exports, tmp_path_factory):
    """A tiny model of the design of `general`: a style encoder, a grid head and a decoder."""
    directory = tmp_path_factory.mktemp("models") / "own"
    encoder = ['encoder.name=""', 'encoder.source=""', "encoder.frozen=false"]
    encoder += ["encoder.buckets=512", "encoder.table_width=8", "encoder.width=32"]
    options = build_set_options(*TINY, *encoder, "training.mixed_documents=160")
    command = ["train", "--recipe", "general", "-i", authors, "-o", directory, "--epochs", 2]
    assert main([*map(str, command), "--device", "cpu", *options]) == 0
    return directory


@pytest.fixture(scope="session")
def analyzer(style_model_directory):
    return stylebreak.load(style_model_directory)


@pytest.fixture
def write_text(tmp_path):
    """Save a paragraph by each of `author_ids` under `tmp_path`, and return the file's path."""

    def write_paragraphs(name, author_ids):
        rng, path = random.Random(name), tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n\n".join(generate_paragraph(author, rng) for author in author_ids))
        return path

    return write_paragraphs
