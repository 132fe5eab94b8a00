"""The schema of a recipe's `[training]` section."""

from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from stylebreak.config.base import DropoutRate, OpenFraction, Settings


class TrainingSettings(Settings):
    fit: Literal["loop", "logistic", "always-0", "always-1"] = "loop"
    """All but `loop` are baselines, which set a linear model's weights in one step."""
    epochs: PositiveInt = 4
    minutes: PositiveFloat | None = None
    """A time limit. The learning rate reaches zero at that time or after the last epoch."""
    seed: NonNegativeInt = 0
    batch: PositiveInt = 16
    """Examples per step, in each process. For the contrastive loss, authors per step."""
    examples: Literal["documents", "neighbours", "derived"] = "documents"
    """Whole documents, adjacent pairs, or also distant pairs whose label follows from the truth."""
    swap: bool = False
    """Each example is also given in reverse order."""
    balance: bool = False
    """Pairs are sampled with replacement, each class with equal probability."""
    loss: Literal["cross-entropy", "virtual-softmax", "cosent", "contrastive"] = "cross-entropy"
    cosent_scale: PositiveFloat = 20
    cosent_share: OpenFraction = 0.8
    """The fraction of the schedule that fine-tunes the encoder. The rest trains only the head."""
    encoder_rate: PositiveFloat = 2e-4
    head_rate: PositiveFloat = 1.5e-3
    weight_decay: NonNegativeFloat = 0.01
    warmup: DropoutRate = 0.06
    clip: NonNegativeFloat = 1
    """The maximum gradient norm; 0 for no limit."""
    pair_loss: NonNegativeFloat = 0.5
    """The weight of the loss on all pairs of segments whose label follows from the truth."""
    window_loss: NonNegativeFloat = 0
    """The weight of the loss on whether a window contains any change."""
    false_positive_rate: DropoutRate | None = None
    """If set, a document decoder is fitted that marks at most this fraction of the single-author
    dev documents. It needs `window_loss`."""
    mixer: Literal["prose", "sentence-chains"] = "prose"
    """How documents are generated from texts by known authors."""
    mixed_documents: PositiveInt = 8000
    """The number of such documents per epoch. The dev split has half as many."""
    level_dropout: DropoutRate = 0.08
    """The fraction of documents whose level is hidden, so that the model works without one."""
    level_weights: dict[str, NonNegativeFloat] = {}
    """Passes over a level in one epoch, where that is not 1."""
    dev_fraction: OpenFraction = 0.05
    """The fraction of train that is held out to choose the checkpoint and the thresholds."""
    hold_out: Literal["documents", "segments"] = "documents"
    """`documents` holds out documents that share no segment with another. If too few exist, or
    with `segments`, segments are held out by their hash."""
    checks: PositiveInt = 4
    """The number of evaluations on the dev split."""
    keep: Literal["best", "last"] = "best"
    """Which of those evaluations gives the weights."""
    threshold: OpenFraction | Literal["tuned"] = "tuned"
    cache_gigabytes: NonNegativeFloat = 4
    """Memory for the output of a `transformer` encoder's frozen layers."""
    quantize: bool = True
    """Store the encoder in 8 bits."""
