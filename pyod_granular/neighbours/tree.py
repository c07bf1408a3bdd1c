"""A k-d tree whose leaves are float32 tiles, for a quick lower bound on many distances at once."""

from typing import NamedTuple

import numpy as np

from ..utils.memory import aligned_zeros
from .layout import MISSING_THRESHOLD, Layout

LEAF_SIZE = 256
INNER = -1  # in place of a leaf's number


class Tree(NamedTuple):
    """Node 0 is the root. Leaf i holds the points `order[i * LEAF_SIZE :]`, as far as they fit."""

    order: np.ndarray
    tiles: np.ndarray  # leaves by coordinates by points
    low_bytes: np.ndarray  # of the same, for the coordinates that are compared by equality
    leaf: np.ndarray  # each node's number among the leaves, or INNER
    left: np.ndarray
    right: np.ndarray
    split_on: np.ndarray
    split_at: np.ndarray
    low: np.ndarray  # each node's bounding box
    high: np.ndarray


def build_tree(coordinates: np.ndarray, layout: Layout) -> Tree:
    n_points, width = coordinates.shape
    n_leaves = -(-n_points // LEAF_SIZE)
    n_nodes, byte_width = 2 * n_leaves - 1, width if layout.by_equality.any() else 0
    tree = Tree(
        order=np.arange(n_points),
        tiles=aligned_zeros((n_leaves, width, LEAF_SIZE), np.float32),
        low_bytes=aligned_zeros((n_leaves, byte_width, LEAF_SIZE), np.uint8),
        leaf=np.full(n_nodes, INNER, dtype=np.int64),
        left=np.zeros(n_nodes, dtype=np.int64),
        right=np.zeros(n_nodes, dtype=np.int64),
        split_on=np.zeros(n_nodes, dtype=np.int64),
        split_at=np.zeros(n_nodes, dtype=np.float32),
        low=np.empty((n_nodes, width), dtype=np.float32),
        high=np.empty((n_nodes, width), dtype=np.float32),
    )
    mismatch_above = np.where(layout.by_equality, 0, MISSING_THRESHOLD)

    def grow(node: int, first_leaf: int, end_leaf: int) -> None:
        members = tree.order[first_leaf * LEAF_SIZE : end_leaf * LEAF_SIZE]
        if end_leaf - first_leaf == 1:
            tile = tree.tiles[first_leaf]
            tile[:, : len(members)] = coordinates[members].T
            tile[:, len(members) :] = tile[:, :1]
            if byte_width:
                tree.low_bytes[first_leaf] = tile.astype(np.int64)
            tree.leaf[node] = first_leaf
            tree.low[node], tree.high[node] = tile.min(axis=1), tile.max(axis=1)
            return
        sample = coordinates[members[:: len(members) // 64]]
        spreads = np.abs(sample[:32] - sample[-32:])
        widest = np.where(spreads > mismatch_above, layout.mismatch, spreads).sum(axis=0).argmax()
        values, half = coordinates[members, widest], (end_leaf - first_leaf) // 2
        ranks = np.argpartition(values, half * LEAF_SIZE)
        members[:] = members[ranks]
        left, right = tree.left[node], tree.right[node] = node + 1, node + 2 * half
        tree.split_on[node], tree.split_at[node] = widest, values[ranks[half * LEAF_SIZE]]
        grow(left, first_leaf, first_leaf + half)
        grow(right, first_leaf + half, end_leaf)
        np.minimum(tree.low[left], tree.low[right], out=tree.low[node])
        np.maximum(tree.high[left], tree.high[right], out=tree.high[node])

    grow(0, 0, n_leaves)
    return tree
