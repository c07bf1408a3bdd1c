"""Walk a batch of queries through the tree together, so that each tile is loaded once.

The float32 bounds only rule points out. Whatever they let through is measured in float64.
"""

import numpy as np

from ..metric.distance import Rule, distance
from ..utils.jit import kernel
from .bounds import bound_tile, keep_near_box
from .layout import Layout
from .tree import LEAF, Tree

TIE = 1e-10  # distances this close are equal
_LARGEST = float(np.finfo(np.float32).max)
_DEPTH = 40
_GROUP = 8  # queries whose bounds share the first-level cache with a part of a tile


@kernel
def home_leaves(coordinates: np.ndarray, tree: Tree) -> np.ndarray:
    homes = np.empty(len(coordinates), dtype=np.int64)
    for query in range(len(coordinates)):
        node = 0
        while tree.children[node, 0] >= 0:
            goes_right = coordinates[query, tree.split_on[node]] >= tree.split_at[node]
            node = tree.children[node, 1 if goes_right else 0]
        homes[query] = tree.children[node, 1]
    return homes


@kernel
def _replace_largest(heaps: np.ndarray, query: int, value: float) -> None:
    place, size = 0, heaps.shape[1]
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
    queries: np.ndarray,
    coordinates: np.ndarray,
    has_gaps: np.ndarray,
    slack: np.ndarray,
    points: np.ndarray,
    order: np.ndarray,
    rule: Rule,
    layout: Layout,
    tree: Tree,
    heaps: np.ndarray,
    pairs: np.ndarray,
    distances: np.ndarray,
) -> int:
    """List (query, point) pairs that include all up to each query's k-th distance and its ties.

    `heaps` is queries by k, filled with inf; its first column ends as the k-th distance. Returns
    the number of pairs, or -1 if they do not fit.
    """
    n_queries, n_found = len(queries), 0
    stretch = 1 + (len(layout.sources) + 8) * 1.2e-7  # float32 rounding in the sums
    limits = np.full(n_queries, _LARGEST, dtype=np.float32)
    scratch = np.empty((2, _GROUP, LEAF), dtype=np.float32), np.zeros(LEAF, dtype=np.uint8)
    bounds = scratch[0][0]
    homes = home_leaves(coordinates, tree)

    def visit(visitors: np.ndarray, leaf: int, n_found: int) -> int:
        tile, codes = tree.tiles[leaf], tree.codes[leaf]
        for first in range(0, len(visitors), _GROUP):
            chosen, any_gap = visitors[first : first + _GROUP], False
            for query in chosen:
                any_gap |= has_gaps[query]
            bound_tile(coordinates, chosen, any_gap, layout, tile, codes, scratch)
            for slot in range(len(chosen)):
                query, limit, any_close = chosen[slot], limits[chosen[slot]], False
                for place in range(LEAF):
                    any_close |= bounds[slot, place] <= limit
                for place in range(min(LEAF, len(points) - leaf * LEAF) if any_close else 0):
                    if bounds[slot, place] > limit:
                        continue
                    point = order[leaf * LEAF + place]
                    exact = distance(queries[query], points[point], rule)
                    if exact <= heaps[query, 0] + TIE:
                        if n_found < len(distances):
                            pairs[0, n_found], pairs[1, n_found] = query, point
                            distances[n_found] = exact
                        n_found += 1
                    if exact < heaps[query, 0]:
                        _replace_largest(heaps, query, exact)
                        reach = (heaps[query, 0] + TIE + slack[query]) * stretch
                        reach *= reach if layout.is_euclidean else 1.0
                        limit = limits[query] = np.float32(min(reach, _LARGEST))
        return n_found

    # Row d of `active` lists the queries that the nodes waiting at depth d may concern.
    active, n_active = np.empty((_DEPTH, n_queries), dtype=np.int64), np.empty(_DEPTH, np.int64)
    for query in range(n_queries):  # its own leaf first, for a tight limit
        active[0, query] = query
        n_found = visit(active[0, query : query + 1], homes[query], n_found)
    n_active[0], waiting = n_queries, [(0, 0)]
    while waiting and n_found <= len(distances):
        node, depth = waiting.pop()
        left, right = tree.children[node, 0], tree.children[node, 1]
        candidates, kept = active[depth, : n_active[depth]], active[depth + 1]
        n_kept = keep_near_box(coordinates, limits, candidates, layout, tree, node, kept)
        if left < 0:
            n_visitors = 0
            for query in kept[:n_kept]:
                kept[n_visitors] = query
                n_visitors += homes[query] != right
            n_found = visit(kept[:n_visitors], right, n_found)
        elif n_kept:
            n_active[depth + 1], n_right = n_kept, 0
            for query in kept[:n_kept]:
                n_right += coordinates[query, tree.split_on[node]] >= tree.split_at[node]
            nearer, farther = (right, left) if 2 * n_right > n_kept else (left, right)
            waiting.append((farther, depth + 1))
            waiting.append((nearer, depth + 1))
    return n_found if n_found <= len(distances) else -1
