"""The sampler and the loss that train a style encoder."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn

from stylebreak.datasets.authors import AuthoredText
from stylebreak.features.inputs import Featurizer
from stylebreak.models.network import Network
from stylebreak.training.collection import Collection
from stylebreak.training.grouping import choose_item

_SENTENCE_BREAK = re.compile(r"[.!?…؟][\"'’”»)]*\s+|[。！？][」』]?|\n")
_MIN_CROP_LENGTH, _MAX_CROP_LENGTH = 30, 900
_MEAN_CROP_LENGTH = 330
_CROPS_PER_AUTHOR = 4
"""Two views of two crops each."""
_AUTHORS_PER_GROUP = 32
_SHARED_TOPIC_PROBABILITY = 0.7
_SIZE_EXPONENT, _GENERATED_TEXT_BOOST = 0.7, 1.5
_CROP_SCALE, _VIEW_SCALE, _SUBJECT_LOSS_WEIGHT = 15, 18, 0.3


class ContrastiveBatch(NamedTuple):
    encoder_inputs: Any
    """Collated, in the order [authors, 2 views, 2 crops]."""
    identities: NDArray  # [authors]: equal where two entries may be the same author


def _crop_text(text: str, start: int, stop: int, length: int, rng: Generator) -> str:
    """Return whole sentences from `text[start:stop]`, of about `length` characters."""
    offset = int(rng.integers(start - length // 2, max(stop - length, start + 1)))
    if offset > start and (match := _SENTENCE_BREAK.search(text, offset, min(offset + 400, stop))):
        offset = match.end() if stop - match.end() > _MIN_CROP_LENGTH else offset
    offset = max(offset, start)
    limit = min(offset + length + 300, stop)
    match = _SENTENCE_BREAK.search(text, offset + length, limit)
    return text[offset : match.end() if match else limit].strip()


class ContrastiveSampler:
    """Makes each step's batch from groups of authors who share a collection, and often a topic."""

    def __init__(
        self, collections: Sequence[Collection], network: Network, featurizer: Featurizer
    ) -> None:
        self.collections, self.encoder, self.featurizer = collections, network.encoder, featurizer
        self.settings = network.recipe.training
        sizes = np.array([sum(len(text.text) for text in c.texts) for c in collections])
        boosts = [_GENERATED_TEXT_BOOST if c.generated_texts else 1 for c in collections]
        weights = sizes**_SIZE_EXPONENT * boosts
        self.probabilities = weights / weights.sum()
        step_characters = self.settings.batch * _CROPS_PER_AUTHOR * _MEAN_CROP_LENGTH
        self.step_count = self.settings.epochs * max(int(sizes.sum()) // step_characters, 1)

    def __len__(self) -> int:
        return self.step_count

    def __getitem__(self, step: int) -> ContrastiveBatch:
        rng = np.random.default_rng([self.settings.seed, step])
        crops: list[str] = []
        identities: list[int] = []
        while (remaining := self.settings.batch - len(identities)) > 0:
            collection = self.collections[rng.choice(len(self.collections), p=self.probabilities)]
            length = int(np.exp(rng.uniform(np.log(_MIN_CROP_LENGTH), np.log(_MAX_CROP_LENGTH))))
            share_topic = rng.random() < _SHARED_TOPIC_PROBABILITY
            count = min(_AUTHORS_PER_GROUP, remaining)
            for text in collection.sample_authors(count, share_topic, rng):
                crops += _sample_crops(text, collection.by_author[text.author], length, rng)
                identities.append(0 if text.is_generated else text.author_hash)
        encoder_inputs = self.featurizer.build_encoder_inputs(crops, 0)
        return ContrastiveBatch(self.encoder.collate(encoder_inputs), np.array(identities))


def _sample_crops(
    first: AuthoredText, texts: Sequence[AuthoredText], length: int, rng: Generator
) -> list[str]:
    """Return two crops from `first`, then two from another of `texts` or from its other half."""
    others = [text for text in texts if text.title != first.title]
    if others := others or [text for text in texts if text is not first]:
        views = [(text.text, 0, len(text.text)) for text in (first, choose_item(others, rng))]
    else:
        match = _SENTENCE_BREAK.search(first.text, len(first.text) // 2, len(first.text) * 3 // 4)
        middle = match.end() if match else len(first.text) // 2
        views = [(first.text, 0, middle), (first.text, middle, len(first.text))]
    return [_crop_text(*view, length, rng) for view in views for _ in range(2)]


def compute_info_nce(first: Tensor, second: Tensor, identities: Tensor, scale: float) -> Tensor:
    """Return the symmetric InfoNCE loss on cosines.

    Args:
        first: [pairs, width]. Row i is the positive of row i of `second`.
        second: [pairs, width].
        identities: [pairs]. Pairs of equal identity are not negatives of each other.
        scale: The inverse temperature.
    """
    vectors = nn.functional.normalize(torch.cat([first, second]), dim=1)
    targets = torch.arange(len(vectors), device=vectors.device).roll(len(first))
    identities = identities.repeat(2)
    is_excluded = (identities[:, None] == identities).scatter(1, targets[:, None], False)
    logits = (scale * vectors @ vectors.T).masked_fill(is_excluded, -1e4)
    return nn.functional.cross_entropy(logits, targets)


class ContrastiveObjective(nn.Module):
    """Each author vector has its own loss, so that neither branch relies on the other."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def get_stage(self, progress: float) -> tuple[float, float]:
        return 0, 1

    def forward(self, batch: ContrastiveBatch, progress: float) -> Tensor:
        embeddings = self.network.encode(batch.encoder_inputs).unflatten(0, (-1, 2, 2))
        identities = self.network.to_tensors(batch.identities)
        vectors = embeddings.split(self.network.encoder.layout.vector_widths, 3)
        losses = []
        with torch.autocast(embeddings.device.type, enabled=False):
            for crops in vectors[:2]:  # [authors, views, crops, width]
                first, second = crops.unbind(1)
                losses.append(
                    compute_info_nce(first.sum(1), second.sum(1), identities, _VIEW_SCALE)
                )
                losses += [
                    compute_info_nce(first[:, i], second[:, i], identities, _CROP_SCALE) / 2
                    for i in range(2)
                ]
            for crops in vectors[2:]:  # the subject vector: both crops of one view are positives
                first, second = crops[:, 0].unbind(1)
                subject_loss = compute_info_nce(first, second, identities, _CROP_SCALE)
                losses.append(_SUBJECT_LOSS_WEIGHT * subject_loss)
        return torch.stack(losses).sum()
