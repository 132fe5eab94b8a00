"""From labelled documents to the batches of a run."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from stylebreak.config.recipe import Recipe
from stylebreak.datasets.labelled import LabelledDocument
from stylebreak.features.inputs import Featurize
from stylebreak.features.windows import plan_segment_windows
from stylebreak.models.network import Batch, Network
from stylebreak.models.padding import stack_padded
from stylebreak.training.corpus import Corpus
from stylebreak.training.grouping import group_by
from stylebreak.training.mixing.base import Mixer
from stylebreak.training.sampling import build_pair_labels, draw_examples

_BATCHES_PER_SORTED_POOL, _MIXED_BATCHES_PER_POOL = 60, 12


class Example(NamedTuple):
    """A window of a labelled document, which keeps its author ids."""

    document: LabelledDocument
    span: slice
    level: str | None

    @property
    def segments(self) -> list[str]:
        return self.document.segments[self.span]

    @property
    def changes(self) -> list[int]:
        return self.document.changes[self.span.start : self.span.stop - 1]


class MixedBatches:
    """Batches that are generated on demand, in pools that each have their own seed."""

    def __init__(self, mixer: Mixer, recipe: Recipe, pool_size: int) -> None:
        """Each `pool_size` consecutive batches share out their examples by size."""
        self.mixer, self.recipe, self.settings = mixer, recipe, recipe.training
        self.pool_size, self._pool_index = pool_size, -1
        self._pool: list[list[Example]] = []

    def __len__(self) -> int:
        return self.settings.epochs * -(-self.settings.mixed_documents // self.settings.batch)

    def __getitem__(self, step: int) -> list[Example]:
        if step >= len(self):
            raise IndexError(step)
        pool_index, offset = divmod(step, self.pool_size)
        if pool_index != self._pool_index:
            rng = np.random.default_rng([self.settings.seed, pool_index])
            count = self.pool_size * self.settings.batch
            documents = self.mixer.sample_documents(count, rng, for_training=True)
            examples = _sample_examples(documents, self.recipe, rng)[:count]
            self._pool_index, self._pool = pool_index, _batch_by_size(examples, self.recipe, rng)
        return self._pool[offset % len(self._pool)]


ExampleBatches = list[list[Example]] | MixedBatches


class CollatedBatches:
    """The network's inputs and the pair labels [windows, segments, segments] of each step."""

    def __init__(self, batches: ExampleBatches, network: Network, featurize: Featurize) -> None:
        self.batches, self.network, self.featurize = batches, network, featurize

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, step: int) -> tuple[Batch, NDArray]:
        examples = self.batches[step]
        windows = [self.featurize(example.segments, example.level) for example in examples]
        labels = [build_pair_labels(example.document, example.span) for example in examples]
        return self.network.collate(windows), stack_padded(labels)


def plan_batches(corpus: Corpus, recipe: Recipe, is_cuda: bool = False) -> ExampleBatches:
    """Return the batches of all epochs."""
    if corpus.mixer:  # On a GPU, padding is cheap and each loader process would mix a whole pool.
        return MixedBatches(corpus.mixer, recipe, 1 if is_cuda else _MIXED_BATCHES_PER_POOL)
    batches = []
    for epoch in range(recipe.training.epochs):
        rng = np.random.default_rng([recipe.training.seed, epoch])
        documents = []
        for level, group in group_by(corpus.train, attrgetter("level")).items():
            count = round(len(group) * recipe.training.level_weights.get(level or "", 1))
            documents += [group[index] for index in np.resize(rng.permutation(len(group)), count)]
        batches += _batch_by_size(_sample_examples(documents, recipe, rng), recipe, rng)
    return batches


def _sample_examples(
    documents: Sequence[LabelledDocument], recipe: Recipe, rng: Generator
) -> list[Example]:
    documents = draw_examples(documents, recipe, rng)
    return [
        Example(
            document,
            slice(window.start, window.stop),
            None if rng.random() < recipe.training.level_dropout else document.level,
        )
        for document in (documents[index] for index in rng.permutation(len(documents)))
        for window in plan_segment_windows(len(document.segments), recipe.head.window_size)
    ]


def _batch_by_size(
    examples: Sequence[Example], recipe: Recipe, rng: Generator
) -> list[list[Example]]:
    """Return shuffled batches, each of examples of similar size, to minimise padding."""
    pads_tokens = recipe.encoder.kind != "ngrams" and not recipe.encoder.is_frozen

    def measure_size(example: Example) -> int:
        return sum(map(len, example.segments)) if pads_tokens else len(example.segments)

    batches, batch_size = [], recipe.training.batch
    pool_size = _BATCHES_PER_SORTED_POOL * batch_size
    for pool_start in range(0, len(examples), pool_size):
        pool = sorted(examples[pool_start : pool_start + pool_size], key=measure_size)
        batches += [pool[start : start + batch_size] for start in range(0, len(pool), batch_size)]
    return [batches[index] for index in rng.permutation(len(batches))]
