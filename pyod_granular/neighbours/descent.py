"""Walk a batch of queries through the tree together, so that each tile is loaded once.

The float32 bounds only rule points out. Whatever they let through is measured in float64.
"""

from typing import NamedTuple

import numpy as np

from ..metric.distance import Metric, distance
from ..utils.jit import kernel
from .bounds import Workspace, bound_leaf, keep_near_box
from .layout import MISSING_THRESHOLD, Layout
from .pairs import TIE, Pairs
from .tree import INNER, LEAF_SIZE, Tree

_LARGEST = float(np.finfo(np.float32).max)
_MOST_DEPTH = 40
_MOST_VISITORS = 8  # queries whose bounds share the first-level cache with a part of a tile


class Batch(NamedTuple):
    """Queries, exactly and in the layout's coordinates."""

    points: np.ndarray
    coordinates: np.ndarray
    any_missing: np.ndarray
    slack: np.ndarray  # how far rounding the coordinates to float32 can move a distance

    @classmethod
    def of(cls, points: np.ndarray, coordinates: np.ndarray, layout: Layout) -> "Batch":
        missing = coordinates > MISSING_THRESHOLD
        sizes = (np.abs(coordinates) * ~(layout.by_equality | missing)).sum(axis=1, dtype=float)
        return cls(points, coordinates, np.asarray(missing.any(axis=1)), 2.4e-7 * sizes)


@kernel
def home_leaves(coordinates: np.ndarray, tree: Tree) -> np.ndarray:
    homes = np.empty(len(coordinates), dtype=np.int64)
    for query in range(len(coordinates)):
        node = 0
        while tree.leaf[node] == INNER:
            goes_right = coordinates[query, tree.split_on[node]] >= tree.split_at[node]
            node = tree.right[node] if goes_right else tree.left[node]
        homes[query] = tree.leaf[node]
    return homes


@kernel
def replace_largest(heaps: np.ndarray, query: int, value: float, n_copies: int) -> None:
    """Put copies of a value into a query's heap, for as long as that holds larger ones."""
    size = heaps.shape[1]
    while n_copies and value < heaps[query, 0]:
        place, n_copies = 0, n_copies - 1
        while 2 * place + 1 < size:
            child = 2 * place + 1
            if child + 1 < size and heaps[query, child + 1] > heaps[query, child]:
                child += 1
            if heaps[query, child] <= value:
                break
            heaps[query, place], place = heaps[query, child], child
        heaps[query, place] = value


@kernel
def collect(
    batch: Batch,
    points: np.ndarray,
    counts: np.ndarray,
    metric: Metric,
    layout: Layout,
    tree: Tree,
    heaps: np.ndarray,
    found: Pairs,
) -> int:
    """Fill `found`, in no order, with at least the pairs up to each query's k-th row and its ties.

    `heaps` is queries by k, filled with inf; its first column ends as the k-th distance. Returns
    the number of pairs, or -1 if they do not fit.
    """
    queries, coordinates, any_missing, slack = batch
    found_queries, found_points, found_distances, found_counts = found
    n_queries, n_found, room = len(queries), 0, len(found_queries)
    stretch = 1 + (len(layout.sources) + 8) * 1.2e-7  # float32 rounding in the sums
    limits = np.full(n_queries, _LARGEST, dtype=np.float32)
    bounds = np.empty((_MOST_VISITORS, LEAF_SIZE), dtype=np.float32)
    workspace = Workspace(bounds, np.empty_like(bounds), np.zeros(LEAF_SIZE, dtype=np.uint8))
    homes, order = home_leaves(coordinates, tree), tree.order

    def visit(all_visitors: np.ndarray, leaf: int, n_found: int) -> int:
        tile, low_bytes = tree.tiles[leaf], tree.low_bytes[leaf]
        n_members = min(LEAF_SIZE, len(points) - leaf * LEAF_SIZE)
        for first in range(0, len(all_visitors), _MOST_VISITORS):
            visitors, with_missing = all_visitors[first : first + _MOST_VISITORS], False
            for query in visitors:
                with_missing |= any_missing[query]
            bound_leaf(coordinates, visitors, with_missing, layout, tile, low_bytes, workspace)
            for slot in range(len(visitors)):
                query, limit, any_close = visitors[slot], limits[visitors[slot]], False
                for place in range(LEAF_SIZE):
                    any_close |= bounds[slot, place] <= limit
                for place in range(n_members if any_close else 0):
                    if bounds[slot, place] > limit:
                        continue
                    point = order[leaf * LEAF_SIZE + place]
                    exact = distance(queries, query, points, point, metric)
                    if exact > heaps[query, 0] + TIE:
                        continue
                    if n_found < room:
                        found_queries[n_found], found_points[n_found] = query, point
                        found_distances[n_found], found_counts[n_found] = exact, counts[point]
                    n_found += 1
                    replace_largest(heaps, query, exact, counts[point])
                    reach = (heaps[query, 0] + TIE + slack[query]) * stretch
                    reach *= reach if layout.is_euclidean else 1.0
                    limit = limits[query] = np.float32(min(reach, _LARGEST))
        return n_found

    # Row d of `active` lists the queries that the nodes waiting at depth d may concern.
    active = np.empty((_MOST_DEPTH, n_queries), dtype=np.int64)
    n_active = np.empty(_MOST_DEPTH, dtype=np.int64)
    for query in range(n_queries):  # its own leaf first, for a tight limit
        active[0, query] = query
        n_found = visit(active[0, query : query + 1], homes[query], n_found)
    n_active[0], waiting = n_queries, [(0, 0)]
    while waiting and n_found <= room:
        node, depth = waiting.pop()
        candidates, kept = active[depth, : n_active[depth]], active[depth + 1]
        n_kept = keep_near_box(coordinates, limits, candidates, layout, tree, node, kept)
        if tree.leaf[node] != INNER:
            n_visitors = 0
            for query in kept[:n_kept]:
                kept[n_visitors] = query
                n_visitors += homes[query] != tree.leaf[node]
            n_found = visit(kept[:n_visitors], tree.leaf[node], n_found)
        elif n_kept:
            n_active[depth + 1], n_right = n_kept, 0
            for query in kept[:n_kept]:
                n_right += coordinates[query, tree.split_on[node]] >= tree.split_at[node]
            left, right = tree.left[node], tree.right[node]
            nearer, farther = (right, left) if 2 * n_right > n_kept else (left, right)
            waiting.append((farther, depth + 1))
            waiting.append((nearer, depth + 1))
    return n_found if n_found <= room else -1
