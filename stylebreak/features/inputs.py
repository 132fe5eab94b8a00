"""The arrays that a network reads about one window of segments."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from stylebreak.config.base import LEVEL_IDS
from stylebreak.config.heads import GridSettings
from stylebreak.config.recipe import Recipe
from stylebreak.features.characters import Characters, Floats
from stylebreak.features.overlap import measure_overlap
from stylebreak.features.stylometry import measure_stylometry
from stylebreak.features.typography import normalize_typography

Arrays = dict[str, NDArray]


class Inputs(NamedTuple):
    encoder_inputs: list[Arrays]
    """The arguments of each call of the encoder. The calls' outputs, in order, are `embeddings`."""
    features: Arrays
    """The head's arguments beside the embeddings."""
    embeddings: NDArray | None = None
    """[segments or pairs, width]. If it is set, `encoder_inputs` is ignored."""


class InputBuilder(Protocol):
    """Makes an encoder's arguments. Its constructor takes the settings and the tokenizer."""

    def __call__(self, segments: Sequence[str], level_index: int) -> list[Arrays]: ...


class Featurize(Protocol):
    def __call__(
        self, segments: Sequence[str], level: str | None, first_encoded: int = 0
    ) -> Inputs:
        """Return a window's inputs.

        Args:
            segments: The window's segments.
            level: The benchmark level, if it is known.
            first_encoded: The index of the first segment that the encoder reads. The caller
                already has the embeddings before it.
        """


class Featurizer:
    """The `Featurize` of a recipe, given the IDF and the tokenizer that its model stores."""

    def __init__(self, recipe: Recipe, idf: Floats, tokenizer: Tokenizer | None) -> None:
        self.recipe, self.idf, self.tokenizer = recipe, idf, tokenizer
        input_class = resolve_name(recipe.encoder.input_class)
        self.build_encoder_inputs: InputBuilder = input_class(recipe.encoder, tokenizer)

    def __call__(
        self, segments: Sequence[str], level: str | None, first_encoded: int = 0
    ) -> Inputs:
        encoder_inputs = self.build_encoder_inputs(segments[first_encoded:], LEVEL_IDS.index(level))
        return Inputs(encoder_inputs, self.measure_features(segments, level))

    def measure_features(self, segments: Sequence[str], level: str | None) -> Arrays:
        """Return the head's arguments. Only the grid head reads the text."""
        head, mask = self.recipe.head, np.ones(len(segments), np.float32)
        if not isinstance(head, GridSettings):
            return {"mask": mask}
        characters = build_characters(segments, head)
        return {
            "stylometric_features": measure_stylometry(characters),
            "overlap": measure_overlap(characters, head.overlap, self.idf),
            "level": np.array([LEVEL_IDS.index(level)]),
            "mask": mask,
        }


def build_characters(segments: Sequence[str], head: GridSettings) -> Characters:
    """Return the text on which `head`'s features are measured."""
    if head.normalize_typography:
        segments = [normalize_typography(segment) for segment in segments]
    return Characters(segments)
