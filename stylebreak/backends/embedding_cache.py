"""A frozen encoder's embeddings, computed once per text and stored in SQLite."""

import hashlib
import json
import sqlite3
import threading
import weakref
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stylebreak.backends.base import Backend
from stylebreak.errors import StylebreakError
from stylebreak.features.inputs import Featurizer, Inputs
from stylebreak.io.output import require_writable
from stylebreak.persistence.directory import TOKENIZER, SavedModel

Text = tuple[str, ...]
"""The input of one embedding: a segment, or a pair of segments."""
_LOCK_TIMEOUT_SECONDS = 60


def hash_encoder(saved: SavedModel, weights: Mapping[str, NDArray], backend: Backend) -> str:
    """Return a digest of everything but the text that an embedding depends on."""
    digest = hashlib.sha256(type(backend).__name__.encode())
    digest.update(
        saved.manifest.recipe.encoder.model_dump_json(exclude={"name", "source"}).encode()
    )
    digest.update(json.dumps(saved.manifest.encoder_config, sort_keys=True).encode())
    digest.update(saved.files.get(TOKENIZER, b""))
    for name in sorted(weights):
        if name.startswith("encoder."):
            digest.update(weights[name].tobytes())
    return digest.hexdigest()[:24]


class EmbeddingCache:
    """A `Featurize` whose inputs hold embeddings, so that its caller runs no encoder."""

    def __init__(
        self, directory: Path, encoder_digest: str, featurizer: Featurizer, backend: Backend
    ) -> None:
        """Open or create the database.

        Args:
            directory: Holds one database for each encoder.
            encoder_digest: The result of `hash_encoder`.
            featurizer: Makes the encoder's inputs and the head's features.
            backend: Computes the missing embeddings.

        Raises:
            StylebreakError: The database cannot be opened or written.
        """
        self.featurizer, self.backend = featurizer, backend
        require_writable(directory)
        self._path = directory / f"embeddings-{encoder_digest}.sqlite"
        self._lock = threading.Lock()
        self._database = sqlite3.connect(
            self._path, _LOCK_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
        )
        weakref.finalize(self, self._database.close)
        self._execute("PRAGMA journal_mode = WAL")
        self._execute("PRAGMA synchronous = NORMAL")
        self._execute("CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, value BLOB)")

    def __call__(
        self, segments: Sequence[str], level: str | None, first_encoded: int = 0
    ) -> Inputs:
        embeddings = self.get_embeddings(self.list_texts(segments[first_encoded:]))
        return Inputs([], self.featurizer.measure_features(segments, level), embeddings)

    def list_texts(self, segments: Sequence[str]) -> list[Text]:
        reads_pairs = self.featurizer.recipe.encoder.reads_pairs
        return list(pairwise(segments) if reads_pairs else zip(segments))

    def get_embeddings(self, texts: Sequence[Text]) -> NDArray:
        """Return [texts, width], and store the embeddings that were missing."""
        keys = {text: hashlib.sha256(json.dumps(text).encode()).digest() for text in texts}
        values = {
            text: row[0]
            for text, key in keys.items()
            if (row := self._execute("SELECT value FROM embeddings WHERE key = ?", key))
        }
        if missing := [text for text in keys if text not in values]:
            inputs = [self.featurizer.build_encoder_inputs(text, 0)[0] for text in missing]
            for text, embedding in zip(missing, self.backend.encode(inputs), strict=True):
                values[text] = value = embedding.tobytes()
                self._execute("INSERT OR IGNORE INTO embeddings VALUES (?, ?)", keys[text], value)
        return np.stack([np.frombuffer(values[text], np.float32) for text in texts])

    def _execute(self, statement: str, *parameters: bytes) -> tuple | None:
        try:
            with self._lock:
                return self._database.execute(statement, parameters).fetchone()
        except sqlite3.Error as error:
            raise StylebreakError(f"{self._path}: {error}") from error
