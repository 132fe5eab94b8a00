"""The registry of heads. Each entry is the schema of a recipe's `[head]` section."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from stylebreak.config.base import DropoutRate, NgramFamilies, Settings

MAX_WINDOW_SIZE = 256


class HeadSettings(Settings):
    """The base of the entries."""

    builder: ClassVar[str]
    """The path of a callable that takes these settings and an `EmbeddingLayout`."""
    compares_all_pairs: ClassVar[bool] = False
    """Whether the head's pair logits are estimates. Without them, authors cannot be grouped."""

    if TYPE_CHECKING:
        kind: str
    window_size: Annotated[int, Field(ge=8, le=MAX_WINDOW_SIZE)] = 64
    """Segments per call. A longer document is split into overlapping windows."""

    def describe(self) -> str:
        """A noun phrase for the model card."""
        raise NotImplementedError


class GridSettings(HeadSettings):
    """Our head: measured features and a grid of all pairs, under residual ECNN layers."""

    builder = "stylebreak.models.heads.grid:build_grid_head"
    compares_all_pairs = True

    kind: Literal["grid"] = "grid"
    width: PositiveInt = 128
    layers: NonNegativeInt = 3
    """ECNN layers."""
    measured: bool = True
    """Whether the stylometric features and the n-gram overlap are inputs."""
    normalize_typography: bool = False
    """Whether those are measured after quotes, dashes, ellipses and spacing are normalised."""
    overlap: NgramFamilies = ("char2", "char3", "char4", "short", "long", "word2", "marks")
    """The n-gram families whose overlap is measured."""
    grid_width: PositiveInt = 32
    grid_layers: NonNegativeInt = 2
    dropout: DropoutRate = 0.1
    embedding_dropout: DropoutRate = 0.7
    stylometry_dropout: DropoutRate = 0.1
    standardize_embeddings: bool = False
    """Standardise the part of an embedding that follows its sentence vector."""
    members: PositiveInt = 1
    """The size of an ensemble of heads over one encoder, whose logits are averaged."""

    def describe(self) -> str:
        return f"{self.layers} ECNN layers"


class GraphSettings(HeadSettings):
    """The ECNN paper's network, with the switches of its Table 7."""

    builder = "stylebreak.models.heads.graph:GraphHead"

    kind: Literal["graph"] = "graph"
    convolution: Literal["edge", "gcn"] = "edge"
    layers: PositiveInt = 4
    previous_edges: bool = True
    initial_nodes: bool = True
    attention: bool = False
    both_ways: bool = False
    """Whether messages also pass from a segment to the previous one."""
    dropout: DropoutRate = 0.5

    def describe(self) -> str:
        return f"{self.layers} {'GCN' if self.convolution == 'gcn' else 'ECNN'} layers"


class ClassifierSettings(HeadSettings):
    """Classifies each boundary independently."""

    builder = "stylebreak.models.heads.classifier:ClassifierHead"

    kind: Literal["classifier"] = "classifier"
    hidden: tuple[PositiveInt, ...] = ()
    dropout: DropoutRate = 0.1

    def describe(self) -> str:
        return "a classifier of each boundary"


class CosineSettings(HeadSettings):
    """A fixed function of cosine similarity, by which a style encoder alone is scored."""

    builder = "stylebreak.models.heads.cosine:CosineHead"

    kind: Literal["cosine"] = "cosine"

    def describe(self) -> str:
        return "the cosine similarity of adjacent segments"


HEADS = (GridSettings, GraphSettings, ClassifierSettings, CosineSettings)
