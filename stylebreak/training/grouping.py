"""Grouping and sampling helpers for the training code."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from numpy.random import Generator

T = TypeVar("T")
K = TypeVar("K")


def group_by(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Return the items of each key, with the keys in order of appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def choose_item(items: Sequence[T], rng: Generator) -> T:
    """Return a random item. `Generator.choice` would first copy `items` into an array."""
    return items[int(rng.integers(len(items)))]
