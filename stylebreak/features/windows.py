"""Splitting a sequence into overlapping windows."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple


class Window(NamedTuple):
    """Reads items `start:stop`, and predicts for items `first:last` and the boundary after each."""

    start: int
    first: int
    last: int
    stop: int


def plan_windows(sizes: Sequence[int], capacity: int, overlap: int) -> list[Window]:
    """Split items into windows of about equal size.

    Args:
        sizes: The size of each item. Any two adjacent items must fit into `capacity`.
        capacity: The largest total size of a window.
        overlap: The total size that adjacent windows share if they can. They always share an item.

    Returns:
        Windows whose `first:last` partition the items. A window also reads the item `last`, so
        both sides of every boundary are read together.
    """
    offsets = [0, *accumulate(sizes)]
    item_count = len(sizes)
    overlap = min(overlap, capacity // 2)
    windows: list[Window] = []
    start = first = previous_stop = 0
    while (remaining_size := offsets[item_count] - offsets[start]) > capacity:
        remaining_windows = -(-(remaining_size - overlap) // (capacity - overlap))
        target_size = (remaining_size + (remaining_windows - 1) * overlap) / remaining_windows
        stop = max(start + 2, previous_stop + 1)
        while (
            offsets[stop] - offsets[start] < target_size
            and offsets[stop + 1] - offsets[start] <= capacity
        ):
            stop += 1
        next_start = stop - 1
        while (
            next_start - 1 > start
            and offsets[stop] - offsets[next_start - 1] <= overlap
            and offsets[stop + 1] - offsets[next_start - 1] <= capacity
        ):
            next_start -= 1
        last = (next_start + stop - 1) // 2
        windows.append(Window(start, first, last, stop))
        start, first, previous_stop = next_start, last, stop
    return [*windows, Window(start, first, item_count, item_count)]


def plan_segment_windows(segment_count: int, window_size: int) -> list[Window]:
    """Return the windows in which the head reads a document. They overlap by up to a quarter."""
    return plan_windows([1] * segment_count, window_size, window_size // 4)
