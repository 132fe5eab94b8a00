"""Networks and tokenizers from transformers."""

from typing import Any

import torch
import transformers
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel

from stylebreak.config.encoders import PooledSettings, StyleSettings, TransformerSettings
from stylebreak.errors import StylebreakError

_OPTIONS: dict[str, Any] = {"dtype": torch.float32, "attn_implementation": "eager"}

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def download_encoder(
    settings: TransformerSettings | PooledSettings | StyleSettings,
) -> tuple[dict[str, Any], PreTrainedModel, Tokenizer]:
    """Load a pretrained encoder. Its repository's code is never run, and no pickle is loaded.

    Args:
        settings: Gives the name or directory of the encoder, and of its tokenizer.

    Returns:
        The configuration, the network and the tokenizer.

    Raises:
        StylebreakError: The encoder cannot be downloaded or loaded, or has no tokenizer.
    """
    source = getattr(settings, "tokenizer", None) or settings.name
    try:
        body = AutoModel.from_pretrained(
            settings.name, use_safetensors=True, trust_remote_code=False, **_OPTIONS
        )
        tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False).backend_tokenizer
        # Without a tokenizer's files, transformers makes one of special tokens alone.
        if tokenizer.get_vocab_size() < len(tokenizer.get_added_tokens_decoder()) + 4:
            raise ValueError("it has no tokenizer")
    except (OSError, ValueError, AttributeError) as error:
        raise StylebreakError(
            f"cannot download or load the encoder {settings.name} "
            f"({str(error).strip().splitlines()[0]}); "
            "name another, or a local directory, with --encoder"
        ) from error
    config = {key: value for key, value in body.config.to_dict().items() if key[0] != "_"}
    return config, body, tokenizer


def build_encoder(config: dict[str, Any]) -> PreTrainedModel:
    """Return an untrained network for a stored transformers configuration."""
    return AutoModel.from_config(AutoConfig.for_model(**config), **_OPTIONS)
