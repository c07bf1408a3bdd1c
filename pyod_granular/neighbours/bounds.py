"""Float32 lower bounds on the distance from queries to a tile's points and to a node's box."""

from typing import Any

import numpy as np

from ..utils.jit import inlined, loose_kernel
from .layout import FAR, GAPPY, LANES, MATCHED, Layout
from .tree import LEAF, Tree

_ZERO, _FAR = np.float32(0), np.float32(FAR)


@loose_kernel
def _term(a: Any, b: Any, mismatch: Any, gappy: bool, squared: bool) -> Any:
    gap = abs(a - b)
    if gappy:
        gap = mismatch if gap > _FAR else gap
    return gap * gap if squared else gap


@inlined
def _add_terms(
    queries: np.ndarray,
    chosen: np.ndarray,
    tile: np.ndarray,
    mismatch: np.ndarray,
    span: tuple[int, int],
    gappy: bool,
    squared: bool,
    norms: np.ndarray,
) -> None:
    for j in range(span[0], span[1], LANES):
        wa, wb, wc, wd = mismatch[j], mismatch[j + 1], mismatch[j + 2], mismatch[j + 3]
        for slot in range(len(chosen)):
            a, b = queries[chosen[slot], j], queries[chosen[slot], j + 1]
            c, d = queries[chosen[slot], j + 2], queries[chosen[slot], j + 3]
            for point in range(LEAF):
                norms[slot, point] += (
                    _term(a, tile[j, point], wa, gappy, squared)
                    + _term(b, tile[j + 1, point], wb, gappy, squared)
                    + _term(c, tile[j + 2, point], wc, gappy, squared)
                    + _term(d, tile[j + 3, point], wd, gappy, squared)
                )


@loose_kernel
def _tick(value: Any, code: Any, ticks: Any) -> Any:
    return ticks if np.uint8(np.int64(value)) != code else np.uint8(0)


@loose_kernel
def _add_mismatches(
    queries: np.ndarray,
    chosen: np.ndarray,
    codes: np.ndarray,
    ticks: np.ndarray,
    span: tuple[int, int],
    tick_size: Any,
    tally: np.ndarray,
    norms: np.ndarray,
) -> None:
    """Counted in bytes, which fit four times as many to an instruction."""
    for slot in range(len(chosen)):
        for j in range(span[0], span[1], 2):
            a, b = queries[chosen[slot], j], queries[chosen[slot], j + 1]
            ta, tb = ticks[j], ticks[j + 1]
            for point in range(LEAF):
                tally[point] += _tick(a, codes[j, point], ta) + _tick(b, codes[j + 1, point], tb)
        for point in range(LEAF):
            norms[slot, point] += np.float32(tally[point]) * tick_size
            tally[point] = 0


@loose_kernel
def bound_tile(
    queries: np.ndarray,
    chosen: np.ndarray,
    has_gaps: bool,
    layout: Layout,
    tile: np.ndarray,
    codes: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray],
) -> None:
    """Fill `scratch[0][0]` with a row of bounds for each chosen query.

    Where `layout.is_euclidean`, they are left squared.
    """
    (sums, tally), runs, mismatch, group = scratch, layout.runs, layout.mismatch, 0
    bounds = sums[0]
    for run in range(len(runs)):
        span, style, squared = (runs[run, 0], runs[run, 1]), runs[run, 2], runs[run, 3] != 0
        norms = sums[min(group, 1)]
        if run == 0 or runs[run - 1, 4]:
            for slot in range(len(chosen)):
                for point in range(LEAF):
                    norms[slot, point] = 0
        # Constant arguments give each common case a loop without branches.
        if style == MATCHED:
            size = layout.tick_sizes[run]
            _add_mismatches(queries, chosen, codes, layout.ticks, span, size, tally, norms)
        elif style == GAPPY or has_gaps:
            _add_terms(queries, chosen, tile, mismatch, span, True, squared, norms)
        elif squared:
            _add_terms(queries, chosen, tile, mismatch, span, False, True, norms)
        else:
            _add_terms(queries, chosen, tile, mismatch, span, False, False, norms)
        if runs[run, 4] and not layout.is_euclidean:
            for slot in range(len(chosen) if squared else 0):
                for point in range(LEAF):
                    norms[slot, point] = np.sqrt(norms[slot, point])
            for slot in range(len(chosen) if group else 0):
                for point in range(LEAF):
                    bounds[slot, point] += norms[slot, point]
            group += 1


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
    n_kept, roots = 0, not layout.is_euclidean
    for query in candidates:
        total = norm = _ZERO
        for run in range(len(runs)):
            far, squared = _ZERO if runs[run, 2] == MATCHED else _FAR, runs[run, 3] != 0
            for j in range(np.uint64(runs[run, 0]), np.uint64(runs[run, 1])):
                gap = max(low[j] - queries[query, j], queries[query, j] - high[j], _ZERO)
                # A box that holds a missing cell is never farther than a mismatch.
                mismatched = (gap > far) | ((high[j] > _FAR) & (gap > mismatch[j]))
                gap = mismatch[j] if mismatched else gap
                norm += gap * gap if squared else gap
            if runs[run, 4]:
                total, norm = total + (np.sqrt(norm) if squared and roots else norm), _ZERO
        kept[n_kept] = query
        n_kept += total <= limits[query]
    return n_kept
