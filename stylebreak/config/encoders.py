"""The registry of encoders. Each entry is the schema of a recipe's `[encoder]` section."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from stylebreak.config.base import DropoutRate, NgramFamilies, Settings

InputUnit = Literal["segments", "pairs"]
"""An encoder embeds each segment, or each pair of adjacent segments."""


class EncoderSettings(Settings):
    """The base of the entries. It names classes by path, so that reading it imports no torch."""

    module_class: ClassVar[str]
    """A subclass of `models.encoders.base.Encoder`."""
    input_class: ClassVar[str]
    """A `features.inputs.InputBuilder`, which makes that module's arguments."""
    is_contextual: ClassVar[bool] = False
    """Whether a segment's embedding depends on the other segments of its window."""
    embeds_one_text: ClassVar[bool] = True
    """Whether each call of the encoder embeds exactly one segment or pair."""

    if TYPE_CHECKING:
        kind: str

    @property
    def reads_pairs(self) -> bool:
        return getattr(self, "reads", None) == "pairs"

    @property
    def is_frozen(self) -> bool:
        """Whether a text's embedding is constant during training."""
        return getattr(self, "frozen", False)

    def describe(self) -> str:
        """A noun phrase for the model card."""
        raise NotImplementedError


class TransformerSettings(EncoderSettings):
    """A frozen transformer, with a fine-tuned branch that reads the document in token windows."""

    module_class = "stylebreak.models.encoders.transformer:TransformerEncoder"
    input_class = "stylebreak.features.tokens:TokenWindows"
    is_contextual = True
    embeds_one_text = False

    kind: Literal["transformer"] = "transformer"
    name: str
    """A Hugging Face encoder or a local directory."""
    window: Annotated[int, Field(ge=16)] = 384
    """Tokens per call. A segment keeps at most half as many, from its two ends."""
    overlap: NonNegativeInt = 48
    """Tokens that two windows share if they can. They always share one segment."""
    tuned_layers: NonNegativeInt = 2
    """Top layers that are copied and fine-tuned to attend across segments."""
    locality: PositiveFloat = 1.5
    """The attention penalty in those layers, per segment of distance."""
    dropout: DropoutRate = 0.0

    def describe(self) -> str:
        return f"`{self.name}`, with {self.tuned_layers} fine-tuned layers"


class PooledSettings(EncoderSettings):
    """Any transformers encoder, pooled to one embedding per text, as the papers use them."""

    module_class = "stylebreak.models.encoders.pooled:PooledEncoder"
    input_class = "stylebreak.features.texts:TextTokens"

    kind: Literal["pooled"] = "pooled"
    name: str
    tokenizer: str | None = None
    """The tokenizer's source, if the encoder has none."""
    reads: InputUnit = "segments"
    tokens: Annotated[int, Field(ge=8)] = 256
    """The truncation length. In a pair, the longer side is truncated."""
    pooling: Literal["first", "mean"] = "first"
    hidden_layer_indices: tuple[NonNegativeInt, ...] = ()
    """Hidden layers that add two vectors each: their mean, which holds more style than the last
    layer's, and the first word's state, which distinguishes a reply from a continuation."""
    frozen: bool = True

    def describe(self) -> str:
        state = "frozen" if self.frozen else "fine-tuned"
        return f"`{self.name}`, {state}, which reads {self.reads}"


class NgramSettings(EncoderSettings):
    """A table of hashed n-grams, trained from scratch together with the head."""

    module_class = "stylebreak.models.encoders.ngrams:NgramEncoder"
    input_class = "stylebreak.features.bags:NgramBags"
    embeds_one_text = False

    kind: Literal["ngrams"] = "ngrams"
    reads: InputUnit = "segments"
    families: NgramFamilies = ("char1", "char2", "char3", "char4", "word")
    buckets: PositiveInt = 2**17
    width: PositiveInt = 32
    dropout: DropoutRate = 0.5
    """The fraction of a segment's n-grams that are dropped in training."""
    mixup_probability: DropoutRate = 0
    """The probability that an embedding is interpolated with another in training. The table soon
    memorises the training text, and the head would otherwise never see an uncertain segment."""

    def describe(self) -> str:
        return "an encoder of hashed n-grams"


class StyleSettings(EncoderSettings):
    """Hashed character n-grams beside a small transformer, trained to separate authors."""

    module_class = "stylebreak.models.encoders.style:StyleEncoder"
    input_class = "stylebreak.features.style:StyleInputs"

    kind: Literal["style"] = "style"
    source: str | None = None
    """A stylebreak model whose style encoder is copied. Its settings replace those below."""
    frozen: bool = False
    name: str = ""
    """The pretrained transformer, of the BERT families. Empty means n-grams only."""
    layers: PositiveInt = 4
    """The number of its layers that are kept."""
    vocabulary_size: Annotated[int, Field(ge=64)] = 32768
    """A larger Unigram vocabulary is pruned to this size."""
    tokens: Annotated[int, Field(ge=8)] = 224
    """The transformer's truncation length. The n-grams cover the whole segment."""
    buckets: PositiveInt = 2**17
    table_width: PositiveInt = 64
    width: Annotated[int, Field(ge=2)] = 128
    """The width of each branch's author vector. The subject vector is half as wide."""
    dropout: DropoutRate = 0.1
    """The rate for n-grams and hidden states. Rare tokens are masked at up to three times it."""

    def describe(self) -> str:
        transformer = f" and {self.layers} layers of `{self.name}`" if self.name else ""
        return f"a style encoder of hashed n-grams{transformer}"


ENCODERS = (TransformerSettings, PooledSettings, NgramSettings, StyleSettings)
