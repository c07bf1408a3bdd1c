"""A k-d tree whose leaves are float32 tiles, for a quick lower bound on many distances at once."""

from typing import NamedTuple

import numpy as np

from .layout import FAR, Layout

LEAF = 256


class Tree(NamedTuple):
    """Node 0 is the root. Leaf i holds points i * LEAF onwards."""

    tiles: np.ndarray  # leaves by coordinates by points
    codes: np.ndarray  # the same as bytes, for the coordinates that are compared by equality
    children: np.ndarray  # for a leaf: -1 and its number
    split_on: np.ndarray
    split_at: np.ndarray
    low: np.ndarray  # each node's bounding box
    high: np.ndarray


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line; vector loads that straddle two cost a quarter more."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, dtype=np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


def build_tree(coordinates: np.ndarray, layout: Layout) -> tuple[Tree, np.ndarray]:
    """The tree, and the order in which it holds the points."""
    n_points, width = coordinates.shape
    n_leaves = -(-n_points // LEAF)
    n_nodes, order = 2 * n_leaves - 1, np.arange(n_points)
    tree = Tree(
        aligned_zeros((n_leaves, width, LEAF), np.float32),
        aligned_zeros((n_leaves, width if layout.matched.any() else 0, LEAF), np.uint8),
        np.empty((n_nodes, 2), dtype=np.int64),
        np.zeros(n_nodes, dtype=np.int64),
        np.zeros(n_nodes, dtype=np.float32),
        np.empty((n_nodes, width), dtype=np.float32),
        np.empty((n_nodes, width), dtype=np.float32),
    )
    far = np.where(layout.matched, 0, FAR)

    def grow(node: int, first: int, last: int) -> None:
        members = order[first * LEAF : last * LEAF]
        if last - first == 1:
            tile = tree.tiles[first]
            tile[:, : len(members)] = coordinates[members].T
            tile[:, len(members) :] = tile[:, :1]
            if tree.codes.size:
                tree.codes[first] = tile.astype(np.int64)
            tree.children[node] = -1, first
            tree.low[node], tree.high[node] = tile.min(axis=1), tile.max(axis=1)
            return
        sample = coordinates[members[:: len(members) // 64]]
        gaps = np.abs(sample[:32] - sample[-32:])
        widest = np.where(gaps > far, layout.mismatch, gaps).sum(axis=0).argmax()
        values, half = coordinates[members, widest], (last - first) // 2
        ranks = np.argpartition(values, half * LEAF)
        members[:] = members[ranks]
        left, right = tree.children[node] = node + 1, node + 2 * half
        tree.split_on[node], tree.split_at[node] = widest, values[ranks[half * LEAF]]
        grow(left, first, first + half)
        grow(right, first + half, last)
        np.minimum(tree.low[left], tree.low[right], out=tree.low[node])
        np.maximum(tree.high[left], tree.high[right], out=tree.high[node])

    grow(0, 0, n_leaves)
    return tree, order
