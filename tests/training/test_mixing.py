import random
from itertools import pairwise

import numpy as np
import pytest

from stylebreak.datasets.authors import AuthoredText
from stylebreak.training.collection import build_collections
from stylebreak.training.contrastive import _sample_crops
from stylebreak.training.dev_split import split_authors
from stylebreak.training.mixing.prose import ProseMixer
from stylebreak.training.mixing.sentence_chains import SentenceChainMixer

SUBJECTS = [[f"subject{subject}word{index}" for index in range(8)] for subject in range(3)]


def build_text(author, subject, paragraph_count=12):
    """Every sentence starts with the author's name."""
    rng = random.Random(f"{author}{subject}")
    lines = [
        f"{author.upper()} {' '.join(rng.choices(SUBJECTS[subject], k=9))}."
        for _ in range(paragraph_count)
    ]
    return AuthoredText("collection", author, f"title{subject}", "\n".join(lines))


def list_authors(document):
    return [segment.split()[0] for segment in document.segments]


TEXTS = [build_text(f"a{author}", subject) for author in range(8) for subject in range(3)]


@pytest.mark.parametrize("mixer_class", [ProseMixer, SentenceChainMixer])
def test_labels_follow_the_authors(mixer_class):
    documents = mixer_class(build_collections(TEXTS), 16).sample_documents(
        60, np.random.default_rng(0)
    )
    assert len(documents) == 60
    for document in documents:
        assert document.changes == [int(a != b) for a, b in pairwise(list_authors(document))]
        assert len(set(document.segments)) == len(document.segments)


def test_every_scenario_has_unchanged_documents_and_insertions_share_the_subject():
    mixer = ProseMixer(build_collections(TEXTS), 16)
    documents = mixer.sample_documents(300, np.random.default_rng(0))
    assert len({(document.genre, any(document.changes)) for document in documents}) == 6
    for document in documents:
        if document.genre == "insertions":
            assert len({segment.split()[1][:8] for segment in document.segments}) == 1


def test_two_generated_labels_never_share_a_document():
    texts = [*TEXTS[:6], *(build_text(f"llm-{index}", 0) for index in range(4))]
    documents = ProseMixer(build_collections(texts), 16).sample_documents(
        200, np.random.default_rng(0)
    )
    counts = {sum(name.startswith("LLM") for name in set(list_authors(d))) for d in documents}
    assert counts == {0, 1}


def test_dev_authors_and_their_paragraphs_stay_out_of_train():
    signature = "\nSent from my phone."
    texts = [AuthoredText("c", text.author, text.title, text.text + signature) for text in TEXTS]
    train, dev = split_authors(texts, 0.25)
    assert len({text.author for text in dev} - {text.author for text in train}) == 2
    train_paragraphs = {paragraph for text in train for paragraph in text.paragraphs}
    assert not train_paragraphs & {paragraph for text in dev for paragraph in text.paragraphs}


def test_the_two_views_of_one_text_do_not_overlap():
    rng, text = np.random.default_rng(0), build_text("a", 0, 30)
    for _ in range(50):
        crops = _sample_crops(text, [text], 100, rng)
        first_end = max(text.text.index(crop) + len(crop) for crop in crops[:2])
        assert first_end <= min(text.text.index(crop) for crop in crops[2:])
