"""A transformers encoder that reads token windows and returns an embedding for each segment."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import PreTrainedConfig, PreTrainedModel

from stylebreak.config.base import LEVEL_IDS
from stylebreak.config.encoders import TransformerSettings
from stylebreak.errors import StylebreakError
from stylebreak.features.tokens import TOKEN_FEATURE_COUNT
from stylebreak.models.encoders.attention import BIASED, FAMILIES
from stylebreak.models.encoders.base import EmbeddingLayout, Encoder, ExportCall, copy_for_export
from stylebreak.models.integer_linear import token_groups
from stylebreak.models.memory_cache import MemoryCache
from stylebreak.models.padding import group_inputs, pad_inputs, pad_tensors

_MASKED_SCORE = -1e4
_TOKEN_FEATURE_GAIN = 4
_ATTENTION_OFFSETS = (0, -0.5, 0.5)
"""Attention heads alternate between centring on their own segment, the previous and the next."""
_BRANCH_INPUTS = ("token_features", "level", "segment", "output_segments", "separators")


class TransformerEncoder(Encoder):
    """The trunk is the pretrained network. It stays frozen and reads each segment alone, which
    preserves its sentence embeddings. The branch is a fine-tuned copy of its top layers, and reads
    the whole window.
    """

    def __init__(self, settings: TransformerSettings, body: PreTrainedModel) -> None:
        super().__init__()
        _require_compatible_body(settings, body.config)
        self.locality = settings.locality
        body.set_attn_implementation(BIASED)
        self.embeddings = body.get_submodule("embeddings")
        self.frozen = next(module for module in body.modules() if isinstance(module, nn.ModuleList))
        self.branch_index = len(self.frozen) - settings.tuned_layers
        self.tuned = copy.deepcopy(self.frozen[self.branch_index :])
        for part in (self.embeddings, self.frozen, self.tuned):
            part.requires_grad_(part is self.tuned)
            for module in part.modules():
                if isinstance(module, nn.Dropout):
                    module.p = settings.dropout * (part is self.tuned)
        self.first_position = getattr(self.embeddings, "padding_idx", -1) + 1  # RoBERTa's is 2
        self.hidden_size = width = body.config.hidden_size
        self.layout = EmbeddingLayout(width * (3 if self.tuned else 1), (width,))
        self.token_feature_weights = nn.Parameter(torch.zeros(TOKEN_FEATURE_COUNT, width))
        self.levels = nn.Parameter(torch.zeros(len(LEVEL_IDS), width))
        self.attention_offsets = np.resize(
            _ATTENTION_OFFSETS, body.config.num_attention_heads
        ).tolist()
        self._trunk_cache: MemoryCache | None = None

    @contextmanager
    def cache_activations(self, gigabytes: float) -> Iterator[None]:
        self._trunk_cache = MemoryCache(gigabytes * 1e9, evicts=False)
        try:
            yield
        finally:
            self._trunk_cache = None

    def get_body_parameters(self) -> list[nn.Parameter]:
        return list(self.tuned.parameters())

    def get_export_calls(self, example: Mapping[str, NDArray]) -> dict[str, ExportCall]:
        arguments = {name: example[name] for name in _BRANCH_INPUTS}
        for name, key in (("states", "ids"), ("sentence_embeddings", "output_segments")):
            arguments[name] = np.zeros((len(example[key]), self.hidden_size), np.float32)
        trunk: Any = copy_for_export(self)
        trunk.forward = trunk.encode_segment
        return {"encoder": (self, arguments), "trunk": (trunk, {"ids": example["ids"][:5]})}

    def encode_segment(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Run the trunk. The ONNX backend calls this per segment, and then `forward` per window.

        Args:
            ids: [tokens] of one segment.

        Returns:
            The states at the branch [tokens, width], and the sentence embedding [1, width].
        """
        position = torch.arange(ids.shape[0], device=ids.device)
        branch_states, last_states = self._run_frozen_layers(ids[None], position[None], None)
        return branch_states[0], last_states.mean(1)

    def forward(
        self,
        states: Tensor,  # [tokens, width]
        sentence_embeddings: Tensor,  # [output segments, width]
        token_features: Tensor,  # [tokens, TOKEN_FEATURE_COUNT]
        level: Tensor,  # [1]
        segment: Tensor,  # [tokens]: each token's segment, from 1; 0 is padding
        output_segments: Tensor,  # [output segments]: the segments that get an embedding
        separators: Tensor,  # [output segments]: the index of their last tokens
    ) -> Tensor:
        """Run the branch on one window, and return [output segments, layout.width]."""
        inputs = (token_features, level, segment, output_segments, separators)
        batched = (tensor[None] for tensor in (states, sentence_embeddings, *inputs))
        return self._run_branch(*batched)[0]

    def encode(self, batch: Sequence[dict[str, Tensor]]) -> Tensor:
        embeddings = {}
        for indices in group_inputs(batch):
            windows = [batch[index] for index in indices]
            trunk_outputs = map(pad_tensors, zip(*self._get_trunk_outputs(windows), strict=True))
            inputs = pad_inputs(windows, *_BRANCH_INPUTS)
            token_groups.set(inputs[_BRANCH_INPUTS.index("segment")].clamp(max=1))
            outputs = self._run_branch(*trunk_outputs, *inputs)
            for index, output in zip(indices, outputs, strict=True):
                embeddings[index] = output[: len(batch[index]["output_segments"])]
        return torch.cat([embeddings[index] for index in range(len(batch))])

    def _get_trunk_outputs(self, windows: Sequence[dict[str, Tensor]]) -> list[Sequence[Tensor]]:
        """Return `_run_trunk(windows)`. While there is a cache, all values are in float16."""
        if (cache := self._trunk_cache) is None:
            return self._run_trunk(windows)
        keys = [
            torch.cat([window["ids"], -window["output_segments"]]).cpu().numpy().tobytes()
            for window in windows
        ]
        outputs = {key: tensors for key in keys if (tensors := cache.get(key))}
        if missing := {k: w for k, w in zip(keys, windows, strict=True) if k not in outputs}:
            for key, tensors in zip(missing, self._run_trunk(list(missing.values())), strict=True):
                outputs[key] = [tensor.half() for tensor in tensors]
                cache.put(key, outputs[key])
        return [outputs[key] for key in keys]

    def _run_trunk(self, windows: Sequence[dict[str, Tensor]]) -> list[Sequence[Tensor]]:
        """Return the `states` and `sentence_embeddings` that `forward` takes, for each window."""
        ids, position, segment, output_segments = pad_inputs(
            windows, "ids", "position", "segment", "output_segments"
        )
        # [windows, 1, tokens, tokens]: a token attends only to its own segment
        bias = (segment[:, None, :, None] != segment[:, None, None]) * _MASKED_SCORE
        token_groups.set(segment)
        branch_states, last_states = self._run_frozen_layers(ids, position, bias)
        means = _pool_segments(last_states, segment, output_segments)
        return [
            (branch_states[i, : len(window["ids"])], means[i, : len(window["output_segments"])])
            for i, window in enumerate(windows)
        ]

    def _run_frozen_layers(
        self, ids: Tensor, position: Tensor, bias: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Return the states [sequences, tokens, width] at the branch and after the last layer."""
        states = [self.embeddings(input_ids=ids, position_ids=position + self.first_position)]
        for layer in self.frozen:
            states.append(layer(states[-1], bias))
        return states[self.branch_index], states[-1]

    def _run_branch(
        self,
        states: Tensor,
        sentence_embeddings: Tensor,
        token_features: Tensor,
        level: Tensor,
        segment: Tensor,
        output_segments: Tensor,
        separators: Tensor,
    ) -> Tensor:
        """Apply `forward` to arguments that have a leading axis of windows."""
        if not self.tuned:
            return sentence_embeddings.float()
        states = states.float() + _TOKEN_FEATURE_GAIN * (
            token_features @ self.token_feature_weights + self.levels[level[:, :1]]
        )
        key_segments = segment.float()[:, None, None]  # [windows, 1, 1, tokens]
        offsets = key_segments.new_tensor(self.attention_offsets)[:, None, None]
        centres = key_segments.transpose(2, 3) + offsets  # [windows, heads, tokens, 1]
        key_segments = torch.where(key_segments == 0, _MASKED_SCORE, key_segments)
        bias = (self.locality * key_segments - self.locality * centres).abs_().neg_()
        for layer in self.tuned:
            states = layer(states, bias)
        means = _pool_segments(states, segment, output_segments)
        separator_states = states.gather(1, separators[..., None].expand_as(means))
        return torch.cat([sentence_embeddings.float(), means, separator_states.float()], 2)


def _require_compatible_body(settings: TransformerSettings, config: PreTrainedConfig) -> None:
    if config.model_type not in FAMILIES:
        raise StylebreakError(
            f"encoder.name={settings.name} is of the family {config.model_type}, but "
            f"encoder.kind=transformer needs one of {', '.join(FAMILIES)}; "
            "the recipe `vectors` takes any encoder"
        )
    if settings.tuned_layers > config.num_hidden_layers:
        raise StylebreakError(
            f"encoder.tuned_layers={settings.tuned_layers}, "
            f"but {settings.name} has {config.num_hidden_layers} layers"
        )
    if settings.window // 2 + 2 > config.max_position_embeddings:
        raise StylebreakError(
            f"encoder.window={settings.window} needs {settings.window // 2 + 2} positions, "
            f"but {settings.name} has {config.max_position_embeddings}"
        )


def _pool_segments(states: Tensor, segment: Tensor, output_segments: Tensor) -> Tensor:
    """Return [windows, output segments, width]: the mean state of each segment's tokens."""
    membership = (output_segments[:, :, None] == segment[:, None]).float()
    with torch.autocast(states.device.type, enabled=False):
        return membership @ states.float() / membership.sum(2, keepdim=True).clamp(min=1)
