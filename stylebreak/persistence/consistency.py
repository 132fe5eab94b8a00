"""Checking a manifest against the tensors that are stored beside it, without torch."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from stylebreak.config.manifest import Manifest
from stylebreak.features.overlap import WEIGHTINGS
from stylebreak.features.stylometry import NAMES

TRAIT_COUNT = 5 + len(NAMES)
"""The length of a profile: five sizes, then the stylometric features."""
Shapes = Mapping[str, list[int]]
Comparison = tuple[str, Any, Any]
"""A field of the manifest, its value, and the value that the tensors imply."""

_LEARNED_STYLE_COUNT = 4
_TRANSFORMER_LAYER = r"(?:body\.(?:encoder|transformer)\.layer|frozen)"


class _Module:
    """The shapes of a submodule's tensors, as they are before quantisation."""

    def __init__(self, shapes: Shapes, prefix: str) -> None:
        self.shapes = {}
        for name, shape in shapes.items():
            if name.endswith(".codes"):  # a linear layer's codes are transposed
                is_linear = len(shapes[name.removesuffix("codes") + "scales"]) == 1
                name, shape = name.removesuffix("codes") + "weight", shape[:: 1 - 2 * is_linear]
            if name.startswith(prefix):
                self.shapes[name.removeprefix(prefix)] = shape

    def count_matches(self, pattern: str) -> int:
        """Return the number of distinct submodules whose path matches `pattern`."""
        return len({match[0] for name in self.shapes if (match := re.match(rf"{pattern}\.", name))})

    def contains(self, pattern: str) -> bool:
        return self.count_matches(pattern) > 0

    def get_size(self, layer: str, axis: int) -> int:
        return self.shapes[f"{layer}.weight"][axis]


def require_consistent_manifest(manifest: Manifest, shapes: Shapes) -> None:
    """Check every field that the stored tensors determine.

    Args:
        manifest: It has passed its schema.
        shapes: Those of all stored tensors, by their current names.

    Raises:
        ValueError: A field contradicts the tensors. The message names it.
    """
    for graph_name, tensor_names in manifest.graph_weights.items():
        for name in tensor_names:
            if manifest.get_tensor_name(graph_name, name) not in shapes:
                raise ValueError(f"graph_weights.{graph_name}: no tensor {name!r} is stored")
    for field, value, expected in _list_comparisons(manifest, shapes):
        if value != expected:
            raise ValueError(f"{field} is {value!r}, but the stored weights need {expected!r}")
    for level, profile in manifest.profiles.items():
        for key, values in profile:
            if len(values) != TRAIT_COUNT:
                raise ValueError(
                    f"profiles.{level}.{key} has {len(values)} values, not {TRAIT_COUNT}"
                )


def _list_comparisons(manifest: Manifest, shapes: Shapes) -> Iterator[Comparison]:
    """A comparison is evaluated only if all earlier ones hold, so it can rely on them."""
    recipe, encoder = manifest.recipe, _Module(shapes, "encoder.")
    is_quantized = any(name.endswith(".codes") for name in shapes)
    yield "recipe.training.quantize", recipe.training.quantize, is_quantized
    yield from _compare_encoder(manifest, encoder)
    yield from _compare_transformer_config(manifest, encoder)
    member_count = _Module(shapes, "head.").count_matches(r"\d+")
    head = _Module(shapes, "head.0." if member_count else "head.")
    yield from _compare_head(manifest, head, member_count or 1)
    yield from _compare_embedding_width(manifest, head)


def _compare_settings(section: str, settings: Any, **expected: Any) -> Iterator[Comparison]:
    for key, value in expected.items():
        yield f"recipe.{section}.{key}", getattr(settings, key), value


def _compare_encoder(manifest: Manifest, encoder: _Module) -> Iterator[Comparison]:
    settings: Any = manifest.recipe.encoder
    markers = {"ngram_projection": "style", "table": "ngrams", "frozen": "transformer"}
    kind = next((kind for marker, kind in markers.items() if encoder.contains(marker)), "pooled")
    if settings.kind not in (*markers.values(), "pooled"):
        return  # an encoder that this module does not know is checked when a backend starts
    yield "recipe.encoder.kind", settings.kind, kind
    has_transformer = encoder.contains("(?:body|frozen)")
    yield "whether encoder_config is set", bool(manifest.encoder_config), has_transformer
    expected = {}
    if kind == "ngrams":
        expected = {"buckets": encoder.get_size("table", 0), "width": encoder.get_size("table", 1)}
    elif kind == "transformer":
        expected = {"tuned_layers": encoder.count_matches(r"tuned\.\d+")}
        positions = encoder.get_size("embeddings.position_embeddings", 0)
        expected["window"] = min(settings.window, 2 * (positions - 2) + 1)
    elif kind == "style":
        expected = {
            "buckets": encoder.get_size("table", 0),
            "table_width": encoder.get_size("table", 1),
            "width": encoder.get_size("ngram_projection.skip", 0) - 1,
        }
        if has_transformer:
            expected["layers"] = encoder.count_matches(rf"{_TRANSFORMER_LAYER}\.\d+")
    yield from _compare_settings("encoder", settings, **expected)


def _compare_transformer_config(manifest: Manifest, encoder: _Module) -> Iterator[Comparison]:
    """Compare the keys of BERT's configuration, where a family has them."""
    expected = {}
    if layer_count := encoder.count_matches(rf"{_TRANSFORMER_LAYER}\.\d+"):
        expected["num_hidden_layers"] = layer_count
    for name, shape in encoder.shapes.items():
        if name.endswith(".0.intermediate.dense.weight"):
            expected |= {"intermediate_size": shape[0], "hidden_size": shape[1]}
        elif name.endswith("embeddings.word_embeddings.weight"):
            expected["vocab_size"] = shape[0]
    for key in expected.keys() & manifest.encoder_config.keys():
        yield f"encoder_config.{key}", manifest.encoder_config[key], expected[key]


def _compare_head(manifest: Manifest, head: _Module, member_count: int) -> Iterator[Comparison]:
    settings: Any = manifest.recipe.head
    markers = {"grid": "grid", "classes": "classifier", "classifier": "graph"}
    kind = next((kind for marker, kind in markers.items() if head.contains(marker)), "cosine")
    if settings.kind not in (*markers.values(), "cosine"):
        return
    yield "recipe.head.kind", settings.kind, kind
    layer_count = head.count_matches(r"layers\.\d+")
    if kind == "grid":
        yield from _compare_settings(
            "head",
            settings,
            members=member_count,
            layers=layer_count,
            width=head.get_size("classifier", 1),
            grid_layers=head.count_matches(r"grid\.layers\.\d+"),
            grid_width=head.get_size("grid.pair_classifier", 1),
            standardize_embeddings=head.contains("standardize_embeddings"),
        )
        channel_count = head.shapes["grid.standardize_pairs.mean"][0] // 2 - _LEARNED_STYLE_COUNT
        if (vector_count := _count_vectors(manifest)) is not None:
            family_count = (channel_count - vector_count) // WEIGHTINGS
            yield "recipe.head.measured", settings.measured, family_count > 0
            if settings.measured:
                yield "the length of recipe.head.overlap", len(settings.overlap), family_count
    elif kind == "graph":
        yield from _compare_settings(
            "head",
            settings,
            layers=layer_count,
            convolution="edge" if head.contains(r"layers\.0\.convolve\.nn") else "gcn",
            initial_nodes=head.contains(r"layers\.0\.initial"),
            attention=head.contains(r"layers\.0\.importance"),
        )
        if layer_count > 1:
            has_edges = head.contains(r"layers\.1\.previous")
            yield "recipe.head.previous_edges", settings.previous_edges, has_edges
    elif kind == "classifier":
        indices = range(head.count_matches(r"hidden\.\d+"))
        widths = [head.get_size(f"hidden.{index}.0", 0) for index in indices]
        yield "recipe.head.hidden", list(settings.hidden), widths


def _compare_embedding_width(manifest: Manifest, head: _Module) -> Iterator[Comparison]:
    """Compare the width of the head's input with the one that the encoder's settings imply."""
    settings: Any = manifest.recipe.encoder
    width = settings.width if settings.kind == "ngrams" else None
    if settings.kind == "pooled" and isinstance(manifest.encoder_config.get("hidden_size"), int):
        width = manifest.encoder_config["hidden_size"] * (
            1 + 2 * len(settings.hidden_layer_indices)
        )
    first_layers = ("embedding_projection", "layers.0.initial", "hidden.0.0", "classes")
    if width and (layer := next(filter(head.contains, first_layers), None)):
        if manifest.recipe.head.kind == "classifier" and not settings.reads_pairs:
            width *= 3  # both embeddings and their difference
        keys = [key for key in ("reads", "hidden_layer_indices") if hasattr(settings, key)]
        fields = " and ".join(f"recipe.encoder.{key}" for key in keys)
        yield f"the head's input width by {fields}", width, head.get_size(layer, 1)


def _count_vectors(manifest: Manifest) -> int | None:
    """Return the length of the encoder's `EmbeddingLayout.vector_widths`, if it is known."""
    style_count = 3 if manifest.encoder_config else 1
    counts = {"ngrams": 0, "pooled": 1, "transformer": 1, "style": style_count}
    return counts.get(manifest.recipe.encoder.kind)
