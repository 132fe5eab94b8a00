"""The whole network: an encoder and a head."""

from collections.abc import Sequence
from contextlib import nullcontext
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from stylebreak.config.recipe import Recipe
from stylebreak.features.inputs import Arrays, Inputs
from stylebreak.models.encoders.base import Encoder
from stylebreak.models.heads.standardize import Standardize
from stylebreak.models.padding import stack_padded

HeadOutput = tuple[Tensor, Tensor, Tensor]
"""Logits that the author differs: across each boundary [windows, segments - 1], within each pair
[windows, segments, segments], and anywhere in the window [windows]."""


class Batch(NamedTuple):
    """The `Inputs` of several windows, collated in numpy."""

    encoder_inputs: Any
    embeddings: NDArray | None  # [embeddings of all windows, width]
    embedding_counts: list[int]
    features: Arrays


class Network(nn.Module):
    def __init__(
        self, recipe: Recipe, encoder_config: dict[str, Any], encoder: Encoder | None = None
    ) -> None:
        """Without `encoder`, an untrained one is built from `encoder_config`."""
        super().__init__()
        self.recipe, self.encoder_config = recipe, encoder_config
        if encoder is None:
            encoder_class = resolve_name(recipe.encoder.module_class)
            encoder = encoder_class.from_config(recipe.encoder, encoder_config)
        self.encoder: Any = encoder
        self.head: Any = resolve_name(recipe.head.builder)(recipe.head, self.encoder.layout)
        self.register_buffer("device_marker", torch.zeros(0), persistent=False)

    def collate(self, windows: Sequence[Inputs]) -> Batch:
        """Stack the windows' arrays. It may run in a data loader's worker process."""
        features = {
            key: stack_padded([window.features[key] for window in windows])
            for key in windows[0].features
        }
        reads_pairs = self.recipe.encoder.reads_pairs
        counts = [len(window.features["mask"]) - reads_pairs for window in windows]
        if known := [window.embeddings for window in windows if window.embeddings is not None]:
            return Batch(None, np.concatenate(known), counts, features)
        encoder_inputs = [arguments for window in windows for arguments in window.encoder_inputs]
        return Batch(self.encoder.collate(encoder_inputs), None, counts, features)

    def forward(self, batch: Batch) -> HeadOutput:
        return self.classify(self.embed(batch), batch)

    def encode(self, collated_inputs: Any) -> Tensor:
        """Return [embeddings, width] for the output of `Encoder.collate`."""
        return self.encoder.encode(self.to_tensors(collated_inputs)).float()

    def embed(self, batch: Batch) -> Tensor:
        """Return [windows, embeddings, width], padded with zeros."""
        if batch.embeddings is None:
            embeddings = self.encode(batch.encoder_inputs)
        else:
            embeddings = self.to_tensors(batch.embeddings)
        return pad_sequence(list(embeddings.split(batch.embedding_counts)), batch_first=True)

    def classify(self, embeddings: Tensor, batch: Batch) -> HeadOutput:
        needs_float32 = "overlap" in batch.features
        device_type = embeddings.device.type
        with torch.autocast(device_type, enabled=False) if needs_float32 else nullcontext():
            return self.head(embeddings, **self.to_tensors(batch.features))

    @torch.no_grad()
    def fit_standardization(self, windows: Sequence[Inputs]) -> None:
        """Set the mean and standard deviation of every measured input from a sample."""
        scalers = [module for module in self.modules() if isinstance(module, Standardize)]
        for scaler in scalers:
            scaler.is_fitting = True
        self.eval()(self.collate(windows))
        for scaler in scalers:
            scaler.is_fitting = False

    def to_tensors(self, arrays: Any) -> Any:
        """Move an array, or nested lists and dicts of arrays, to the network's device."""
        if isinstance(arrays, np.ndarray):
            return torch.as_tensor(arrays, device=self.get_buffer("device_marker").device)
        if isinstance(arrays, dict):
            return {key: self.to_tensors(value) for key, value in arrays.items()}
        return [self.to_tensors(value) for value in arrays]
