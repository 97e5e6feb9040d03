"""A binary max-heap of (priority, item) records in a fixed array, for compiled searches."""

import numpy as np

from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.jit import inline

ENTRY = np.dtype([("priority", np.float32), ("item", np.int32)])


@inline
def push(heap: Array, size: int, priority: float, item: int) -> int:
    """Add an item, and return the new size."""
    slot = size
    while slot > 0 and heap[(slot - 1) >> 1]["priority"] < priority:
        heap[slot] = heap[(slot - 1) >> 1]
        slot = (slot - 1) >> 1
    heap[slot]["priority"] = priority
    heap[slot]["item"] = item
    return size + 1


@inline
def replace_top(heap: Array, size: int, priority: float, item: int) -> None:
    """Put an item in the place of `heap[0]`; cheaper than a pop and a push."""
    slot = 0
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        if child + 1 < size:
            child += heap[child + 1]["priority"] > heap[child]["priority"]
        if heap[child]["priority"] <= priority:
            break
        heap[slot] = heap[child]
        slot = child
    heap[slot]["priority"] = priority
    heap[slot]["item"] = item


@inline
def pop(heap: Array, size: int) -> int:
    """Remove `heap[0]`, and return the new size."""
    replace_top(heap, size - 1, heap[size - 1]["priority"], heap[size - 1]["item"])
    return size - 1
