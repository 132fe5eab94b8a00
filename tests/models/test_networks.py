import numpy as np
import pytest
import torch
from torch import nn

from stylebreak.config.recipe import Recipe
from stylebreak.features.inputs import Featurizer
from stylebreak.features.overlap import BUCKETS
from stylebreak.models.heads.ecnn import ECNNLayer, Paths
from stylebreak.models.heads.standardize import Standardize
from stylebreak.models.memory_cache import MemoryCache
from stylebreak.models.network import Network
from stylebreak.models.padding import group_by_length
from stylebreak.models.quantization import dequantize_weights, quantize_network


def build_network(head):
    torch.manual_seed(0)
    return Network(Recipe(encoder={"kind": "ngrams", "buckets": 64, "width": 4}, head=head), {})


def test_the_ecnn_layer_against_a_worked_example():
    layer = ECNNLayer(1, dropout=0)
    layer.node_norm = layer.edge_norm = nn.Identity()
    layer.convolve = nn.Linear(4, 1)
    weights = {"convolve": [1, 2, 0, 0], "document": [0, 0], "previous": [3], "initial": [10]}
    for name, weight in weights.items():
        state = {"weight": torch.tensor([weight]), "bias": torch.zeros(1)}
        getattr(layer, name).load_state_dict(state)
    nodes = torch.tensor([[[1.0], [2], [-4], [99]]])  # the last is padding
    edges = torch.tensor([[[1.0], [2], [99]]])
    paths = Paths.from_mask(torch.tensor([[1.0, 1, 1, 0]]))
    new_nodes, new_edges = layer(nodes, edges, nodes, paths)
    # A message is x_i + 2 (x_j - x_i). The means are 3, (0 - 10) / 2 and 8; after ReLU 3, 0, 8.
    assert new_nodes.flatten()[:3].tolist() == [1 + 3, 2 + 0, -4 + 8]
    assert new_edges.flatten()[:2].tolist() == [1 + 3 + 3 + 0 + 10, 2 + 6 + 0 + 8 + 20]


@pytest.mark.parametrize("head", [{"members": 2}, {"kind": "graph"}, {"kind": "classifier"}])
@torch.no_grad()
def test_padding_changes_no_logit(head):
    network = build_network(head).eval()
    featurize = Featurizer(network.recipe, np.ones(BUCKETS, np.float32), None)
    short, long = featurize(["One.", "Two!", "one two"], None), featurize(list("abcdefg"), None)
    boundaries, pairs, window = network(network.collate([short, long]))
    expected = network(network.collate([short]))
    torch.testing.assert_close((boundaries[:1, :2], pairs[:1, :3, :3], window[:1]), expected)


def test_standardisation_is_fitted_without_the_padding():
    layer = Standardize(1)
    layer.is_fitting = True
    layer(torch.tensor([[[1.0], [3], [99]]]), torch.tensor([[[1], [1], [0]]]))
    assert (layer.mean.item(), layer.std.item()) == pytest.approx((2, 1.02))


@torch.no_grad()
def test_ngram_dropout_keeps_the_expected_embedding():
    encoder = build_network({"kind": "classifier"}).encoder
    bag = torch.zeros(4000, dtype=torch.int64), torch.ones(4000), torch.tensor([4000])
    with_dropout, expected = encoder.train()(*bag), encoder.eval()(*bag)
    assert not torch.equal(with_dropout, expected)
    torch.testing.assert_close(with_dropout, expected, rtol=0.05, atol=0)


def test_quantised_weights_are_within_half_a_step_of_the_originals():
    network = build_network({"kind": "classifier"})
    network.encoder.linear = nn.Linear(5, 3)
    restored = dequantize_weights(quantize_network(network).state_dict())
    for name, expected in network.state_dict().items():
        half_step = expected.abs().max().item() / 254 if "encoder" in name else 0
        torch.testing.assert_close(restored[name], expected, atol=half_step, rtol=0)


def test_similar_lengths_share_a_call_within_the_token_limit():
    assert group_by_length([700, 5, 701, 6, 2000], is_cuda=False) == [[1, 3], [0], [2], [4]]


@pytest.mark.parametrize(("evicts", "expected"), [(True, [b"a", b"c"]), (False, [b"a", b"b"])])
def test_a_full_cache_evicts_the_least_recently_used_entry_or_refuses(evicts, expected):
    cache, arrays = MemoryCache(25_000, evicts), [np.zeros(10_000, np.uint8)]
    cache.put(b"a", arrays)
    cache.put(b"b", arrays)
    assert cache.get(b"a") is arrays
    cache.put(b"c", arrays)
    assert [key for key in (b"a", b"b", b"c") if cache.get(key)] == expected
