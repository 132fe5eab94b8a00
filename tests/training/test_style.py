"""A tiny style encoder, and heads over it, trained by the command."""

import random
import shutil
from itertools import pairwise

import numpy as np
import pytest
import torch

import stylebreak
from stylebreak.cli import main
from stylebreak.config.encoders import StyleSettings
from stylebreak.persistence.directory import ENCODER_AUTHORS, ENCODER_WEIGHTS, read_model
from stylebreak.training.contrastive import compute_info_nce
from tests.support import TINY, build_set_options, generate_paragraph

STYLE = [
    *("encoder.layers=1", "encoder.buckets=512", "encoder.table_width=8", "encoder.width=16"),
    *("training.batch=8", "training.mixed_documents=8", "training.checks=1"),
]


def train(*arguments):
    assert main(["train", "--device", "cpu", *map(str, arguments)]) == 0


def generate_segments(authors):
    rng = random.Random(0)
    return [generate_paragraph(author, rng) for author in authors]


@pytest.fixture(scope="module")
def style(tmp_path_factory, authors, encoder):
    directory = tmp_path_factory.mktemp("models") / "style"
    options = ["--recipe", "style", "--encoder", encoder, "--epochs", 12]
    train("-i", authors, "-o", directory, *options, *build_set_options(*STYLE))
    return directory


@pytest.fixture(scope="module")
def general(style, authors):
    directory = style.with_name("general")
    settings = build_set_options(*TINY, "training.mixed_documents=120")
    train("-i", authors, "-o", directory, "--encoder", style, "--epochs", 3, *settings)
    return directory


def test_unseen_authors_are_separated_on_both_backends(style):
    segments = generate_segments([30, 30, 31, 31])
    onnx, torch_embeddings = (
        stylebreak.load(style, device).model.encode_segments(segments)
        for device in ("cpu", "cpu:0")
    )
    assert onnx == pytest.approx(torch_embeddings, abs=0.02)
    units = onnx / np.linalg.norm(onnx, axis=1, keepdims=True)
    cosines = units @ units.T
    assert min(cosines[0, 1], cosines[2, 3]) > cosines[:2, 2:].max() + 0.1


def test_the_head_trains_on_unseen_authors_and_copies_the_encoder(style, general):
    assert read_model(general).files[ENCODER_WEIGHTS] == read_model(style).files[ENCODER_WEIGHTS]
    assert len(read_model(general).load_weights()[ENCODER_AUTHORS]) == 7  # of 12
    assert "Its frozen encoder was trained on" in (general / "README.md").read_text()


def test_a_head_is_refused_if_the_encoder_saw_every_author(cli, style, authors, tmp_path):
    from stylebreak.datasets.authors import read_authored_texts

    seen = set(read_model(style).load_weights()[ENCODER_AUTHORS].tolist())
    data = tmp_path / authors.name
    for author in {t.author for t in read_authored_texts(authors) if t.author_hash in seen}:
        shutil.copytree(authors / author, data / author)
    result = cli("train", "-i", data, "-o", tmp_path / "model", "--encoder", style)
    assert "that the style encoder was not trained on" in result.err


def test_training_continues_from_a_saved_encoder(style, authors, tmp_path):
    train("-i", authors, "-o", tmp_path / "next", "--start-from", style, "--minutes", 1e-6)
    before, after = (read_model(path).load_weights() for path in (style, tmp_path / "next"))
    tables = (weights["encoder.table.codes"].ravel() for weights in (before, after))
    assert 0.9 < np.corrcoef(*tables)[0, 1] < 1


def test_changes_are_found_in_a_long_document_and_authors_return(general):
    authors = np.repeat([30, 31, 30, 32, 31], [30, 45, 20, 25, 30]).tolist()
    analyzer = stylebreak.load(general)
    result = analyzer.analyze(generate_segments(authors))
    assert result.changes == [int(first != second) for first, second in pairwise(authors)]
    assert [passage.author for passage in result.passages] == list("ABACB")
    single = analyzer.analyze(generate_segments([30] * 40))
    assert single.document_probability < 0.5 < result.document_probability


def test_typography_changes_no_probability(general):
    straight = [f'"{text}" -- it\'s so...' for text in generate_segments([30, 30, 31, 31])]
    curly = [f"“{text}”—it’s  so…" for text in generate_segments([30, 30, 31, 31])]
    analyzer = stylebreak.load(general)
    expected = analyzer.analyze(straight).probabilities
    assert analyzer.analyze(straight[:2] + curly[2:]).probabilities == expected


def test_a_model_that_shares_an_encoder_names_a_missing_file(general, tmp_path):
    from scripts.share_encoder import main as share_encoder

    owner, sharer = (shutil.copytree(general, tmp_path / name) for name in ("owner", "sharer"))
    share_encoder(sharer, owner)
    assert not (sharer / ENCODER_WEIGHTS).exists()
    assert read_model(sharer).files == read_model(owner).files
    shutil.rmtree(owner)
    with pytest.raises(stylebreak.StylebreakError, match=r"owner.encoder.* is missing"):
        read_model(sharer)


def test_info_nce_against_a_worked_example():
    vectors = torch.eye(2)
    loss = compute_info_nce(vectors, 3 * vectors, torch.tensor([1, 2]), scale=1)
    assert loss.item() == pytest.approx(np.log(1 + 2 / np.e))
    assert compute_info_nce(vectors, vectors, torch.tensor([1, 1]), scale=1).item() == 0


def test_pruning_keeps_the_frequent_tokens_and_their_vectors(tmp_path):
    from transformers import BertConfig, BertModel, XLMRobertaTokenizer

    from stylebreak.models.encoders.pruning import download_pruned_encoder

    tokens = ["<s>", "<pad>", "</s>", "<unk>", *(f"▁w{index}x" for index in range(96)), "<mask>"]
    XLMRobertaTokenizer(vocab=[(token, -9.0) for token in tokens]).save_pretrained(tmp_path)
    sizes = {"hidden_size": 8, "num_attention_heads": 1, "intermediate_size": 8}
    source = BertModel(BertConfig(vocab_size=len(tokens), num_hidden_layers=2, **sizes))
    source.save_pretrained(tmp_path)
    settings = StyleSettings(name=str(tmp_path), layers=1, vocabulary_size=64)
    config, body, tokenizer = download_pruned_encoder(settings, ["w95x w95x w90x"])
    assert (config["vocab_size"], config["num_hidden_layers"]) == (64, 1)
    assert tokenizer.encode("w95x w90x").ids == [0, 4, 5, 2]
    source_table, table = (model.get_input_embeddings().weight for model in (source, body))
    assert torch.equal(table[4], source_table[tokens.index("▁w95x")])
