"""Any transformers encoder, pooled to one embedding for each text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor
from transformers import PreTrainedModel

from stylebreak.config.encoders import PooledSettings
from stylebreak.errors import StylebreakError
from stylebreak.models.encoders.attention import FAMILIES, FUSED
from stylebreak.models.encoders.base import EmbeddingLayout, Encoder, ExportCall, copy_for_export
from stylebreak.models.encoders.pretrained import download_encoder
from stylebreak.models.padding import group_inputs, pad_inputs, pad_tensors


class PooledEncoder(Encoder):
    def __init__(self, settings: PooledSettings, body: PreTrainedModel) -> None:
        super().__init__()
        config = body.config
        self.body = body.get_encoder() if config.is_encoder_decoder else body
        self.body.requires_grad_(not settings.frozen)
        self.pooling, self.hidden_layer_indices = settings.pooling, settings.hidden_layer_indices
        self.has_token_types = getattr(config, "type_vocab_size", 0) > 1
        self.layout = EmbeddingLayout(
            config.hidden_size * (1 + 2 * len(self.hidden_layer_indices)),
            (config.hidden_size,),
            is_per_boundary=settings.reads_pairs,
        )
        if any(index > config.num_hidden_layers for index in self.hidden_layer_indices):
            raise StylebreakError(
                f"encoder.hidden_layer_indices={list(self.hidden_layer_indices)}, "
                f"but {settings.name} has {config.num_hidden_layers} layers"
            )
        positions = getattr(config, "max_position_embeddings", -1)
        # RoBERTa's first two positions are not for tokens.
        self.max_token_count = positions - 2 if positions > 0 else None

    @classmethod
    def initialize(
        cls, settings: PooledSettings, texts: Iterable[str]
    ) -> tuple[Self, dict[str, Any], Tokenizer]:
        config, body, tokenizer = download_encoder(settings)
        encoder = cls(settings, body)
        token_limit = min(settings.tokens, encoder.max_token_count or settings.tokens)
        tokenizer.enable_truncation(token_limit, strategy="longest_first")
        return encoder, config, tokenizer

    def get_export_calls(self, example: Mapping[str, NDArray]) -> dict[str, ExportCall]:
        exported = copy_for_export(self)
        if self.body.config.model_type in FAMILIES:
            exported.body.set_attn_implementation(FUSED)
        return {"encoder": (exported, example)}

    def forward(self, ids: Tensor, types: Tensor) -> Tensor:
        """Embed one text from `TextTokens`, whose arguments are [tokens], as [1, width]."""
        return self._embed_texts(ids[None], types[None], None)

    def encode(self, batch: Sequence[dict[str, Tensor]]) -> Tensor:
        embeddings: dict[int, Tensor] = {}
        for indices in group_inputs(batch):
            texts = [batch[index] for index in indices]
            mask = pad_tensors([torch.ones_like(text["ids"]) for text in texts])
            padded = (*pad_inputs(texts, "ids", "types"), mask)
            inputs = (tensor[:, : self.max_token_count] for tensor in padded)
            embeddings.update(zip(indices, self._embed_texts(*inputs), strict=True))
        return torch.stack([embeddings[index] for index in range(len(batch))])

    def _embed_texts(self, ids: Tensor, types: Tensor, mask: Tensor | None) -> Tensor:
        """Map arguments of [texts, tokens] to [texts, width]."""
        output = self.body(
            input_ids=ids,
            attention_mask=mask,
            output_hidden_states=bool(self.hidden_layer_indices),
            **({"token_type_ids": types} if self.has_token_types else {}),
        )

        def pool_mean(states: Tensor) -> Tensor:  # [texts, tokens, hidden size]
            if mask is None:
                return states.mean(1)
            return (states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

        last_states = output.last_hidden_state
        vectors = [last_states[:, 0] if self.pooling == "first" else pool_mean(last_states)]
        for index in self.hidden_layer_indices:
            vectors += [pool_mean(output.hidden_states[index]), output.hidden_states[index][:, 1]]
        return torch.cat([vector.float() for vector in vectors], 1)
