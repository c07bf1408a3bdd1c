"""Blocks: the points that agree on the categories and gaps of a level. Only they can be neighbours.

Level k is the set of the first k + 1 attributes. In `block_order`, every block of every level is
one range of points.
"""

from math import isnan
from typing import NamedTuple

import numpy as np

from ...utils.jit import kernel


class Blocks(NamedTuple):
    """The range of points in each query's block, as levels by queries."""

    starts: np.ndarray
    stops: np.ndarray


def has_blocks(columns: np.ndarray, matched: np.ndarray) -> bool:
    """Without categories and gaps, all points are one block."""
    return bool(matched.any() or isnan(columns.max()))


def block_keys(columns: np.ndarray, matched: np.ndarray) -> np.ndarray:
    """What points must share, as attributes by points."""
    keys = np.zeros(columns.shape)
    keys[matched] = columns[matched]
    keys[np.isnan(columns)] = np.inf
    return keys


def block_order(keys: np.ndarray) -> np.ndarray:
    """Within a block, points keep their order."""
    varied = keys[keys.min(axis=1) < keys.max(axis=1)]
    return np.lexsort(varied[::-1]) if len(varied) else np.arange(keys.shape[1])


def inverse(order: np.ndarray) -> np.ndarray:
    """The order that undoes this one."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


@kernel
def find_blocks(queries: np.ndarray, points: np.ndarray) -> Blocks:
    """Both are given by their `block_keys`, and the points are in `block_order`."""
    starts, stops = np.empty(queries.shape, np.int32), np.empty(queries.shape, np.int32)
    for level in range(len(points)):
        keys = points[level]
        for query in range(queries.shape[1]):
            start = starts[level - 1, query] if level else 0
            stop = stops[level - 1, query] if level else len(keys)
            key = queries[level, query]
            if start < stop and not keys[start] == key == keys[stop - 1]:
                start = _bisect(keys, key, start, stop)
                if key < np.inf:
                    stop = _bisect(keys, np.nextafter(key, np.inf), start, stop)
            starts[level, query], stops[level, query] = start, stop
    return Blocks(starts, stops)


@kernel
def _bisect(keys: np.ndarray, key: float, low: int, high: int) -> int:
    """The first place in the range whose key is not lower."""
    while low < high:
        middle = (low + high) // 2
        if keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low
