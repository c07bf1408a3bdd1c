"""Float32 lower bounds on the distance from queries to a leaf's points and to a node's box.

Throughout, `j` is a coordinate, and `slot` is a query's place among the `visitors` of a leaf.
"""

from typing import Any, NamedTuple

import numpy as np

from ..utils.jit import inlined, loose_kernel
from .layout import BY_EQUALITY, LANES, MISSING_THRESHOLD, WITH_MISSING, Layout
from .tree import LEAF_SIZE, Tree

_ZERO, _MISSING_THRESHOLD = np.float32(0), np.float32(MISSING_THRESHOLD)


class Workspace(NamedTuple):
    """The arrays that `bound_leaf` writes to, allocated once for a whole search."""

    bounds: np.ndarray  # visitors by points
    group_norms: np.ndarray  # the same shape, for each group of the metric after the first
    byte_sums: np.ndarray  # one for each point, and 0 between calls


@loose_kernel
def _term(a: Any, b: Any, mismatch: Any, with_missing: bool, squared: bool) -> Any:
    difference = abs(a - b)
    if with_missing:
        difference = mismatch if difference > _MISSING_THRESHOLD else difference
    return difference * difference if squared else difference


@inlined
def _add_differences(
    queries: np.ndarray,
    visitors: np.ndarray,
    tile: np.ndarray,
    mismatch: np.ndarray,
    run: Any,
    with_missing: bool,
    squared: bool,
    norms: np.ndarray,
) -> None:
    """Four coordinates to a sweep, so that `norms` is loaded and stored a quarter as often."""
    for j in range(run.start, run.stop, LANES):
        cost_0, cost_1 = mismatch[j], mismatch[j + 1]
        cost_2, cost_3 = mismatch[j + 2], mismatch[j + 3]
        for slot in range(len(visitors)):
            query = visitors[slot]
            value_0, value_1 = queries[query, j], queries[query, j + 1]
            value_2, value_3 = queries[query, j + 2], queries[query, j + 3]
            for point in range(LEAF_SIZE):
                norms[slot, point] += (
                    _term(value_0, tile[j, point], cost_0, with_missing, squared)
                    + _term(value_1, tile[j + 1, point], cost_1, with_missing, squared)
                    + _term(value_2, tile[j + 2, point], cost_2, with_missing, squared)
                    + _term(value_3, tile[j + 3, point], cost_3, with_missing, squared)
                )


@loose_kernel
def _cost_if_unequal(value: Any, low_byte: Any, cost: Any) -> Any:
    return cost if np.uint8(np.int64(value)) != low_byte else np.uint8(0)


@loose_kernel
def _add_mismatches(
    queries: np.ndarray,
    visitors: np.ndarray,
    low_bytes: np.ndarray,
    byte_costs: np.ndarray,
    run: Any,
    byte_sums: np.ndarray,
    norms: np.ndarray,
) -> None:
    """Added up in bytes, which fit four times as many to an instruction."""
    start, stop, cost_unit = run.start, run.stop, run.cost_unit
    for slot in range(len(visitors)):
        for j in range(start, stop, 2):
            value_0, value_1 = queries[visitors[slot], j], queries[visitors[slot], j + 1]
            cost_0, cost_1 = byte_costs[j], byte_costs[j + 1]
            for point in range(LEAF_SIZE):
                first = _cost_if_unequal(value_0, low_bytes[j, point], cost_0)
                second = _cost_if_unequal(value_1, low_bytes[j + 1, point], cost_1)
                byte_sums[point] += first + second
        for point in range(LEAF_SIZE):
            norms[slot, point] += np.float32(byte_sums[point]) * cost_unit
            byte_sums[point] = 0


@loose_kernel
def bound_leaf(
    queries: np.ndarray,
    visitors: np.ndarray,
    any_missing: bool,
    layout: Layout,
    tile: np.ndarray,
    low_bytes: np.ndarray,
    workspace: Workspace,
) -> None:
    """Fill a row of `workspace.bounds` for each visitor. They are squared if `is_euclidean`."""
    bounds, mismatch, n_visitors = workspace.bounds, layout.mismatch, len(visitors)
    norms, in_first_group = bounds, True  # the first group's norm starts the total
    for run in layout.runs:
        squared = run.euclidean
        if run.opens_group:
            for slot in range(n_visitors):
                for point in range(LEAF_SIZE):
                    norms[slot, point] = 0
        # Constant arguments give each common case a loop without branches.
        if run.comparison == BY_EQUALITY:
            costs, byte_sums = layout.byte_costs, workspace.byte_sums
            _add_mismatches(queries, visitors, low_bytes, costs, run, byte_sums, norms)
        elif run.comparison == WITH_MISSING or any_missing:
            _add_differences(queries, visitors, tile, mismatch, run, True, squared, norms)
        elif squared:
            _add_differences(queries, visitors, tile, mismatch, run, False, True, norms)
        else:
            _add_differences(queries, visitors, tile, mismatch, run, False, False, norms)
        if not run.closes_group or layout.is_euclidean:
            continue
        if squared:
            for slot in range(n_visitors):
                for point in range(LEAF_SIZE):
                    norms[slot, point] = np.sqrt(norms[slot, point])
        if not in_first_group:
            for slot in range(n_visitors):
                for point in range(LEAF_SIZE):
                    bounds[slot, point] += norms[slot, point]
        norms, in_first_group = workspace.group_norms, False


@loose_kernel
def keep_near_box(
    queries: np.ndarray,
    limits: np.ndarray,
    candidates: np.ndarray,
    layout: Layout,
    tree: Tree,
    node: int,
    kept: np.ndarray,
) -> int:
    """Copy to `kept` the candidates that are within their limit of the box, and count them."""
    runs, mismatch, low, high = layout.runs, layout.mismatch, tree.low[node], tree.high[node]
    n_kept, takes_roots = 0, not layout.is_euclidean
    for query in candidates:
        total = norm = _ZERO
        for number in range(len(runs)):
            run = runs[number]
            squared = run.euclidean
            mismatch_above = _ZERO if run.comparison == BY_EQUALITY else _MISSING_THRESHOLD
            for j in range(np.uint64(run.start), np.uint64(run.stop)):
                outside = max(low[j] - queries[query, j], queries[query, j] - high[j], _ZERO)
                # A box that holds a missing cell is never farther than a mismatch.
                capped = (high[j] > _MISSING_THRESHOLD) & (outside > mismatch[j])
                difference = mismatch[j] if (outside > mismatch_above) | capped else outside
                norm += difference * difference if squared else difference
            if run.closes_group:
                total += np.sqrt(norm) if squared and takes_roots else norm
                norm = _ZERO
        kept[n_kept] = query
        n_kept += total <= limits[query]
    return n_kept
