"""The network that a run starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from stylebreak.backends.torch_backend import load_state, restore_network
from stylebreak.config.encoders import StyleSettings
from stylebreak.config.heads import GridSettings
from stylebreak.config.recipe import Recipe
from stylebreak.datasets.labelled import LabelledDocument
from stylebreak.errors import StylebreakError
from stylebreak.features.inputs import Featurizer, build_characters
from stylebreak.features.overlap import fit_idf
from stylebreak.models.network import Network
from stylebreak.persistence.catalog import find_model
from stylebreak.persistence.directory import ENCODER_AUTHORS, SavedModel, read_model

_IDF_SAMPLE_SIZE, _STANDARDIZATION_SAMPLE_SIZE = 6000, 96


@dataclass(frozen=True)
class StartingPoint:
    """A recipe with its encoder's settings resolved, and the model that gives the weights."""

    recipe: Recipe
    source: SavedModel | None = None
    includes_head: bool = False

    def load_encoder_authors(self) -> set[int]:
        """Return the `author_hash` of every author that the source's encoder was trained on."""
        weights = self.source.load_weights() if self.source else {}
        return set(weights[ENCODER_AUTHORS].tolist()) if ENCODER_AUTHORS in weights else set()


def find_starting_point(recipe: Recipe, start_from: Path | None) -> StartingPoint:
    """Read the model that `start_from` or `encoder.source` names, if there is one.

    Raises:
        StylebreakError: That model does not fit the recipe.
    """
    encoder = recipe.encoder
    source_name = encoder.source if isinstance(encoder, StyleSettings) else None
    if not (directory := start_from or (source_name and find_model(source_name))):
        return StartingPoint(recipe)
    source = read_model(directory)
    if source_name and source.manifest.recipe.encoder.kind == "style":
        update = {"frozen": encoder.is_frozen, "source": directory.resolve().name}
        encoder = source.manifest.recipe.encoder.model_copy(update=update)
        recipe = recipe.model_copy(update={"encoder": encoder})
    elif source_name:
        raise StylebreakError(f"{directory}: its encoder is not a style encoder")
    if start_from and source.manifest.recipe.dump_architecture() != recipe.dump_architecture():
        raise StylebreakError(f"{directory}: its encoder or head differs from the recipe's")
    return StartingPoint(recipe, source, includes_head=start_from is not None)


def initialize_network(
    start: StartingPoint, documents: Sequence[LabelledDocument]
) -> tuple[Network, Featurizer]:
    """Build the network. `documents` give a new head its IDF and its standardisation."""
    recipe, source, head = start.recipe, start.source, start.recipe.head
    if source and start.includes_head:
        source = replace(source, manifest=source.manifest.model_copy(update={"recipe": recipe}))
        weights = source.load_weights()
        return restore_network(source, weights), source.build_featurizer(weights)
    order = np.random.default_rng(0).permutation(len(documents))[:_IDF_SAMPLE_SIZE]
    sample = [(documents[i].segments[: head.window_size], documents[i].level) for i in order]
    if source:
        network, tokenizer = (
            Network(recipe, source.manifest.encoder_config),
            source.load_tokenizer(),
        )
        network.encoder.load_state_dict(load_state(source.load_weights(), "encoder"))
    else:
        texts = (segment for segments, _ in sample for segment in segments)
        encoder_class = resolve_name(recipe.encoder.module_class)
        encoder, config, tokenizer = encoder_class.initialize(recipe.encoder, texts)
        network = Network(recipe, config, encoder)
    if not isinstance(head, GridSettings):
        return network, Featurizer(recipe, np.zeros(0, np.float32), tokenizer)
    idf = fit_idf((build_characters(segments, head) for segments, _ in sample), head.overlap)
    featurizer = Featurizer(recipe, idf, tokenizer)
    windows = [featurizer(*window) for window in sample[:_STANDARDIZATION_SAMPLE_SIZE]]
    network.fit_standardization(windows)
    return network, featurizer
