"""The style encoder: hashed character n-grams beside a small transformer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor, nn

from stylebreak.config.encoders import StyleSettings
from stylebreak.features.style import MAX_NGRAM_LENGTH, normalize_segment
from stylebreak.models.encoders.base import EmbeddingLayout, Encoder, ExportCall, copy_for_export
from stylebreak.models.padding import group_by_length, stack_padded

_HASH_BASE, _HASH_MODULUS = 1_103_515_245, 2**31 - 1
_NGRAM_LENGTH_EXPONENT = 0.85
_REFERENCE_LENGTH, _WEIGHT_EXPONENT = 200, 0.6
"""Before the learned gate, a vector's norm is (characters / 200) ** 0.6."""
_MASK_ID = 3
"""The unknown token of XLM-R, which replaces masked tokens."""


class _Projection(nn.Module):
    """A residual MLP, then unit vectors, each multiplied by a learned gate from 0 to 2."""

    def __init__(self, input_width: int, vector_widths: Sequence[int], dropout: float) -> None:
        super().__init__()
        self.vector_widths = list(vector_widths)
        output_width = sum(vector_widths) + len(vector_widths)
        self.norm = nn.BatchNorm1d(input_width)
        self.hidden = nn.Sequential(
            nn.Linear(input_width, 2 * input_width),
            nn.GELU(),
            nn.Dropout(dropout),
            nn.Linear(2 * input_width, output_width),
        )
        self.skip = nn.Linear(input_width, output_width)

    def forward(self, pooled: Tensor) -> Tensor:  # [segments, input_width]
        pooled = self.norm(pooled.float())
        output = (self.hidden(pooled) + self.skip(pooled)).float()
        *vectors, gates = output.split([*self.vector_widths, len(self.vector_widths)], 1)
        gates = 2 * (gates / 4).sigmoid()  # [segments, vectors]
        units = [nn.functional.normalize(vector, dim=1) for vector in vectors]
        return torch.cat([unit * gates[:, i : i + 1] for i, unit in enumerate(units)], 1)


class StyleEncoder(Encoder):
    """An embedding is the n-grams' author vector, then the transformer's author and subject
    vectors. A vector's norm is its weight, so the sum over a passage is the passage's vector.
    """

    def __init__(self, settings: StyleSettings, body: Any) -> None:
        super().__init__()
        self.dropout, self.buckets = settings.dropout, settings.buckets
        self.table = nn.Embedding(settings.buckets, settings.table_width)
        nn.init.normal_(self.table.weight, std=0.02)
        widths = [settings.width]
        table_width = MAX_NGRAM_LENGTH * settings.table_width
        self.ngram_projection = _Projection(table_width, widths, settings.dropout)
        self.body = body
        if body is not None:
            body.pooler = None
            body.set_attn_implementation("sdpa")
            for module in body.modules():
                if isinstance(module, nn.Dropout):
                    module.p = settings.dropout
            widths = [settings.width, settings.width, settings.width // 2]
            hidden_size = body.config.hidden_size
            self.token_projection = _Projection(hidden_size, widths[1:], settings.dropout)
        self.layout = EmbeddingLayout(sum(widths), tuple(widths), has_weighted_vectors=True)
        self.requires_grad_(not settings.frozen)

    @classmethod
    def initialize(
        cls, settings: StyleSettings, texts: Iterable[str]
    ) -> tuple[Self, dict[str, Any], Tokenizer | None]:
        if not settings.name:
            return cls(settings, None), {}, None
        from stylebreak.models.encoders.pruning import download_pruned_encoder

        config, body, tokenizer = download_pruned_encoder(settings, map(normalize_segment, texts))
        return cls(settings, body), config, tokenizer

    def get_body_parameters(self) -> list[nn.Parameter]:
        return [] if self.body is None else list(self.body.parameters())

    def get_export_calls(self, example: Mapping[str, NDArray]) -> dict[str, ExportCall]:
        exported = copy_for_export(self)
        if self.body is not None:
            from stylebreak.models.encoders.attention import FUSED

            exported.body.set_attn_implementation(FUSED)
        return {"encoder": (exported, example)}

    def forward(self, code_points: Tensor, ids: Tensor | None = None) -> Tensor:
        """Embed one segment from `StyleInputs` as [1, width]."""
        sums = self.table(self._hash_ngrams(code_points)).sum(1).flatten()[None]
        length = torch.ones_like(code_points).float().sum()[None, None]
        states = None if ids is None else self.body(input_ids=ids[None]).last_hidden_state.mean(1)
        return self._project(sums, states, length)

    def collate(self, encoder_inputs: Sequence[Mapping[str, NDArray]]) -> dict[str, Any]:
        code_points = [arguments["code_points"] for arguments in encoder_inputs]
        batch: dict[str, Any] = {
            "code_points": np.concatenate(code_points, dtype=np.int32),
            "lengths": np.array([len(array) for array in code_points]),
        }
        if self.body is not None:
            ids = [arguments["ids"].astype(np.int32) for arguments in encoder_inputs]
            groups = group_by_length([len(array) for array in ids], self.table.weight.is_cuda)
            batch["ids"] = [stack_padded([ids[index] + 1 for index in group]) for group in groups]
            batch["order"] = np.argsort(np.concatenate(groups))
        return batch

    def encode(self, batch: dict[str, Any]) -> Tensor:
        lengths = batch["lengths"]
        hashes = self._hash_ngrams(batch["code_points"].long())  # [n, characters]
        starts = lengths.cumsum(0) - lengths
        offsets = starts + hashes.shape[1] * torch.arange(len(hashes)).to(starts)[:, None]
        weights = None
        if self.training and self.dropout:
            weights = nn.functional.dropout(torch.ones_like(hashes).float(), self.dropout).flatten()
        sums = nn.functional.embedding_bag(
            hashes.flatten(),
            self.table.weight,
            offsets.flatten(),
            mode="sum",
            per_sample_weights=weights,
        )  # [n * segments, table_width]
        sums = sums.unflatten(0, (len(hashes), -1)).transpose(0, 1).flatten(1)
        states = None
        if self.body is not None:
            states = torch.cat([self._pool_tokens(ids) for ids in batch["ids"]])[batch["order"]]
        return self._project(sums, states, lengths.float()[:, None])

    def _hash_ngrams(self, code_points: Tensor) -> Tensor:
        """Return [n, characters]: the bucket of each n-gram that ends at each character."""
        hashes, buckets = torch.ones_like(code_points), []
        for _ in range(MAX_NGRAM_LENGTH):
            hashes = (hashes + code_points) * _HASH_BASE % _HASH_MODULUS
            buckets.append(hashes)
            code_points = torch.cat([code_points[-1:], code_points[:-1]])
        return torch.stack(buckets) % self.buckets

    def _pool_tokens(self, padded_ids: Tensor) -> Tensor:
        """`padded_ids` is [segments, tokens]: each id plus 1, and 0 for padding."""
        mask, ids = padded_ids > 0, (padded_ids.long() - 1).clamp(min=0)
        if self.training and self.dropout:
            # A pruned vocabulary is sorted by frequency. Rare tokens mostly reveal the subject.
            is_rare = ids > max(self.body.config.vocab_size // 8, 1000)
            rates = 3 * self.dropout * torch.rand_like(ids[:, :1].float())
            ids = ids.masked_fill(is_rare & (torch.rand_like(ids.float()) < rates), _MASK_ID)
        states = self.body(input_ids=ids, attention_mask=mask).last_hidden_state
        return (states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

    def _project(self, ngram_sums: Tensor, token_means: Tensor | None, lengths: Tensor) -> Tensor:
        vectors = [self.ngram_projection(ngram_sums / lengths**_NGRAM_LENGTH_EXPONENT)]
        if token_means is not None:
            vectors.append(self.token_projection(token_means))
        return torch.cat(vectors, 1) * (lengths / _REFERENCE_LENGTH) ** _WEIGHT_EXPONENT
