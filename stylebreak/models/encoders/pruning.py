"""Reducing a pretrained transformer to its first layers and its most useful tokens."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from torch import nn
from transformers import PreTrainedModel

from stylebreak.config.encoders import StyleSettings
from stylebreak.errors import StylebreakError
from stylebreak.models.encoders.attention import FAMILIES
from stylebreak.models.encoders.pretrained import download_encoder

_SPECIAL_TOKEN_COUNT = 4
_PRIOR_WEIGHT, _SINGLE_CHARACTER_BOOST = 0.3, 10


def download_pruned_encoder(
    settings: StyleSettings, texts: Iterable[str]
) -> tuple[dict[str, Any], PreTrainedModel, Tokenizer]:
    """Return the configuration, network and tokenizer of `settings.name`, pruned.

    Args:
        settings: Gives the number of layers, the vocabulary size and the truncation length.
        texts: The sample whose token frequencies select the vocabulary.

    Raises:
        StylebreakError: The encoder cannot be loaded, or does not fit `settings`.
    """
    config, body, tokenizer = download_encoder(settings)
    if body.config.model_type not in FAMILIES:
        raise StylebreakError(f"encoder.name={settings.name} is not one of {', '.join(FAMILIES)}")
    layers = next(module for module in body.modules() if isinstance(module, nn.ModuleList))
    if settings.layers > len(layers):
        raise StylebreakError(f"encoder.layers={settings.layers}, but it has only {len(layers)}")
    del layers[settings.layers :]
    body.config.num_hidden_layers = settings.layers
    tokenizer.no_padding()
    tokenizer.no_truncation()
    specification = json.loads(tokenizer.to_str())
    model = specification["model"]
    if model["type"] == "Unigram" and len(model["vocab"]) > settings.vocabulary_size:
        token_ids = _rank_tokens(tokenizer, model["vocab"], texts)[: settings.vocabulary_size]
        model["vocab"] = [model["vocab"][token_id] for token_id in token_ids]
        specification["added_tokens"] = [
            token for token in specification["added_tokens"] if token["id"] < _SPECIAL_TOKEN_COUNT
        ]
        tokenizer = Tokenizer.from_str(json.dumps(specification))
        table = body.get_input_embeddings().get_parameter("weight").detach()[token_ids]
        body.set_input_embeddings(nn.Embedding.from_pretrained(table, freeze=False))
        body.config.vocab_size = len(token_ids)
    tokenizer.enable_truncation(min(settings.tokens, body.config.max_position_embeddings - 2))
    return {key: body.config.to_dict()[key] for key in config}, body, tokenizer


def _rank_tokens(
    tokenizer: Tokenizer, vocabulary: list[tuple[str, float]], texts: Iterable[str]
) -> list[int]:
    """Return the special tokens' ids, then the others' by their estimated frequency.

    The tokenizer's own probabilities are a prior that keeps the scripts that `texts` lack.
    """
    ids = [encoding.ids for encoding in tokenizer.encode_batch_fast(list(texts))]
    counts = np.bincount(np.concatenate(ids), minlength=len(vocabulary))
    prior = np.array(
        [
            np.exp(log_probability) * (_SINGLE_CHARACTER_BOOST if len(token) == 1 else 1)
            for token, log_probability in vocabulary
        ]
    )
    frequencies = counts / counts.sum() + _PRIOR_WEIGHT * prior
    frequencies[list(tokenizer.get_added_tokens_decoder())] = -1
    frequencies[:_SPECIAL_TOKEN_COUNT] = np.inf
    return np.argsort(-frequencies, kind="stable").tolist()
