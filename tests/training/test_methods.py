"""The papers' layers, losses and samplers, against values from worked examples."""

import math
from collections import Counter

import numpy as np
import pytest
import torch
from torch import nn

from stylebreak.config.encoders import NgramSettings
from stylebreak.config.heads import ClassifierSettings, GraphSettings
from stylebreak.config.recipe import Recipe
from stylebreak.config.training import TrainingSettings
from stylebreak.datasets.labelled import LabelledDocument
from stylebreak.features.bags import NgramBags
from stylebreak.features.inputs import Featurizer
from stylebreak.models.encoders.base import EmbeddingLayout
from stylebreak.models.heads.classifier import ClassifierHead
from stylebreak.models.heads.graph import GraphHead, GraphLayer, build_edge_index
from stylebreak.models.network import Network
from stylebreak.training.losses import (
    Objective,
    compute_change_loss,
    compute_cosent_loss,
    compute_virtual_softmax_loss,
)
from stylebreak.training.sampling import build_pair_labels, draw_examples, list_known_pairs
from stylebreak.training.trainer import compute_rate_factor

NODES = torch.tensor([[[1.0], [2], [6], [99]]])
EDGES = torch.tensor([[[1.0], [2], [99]]])
MASK = torch.tensor([[1.0, 1, 1, 0]])


def set_weights(linear, *weights):
    with torch.no_grad():
        linear.weight.copy_(torch.tensor(weights).view_as(linear.weight))
        if linear.bias is not None:
            linear.bias.zero_()


def run_layer(**switches):
    settings = GraphSettings(dropout=0, **switches)
    layer = GraphLayer(settings, False, 1, 1, 1)
    if settings.convolution == "edge":
        set_weights(layer.convolve.nn[0], 3, 2)  # a message is 3 x_i + 2 (x_j - x_i) = x_i + 2 x_j
        set_weights(layer.convolve.nn[2], 1)
    else:
        set_weights(layer.convolve.lin, 1)
    for part, weight in ((layer.previous, 10), (layer.initial, 100), (layer.importance, 0.25)):
        if part is not None:
            set_weights(part, weight)
    nodes, edges = layer(NODES, EDGES, NODES, build_edge_index(MASK, settings))
    return nodes.flatten()[:3].tolist(), edges.flatten()[:2].tolist()


def test_algorithm_3():
    assert run_layer() == ([0, 4, 10], [10 + 0 + 4 + 100, 20 + 4 + 10 + 200])


def test_the_switches_of_table_7():
    assert run_layer(previous_edges=False)[1] == [4 + 100, 14 + 200]
    assert run_layer(initial_nodes=False)[1] == [10 + 4, 20 + 14]
    first, second = 1 / (1 + math.exp(-1)), 1 / (1 + math.exp(-1.5))  # the later node's share
    assert run_layer(attention=True)[1] == pytest.approx([110 + 4 * first, 224 + 6 * second])


def test_messages_both_ways_are_averaged_and_padding_sends_none():
    assert run_layer(both_ways=True)[0] == [5, (4 + 14) / 2, 10]


def test_the_gcn_layer():
    # With its loop, the first node has degree 1 and the others 2.
    assert run_layer(convolution="gcn")[0] == pytest.approx([1, 2 / 2 + 1 / 2**0.5, (6 + 2) / 2])


def test_each_layer_halves_its_input():
    head = GraphHead(GraphSettings(), EmbeddingLayout(768))
    assert [layer.initial.out_features for layer in head.layers] == [384, 192, 96, 48]
    assert head.layers[0].previous is None


def test_the_classifier_reads_both_vectors_and_their_distance():
    head = ClassifierHead(ClassifierSettings(dropout=0), EmbeddingLayout(1))
    set_weights(head.classes, 1, 0, 0, 0, 10, 100)
    assert head(NODES.flip(1), MASK)[0].tolist() == [[9300 + 60 - 99, 400 + 20 - 6, 100 + 10 - 2]]


def test_the_change_loss():
    labels = torch.tensor([[[0, 2, 0], [2, 0, 0], [0, 0, 0]]])  # two segments and padding
    logits = torch.tensor([[math.log(3), 9.0]]), torch.zeros(1, 3, 3), torch.tensor([-math.log(3)])
    loss = compute_change_loss(logits, labels, TrainingSettings(pair_loss=0.5, window_loss=2), 4)
    assert loss.item() == pytest.approx((math.log(4 / 3) + 0.5 * math.log(2)) / 4 + 2 * math.log(4))


def test_the_cosent_loss():
    first = torch.tensor([[1.0, 0]] * 3)
    second = torch.tensor([[3.0, 4], [0, 2], [4, 3]])  # cosines .6, 0 and .8
    loss = compute_cosent_loss(first, second, torch.tensor([False, True, True]), scale=5)
    assert loss.item() == pytest.approx(math.log(1 + math.exp(0 - 3) + math.exp(4 - 3)))
    assert compute_cosent_loss(first, second, torch.tensor([True] * 3), scale=5) == 0


def test_the_virtual_softmax_loss():
    classes = nn.Linear(2, 2)
    set_weights(classes, 1, 0, 0, 2)
    loss = compute_virtual_softmax_loss(torch.tensor([[0.3, 0.4]]), classes, torch.tensor([True]))
    assert loss.item() == pytest.approx(math.log(sum(map(math.exp, (0.3, 0.8, 2 * 0.5)))) - 0.8)


def build_recipe(**training):
    encoder = {"kind": "ngrams", "buckets": 64, "width": 4, "dropout": 0}
    return Recipe(encoder=encoder, head={"kind": "classifier"}, training=training)


@pytest.mark.parametrize(("progress", "expected"), [(0.7, "encoder"), (0.8, "head")])
def test_cosent_trains_the_encoder_and_then_the_classifier(progress, expected):
    network = Network(build_recipe(loss="cosent"), {})
    batch = [Featurizer(network.recipe, np.zeros(0), None)(["ab", "abc", "xyz"], None)]
    labels = np.array([[[0, 1, 2], [1, 0, 2], [2, 2, 0]]])
    Objective(network, 2)((network.collate(batch), labels), progress).backward()
    trained = [name for name, weight in network.named_parameters() if weight.grad is not None]
    assert {name.split(".")[0] for name in trained} == {expected}


def format_pairs(pairs):
    return ["".join(pair.segments) + str(*pair.changes) for pair in pairs]


def sample_pairs(documents, **training):
    return format_pairs(
        draw_examples(documents, build_recipe(**training), np.random.default_rng(0))
    )


def test_a_swapped_document_has_its_labels_reversed():
    document = LabelledDocument(list("abc"), [0, 1], authors=[1, 1, 2])
    _, swapped = draw_examples([document], build_recipe(swap=True), np.random.default_rng(0))
    assert swapped == LabelledDocument(list("cba"), [1, 0], authors=[2, 1, 1])


def test_neighbours_and_their_swaps():
    document = LabelledDocument(list("abcd"), [0, 1, 1])
    assert sample_pairs([document], examples="neighbours") == "ab0 bc1 cd1".split()
    assert (
        sample_pairs([document], examples="neighbours", swap=True)
        == "ab0 bc1 cd1 ba0 cb1 dc1".split()
    )


@pytest.mark.parametrize(
    ("authors", "pairs"), [(None, "ac1"), (2, "ac1 ad0 bd0"), (3, "ac1 ad1 bd1")]
)
def test_distant_pairs_whose_label_follows_from_the_truth(authors, pairs):
    document = LabelledDocument(list("abcd"), [0, 1, 1], author_count=authors)
    assert format_pairs(list_known_pairs(document, 2, 9)) == pairs.split()


@pytest.mark.parametrize(("author_count", "expected"), [(None, 0), (2, 1), (3, 2)])
def test_a_distant_pair_is_labelled_only_if_the_author_count_determines_it(author_count, expected):
    document = LabelledDocument(list("abcd"), [0, 1, 1], author_count=author_count)
    assert build_pair_labels(document, slice(None))[0].tolist() == [0, 1, 2, expected]


def test_derived_pairs_keep_the_fraction_of_changes():
    # Two in three adjacent pairs differ. So do ac and, with three authors, ad and bd.
    documents = [LabelledDocument(list("abcd"), [0, 1, 1], author_count=count) for count in (2, 3)]
    sample = sample_pairs(documents, examples="derived")
    assert sorted(sample[6:]) == "ac1 ac1 ad0 ad1 bd0 bd1".split()
    sample = sample_pairs([documents[0], documents[1], documents[1]], examples="derived")
    assert Counter(pair[-1] for pair in sample[9:]) == {"0": 2, "1": 4}


def test_a_long_document_gives_every_neighbouring_pair():
    document = LabelledDocument(
        [f"{index}," for index in range(600)], [index % 2 for index in range(599)]
    )
    assert sample_pairs([document], examples="neighbours") == [
        f"{n},{n + 1},{n % 2}" for n in range(599)
    ]


def test_the_class_weighted_sampler():
    documents = [LabelledDocument(list("abcde"), [0, 0, 0, 1])] * 1500
    sample = Counter(sample_pairs(documents, examples="neighbours", balance=True))
    assert sample.total() == 6000
    assert sample == pytest.approx({"ab0": 1000, "bc0": 1000, "cd0": 1000, "de1": 3000}, rel=0.08)


def test_warm_up_then_decay():
    factors = [compute_rate_factor(step / 10, 0.1, warmup=0.2) for step in (0, 1, 2, 6)]
    assert factors == pytest.approx([0.5, 1, 1, 0.5])
    assert compute_rate_factor(0, 0.1, warmup=0) == 1


def test_a_bag_of_a_pair_tells_shared_ngrams_from_the_rest():
    bags = NgramBags(NgramSettings(reads="pairs", families=("word",)), None)
    (inputs,) = bags(["a b c", "b c d", "e"], 0)
    assert inputs["bag_sizes"].tolist() == [4, 4]
    assert [(bag % 2).sum() for bag in np.split(inputs["ids"], 2)] == [2, 0]
