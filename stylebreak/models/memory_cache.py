"""A size-limited cache of arrays or tensors, for every in-memory use."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

_ENTRY_OVERHEAD_BYTES = 500
"""An estimate for an entry's Python objects."""


def _measure_entry(key: bytes, arrays: Sequence[Any]) -> int:
    return _ENTRY_OVERHEAD_BYTES + len(key) + sum(array.nbytes for array in arrays)


class MemoryCache:
    """Maps bytes to sequences of arrays or tensors. It is thread-safe."""

    def __init__(self, max_bytes: float, evicts: bool = True) -> None:
        """Create an empty cache.

        Args:
            max_bytes: The limit on the size of all keys and values.
            evicts: Whether a full cache drops its least recently used entries, or refuses new
                ones. Refusing gives more hits if each key is read once per epoch.
        """
        self._free_bytes, self._evicts = max_bytes, evicts
        self._entries: OrderedDict[bytes, Sequence[Any]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: bytes) -> Sequence[Any] | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def put(self, key: bytes, arrays: Sequence[Any]) -> None:
        size = _measure_entry(key, arrays)
        with self._lock:
            if key in self._entries or (size > self._free_bytes and not self._evicts):
                return
            self._entries[key] = arrays
            self._free_bytes -= size
            while self._free_bytes < 0:
                self._free_bytes += _measure_entry(*self._entries.popitem(last=False))
