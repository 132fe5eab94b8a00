import gc
import json
import logging
import random
from functools import cache
from types import SimpleNamespace

import pytest
from hypothesis import settings as hypothesis_settings

from stylebreak.cli import main
from tests.support import (
    ENDINGS,
    TINY,
    TINY_TRANSFORMER,
    VOCABULARIES,
    build_set_options,
    generate_paragraph,
    write_problems,
)

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.register_profile("fuzz", max_examples=3000, derandomize=False, deadline=None)
hypothesis_settings.load_profile("seeded")
gc.set_threshold(50_000)  # each full collection traverses all of torch's objects


@pytest.fixture
def cli(capsys):
    def run_command(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run_command


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """PAN's layout, with two levels."""
    root = tmp_path_factory.mktemp("data")
    for seed, level in enumerate(("easy", "hard")):
        write_problems(root / level / "train", 60, seed)
        write_problems(root / level / "validation", 12, seed + 10)
    return root


@pytest.fixture(scope="session")
def memoized_exports():
    """Export each architecture to ONNX once. A graph holds no weights, so models can share it."""
    import torch
    from torch.onnx._internal.exporter._registration import ONNXRegistry

    from stylebreak.models import export

    torch.set_num_threads(1)  # on tiny tensors, threads only wait for each other
    # pytest attaches handlers to a logger that does not propagate, which turns torch's tracing on.
    trace_logger = logging.getLogger("torch.__trace")
    trace_logger.propagate, trace_logger.handlers = True, []
    graphs = {}

    def memoize(function, describe_architecture):
        def export_once(network, example):
            key = repr((function.__name__, describe_architecture(network)))
            if key not in graphs:
                graphs[key] = function(network, example)
            return graphs[key]

        return export_once

    def describe_encoder(network):
        tensor_names = list(network.encoder.state_dict())  # they differ after quantisation
        settings = network.recipe.dump_architecture()[0] | {"tokens": None, "reads": None}
        return settings, json.dumps(network.encoder_config), tensor_names

    def describe_head(network):
        return network.recipe.dump_architecture()[1], network.encoder.layout

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(export, "_export_encoder", memoize(export._export_encoder, describe_encoder))
        patch.setattr(export, "_export_head", memoize(export._export_head, describe_head))
        # torch rebuilds this table of operators for every export.
        get_registry = staticmethod(cache(ONNXRegistry.from_torchlib))
        patch.setattr(ONNXRegistry, "from_torchlib", get_registry)
        yield


@pytest.fixture(scope="session")
def encoder(tmp_path_factory, memoized_exports):
    """An untrained two-layer BERT."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    directory = tmp_path_factory.mktemp("encoder")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *ENDINGS]
    words += [word for vocabulary in VOCABULARIES for word in vocabulary]
    vocabulary_ids = {word: index for index, word in enumerate(words)}
    BertTokenizer(vocab=vocabulary_ids).save_pretrained(directory)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(words),
        hidden_size=24,
        num_hidden_layers=2,
        num_attention_heads=3,
        intermediate_size=32,
        max_position_embeddings=64,
    )
    model = BertModel(config)
    table = model.embeddings.word_embeddings.weight.detach()
    for author, vocabulary in enumerate(VOCABULARIES):  # simulates pretrained topic embeddings
        table[[vocabulary_ids[word] for word in vocabulary], 8 * author : 8 * author + 8] += 0.1
    model.save_pretrained(directory)
    return directory


@pytest.fixture(scope="session")
def train_arguments(data, encoder):
    options = ["--recipe", "transformer", "--encoder", str(encoder), "--epochs", "6"]
    options += ["--device", "cpu", *build_set_options(*TINY, *TINY_TRANSFORMER)]
    return ["-i", str(data), *options]


@pytest.fixture(scope="session")
def model(tmp_path_factory, train_arguments):
    """The directory of a tiny model, trained by the command."""
    directory = tmp_path_factory.mktemp("models") / "tiny"
    assert main(["train", *train_arguments, "-o", str(directory)]) == 0
    return directory


@pytest.fixture(scope="session")
def authors(tmp_path_factory):
    """A directory of texts for each of 12 authors."""
    root = tmp_path_factory.mktemp("authors")
    rng = random.Random(0)
    for author in range(12):
        (root / f"author{author}").mkdir()
        for number in range(3):
            paragraphs = [generate_paragraph(author, rng) for _ in range(20)]
            (root / f"author{author}/{number}.txt").write_text("\n\n".join(paragraphs))
    return root
