"""The interface of every encoder."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, Self, TypeVar

from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor, nn

Module = TypeVar("Module", bound=nn.Module)
ExportCall = tuple[nn.Module, Mapping[str, NDArray]]
"""A module and example arguments."""


class EmbeddingLayout(NamedTuple):
    """What a head must know about an encoder's output."""

    width: int
    vector_widths: tuple[int, ...] = ()
    """An embedding starts with vectors of these widths, whose cosines are meaningful."""
    has_weighted_vectors: bool = False
    """Whether a vector's norm is its weight in a sum over segments."""
    is_per_boundary: bool = False


class Encoder(nn.Module, ABC):
    """`forward` takes one element of `Inputs.encoder_inputs`, and is exported to ONNX.

    The constructor takes the settings and a transformers model, or None if there is none.
    """

    layout: EmbeddingLayout

    @classmethod
    def initialize(
        cls, settings: Any, texts: Iterable[str]
    ) -> tuple[Self, dict[str, Any], Tokenizer | None]:
        """Create the encoder that training starts from.

        Args:
            settings: The recipe's `[encoder]` section.
            texts: A sample of the training segments.

        Returns:
            The encoder, its transformers configuration (or an empty one) and its tokenizer.
        """
        if not getattr(settings, "name", None):
            return cls(settings, None), {}, None
        from stylebreak.models.encoders.pretrained import download_encoder  # a slow import

        config, body, tokenizer = download_encoder(settings)
        return cls(settings, body), config, tokenizer

    @classmethod
    def from_config(cls, settings: Any, config: dict[str, Any]) -> Self:
        """Create an encoder into which stored weights can be loaded."""
        if not config:
            return cls(settings, None)
        from stylebreak.models.encoders.pretrained import build_encoder

        return cls(settings, build_encoder(config))

    def collate(self, encoder_inputs: Sequence[Mapping[str, NDArray]]) -> Any:
        """Return nested arrays for `encode`. It may run in a data loader's worker process."""
        return list(encoder_inputs)

    @abstractmethod
    def encode(self, batch: Any) -> Tensor:
        """Return [embeddings, width] for the output of `collate`, converted to tensors."""

    def get_body_parameters(self) -> list[nn.Parameter]:
        """Return the parameters that train at `training.encoder_rate`."""
        return list(self.parameters())

    def get_export_calls(self, example: Mapping[str, NDArray]) -> dict[str, ExportCall]:
        """Return what to export, by graph name, given one element of `encoder_inputs`."""
        return {"encoder": (self, example)}

    def cache_activations(self, gigabytes: float) -> AbstractContextManager[None]:
        """Within this context, the encoder may cache the output of frozen layers."""
        return nullcontext()


def copy_for_export(module: Module) -> Module:
    """Return a copy that shares the parameters of `module`."""
    return copy.deepcopy(module, {id(tensor): tensor for tensor in module.parameters()})
