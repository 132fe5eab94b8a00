"""The schema of a recipe. A manifest stores its recipe in the same form."""

import operator
from functools import reduce
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from stylebreak.config.base import Settings
from stylebreak.config.encoders import ENCODERS, EncoderSettings, NgramSettings
from stylebreak.config.heads import HEADS, ClassifierSettings, GridSettings, HeadSettings
from stylebreak.config.training import TrainingSettings

_WEIGHT_INDEPENDENT_KEYS = {
    *("dropout", "mixup_probability", "embedding_dropout", "stylometry_dropout"),
    *("window", "window_size", "frozen", "source"),
}


def _default_head_kind(head: Any) -> Any:
    return {"kind": "grid", **head} if isinstance(head, dict) else head


if TYPE_CHECKING:
    AnyEncoder: TypeAlias = EncoderSettings
    AnyHead: TypeAlias = HeadSettings
else:
    AnyEncoder = Annotated[reduce(operator.or_, ENCODERS), Field(discriminator="kind")]
    AnyHead = Annotated[
        reduce(operator.or_, HEADS),
        Field(discriminator="kind"),
        BeforeValidator(_default_head_kind),
    ]


class CardSettings(Settings):
    """Text for the model card."""

    summary: str = "text like its training data"
    data: str = "The recipe does not name the data's makers or terms."
    limits: str = "Scores hold only for text like the training data."


class Recipe(Settings):
    encoder: AnyEncoder
    head: AnyHead = GridSettings()
    training: TrainingSettings = TrainingSettings()
    card: CardSettings = CardSettings()

    def dump_architecture(self) -> list[dict[str, object]]:
        """Return the settings that must be equal for two networks to share weights."""
        return [
            section.model_dump(exclude=_WEIGHT_INDEPENDENT_KEYS)
            for section in (self.encoder, self.head)
        ]

    @model_validator(mode="after")
    def _require_compatible_sections(self) -> Self:
        encoder, head, training = self.encoder, self.head, self.training
        is_classifier = isinstance(head, ClassifierSettings)
        is_linear = isinstance(head, ClassifierSettings) and not head.hidden
        is_scalar_table = isinstance(encoder, NgramSettings) and encoder.width == 1
        is_contrastive = training.loss == "contrastive"
        conflicts = {
            "encoder.reads=pairs needs head.kind=classifier": (
                encoder.reads_pairs and not is_classifier
            ),
            "training.loss=virtual-softmax needs head.kind=classifier": (
                training.loss == "virtual-softmax" and not is_classifier
            ),
            "training.loss=cosent needs an encoder that reads segments and is not frozen": (
                training.loss == "cosent" and (encoder.reads_pairs or encoder.is_frozen)
            ),
            "training.loss=contrastive needs encoder.kind=style, not frozen": (
                is_contrastive and (encoder.kind != "style" or encoder.is_frozen)
            ),
            "training.loss=contrastive and head.kind=cosine need each other": (
                is_contrastive != (head.kind == "cosine")
            ),
            "training.balance needs pairs as training.examples": (
                training.balance and training.examples == "documents"
            ),
            "training.window_loss needs head.kind=grid": (
                training.window_loss > 0 and head.kind != "grid"
            ),
            "training.false_positive_rate needs a window_loss above 0 and a tuned threshold": (
                training.false_positive_rate is not None
                and not (training.window_loss and training.threshold == "tuned")
            ),
            f"training.fit={training.fit} needs n-grams of pairs, width 1 and no hidden layer": (
                training.fit != "loop"
                and not (is_scalar_table and encoder.reads_pairs and is_linear)
            ),
        }
        if messages := [message for message, applies in conflicts.items() if applies]:
            raise ValueError("; ".join(messages))
        return self
