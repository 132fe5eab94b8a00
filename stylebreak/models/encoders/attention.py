"""Attention functions for the BERT families, registered with transformers."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface

FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert", "distilbert")
BIASED, FUSED = "stylebreak_biased", "stylebreak_fused"


def _attend_with_bias(
    module: nn.Module,
    query: Tensor,  # [sequences, heads, tokens, head width], as are key and value
    key: Tensor,
    value: Tensor,
    bias: Tensor | None,  # broadcastable to [sequences, heads, tokens, tokens]
    scaling: float,
    dropout: float = 0.0,
    **_: Any,
) -> tuple[Tensor, None]:
    bias = None if bias is None else bias.to(query.dtype)
    if query.is_cuda:
        context = nn.functional.scaled_dot_product_attention(
            query, key, value, bias, dropout, scale=scaling
        )
    else:  # On a CPU in bf16, plain products train a third faster than the fused kernel.
        scores = (query * scaling) @ key.transpose(2, 3)
        weights = (scores if bias is None else scores.add_(bias)).softmax(-1)
        context = nn.functional.dropout(weights, dropout, module.training) @ value
    return context.transpose(1, 2).contiguous(), None


def _attend_fused(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: None,
    scaling: float,
    **_: Any,
) -> tuple[Tensor, None]:
    """Attend within one text without padding. It is exported as ONNX's Attention operator."""
    head_count = query.shape[1]
    query, key, value = (tensor.transpose(1, 2).flatten(2) for tensor in (query, key, value))
    context, *__ = torch.onnx.ops.attention(
        query, key, value, scale=scaling, q_num_heads=head_count, kv_num_heads=head_count
    )
    return context, None


AttentionInterface.register(BIASED, _attend_with_bias)
AttentionInterface.register(FUSED, _attend_fused)
