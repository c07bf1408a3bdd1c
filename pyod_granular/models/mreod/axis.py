"""Neighbourhoods that are windows on one sorted axis: a single attribute, or only categories."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...utils.jit import kernel
from ...utils.parallel import Workers, spans
from .bisection import count_below
from .entropy import BySize, Neighbourhoods, Terms, joining_losses, member_terms

RADIUS_SLACK = 1e-12
CELLS_PER_TASK = 100_000  # fewer are not worth a thread


def _reach(radius: float) -> float:
    return radius + RADIUS_SLACK if radius else 0.0


def _gaps_last(values: np.ndarray) -> np.ndarray:
    """Infinity is in reach only of itself, as a gap must be, and sorts faster than NaN."""
    return np.fmin(values, np.inf, dtype=float, order="C")


def _running(values: np.ndarray) -> np.ndarray:
    """Sums of the first 0, 1, 2, ... values."""
    sums = np.zeros(len(values) + 1, dtype=values.dtype)
    np.cumsum(values, out=sums[1:])
    return sums


class _Runs(NamedTuple):
    """Positions with the same set form a run. A spare run serves windows past the end."""

    sets: Neighbourhoods
    of_position: np.ndarray
    edges: np.ndarray
    running_losses: np.ndarray
    split_terms: np.ndarray


class Axis:
    """The distinct values of a table's rows, which new rows join."""

    def __init__(self, values: np.ndarray, counts: np.ndarray, radius: float) -> None:
        self._positions, places = np.unique(_gaps_last(values), return_inverse=True)
        self._running_counts = _running(np.bincount(places, counts).astype(np.int64))
        self._mirrored, self._reach = -self._positions[::-1], _reach(radius)

    def of_new(self, values: np.ndarray) -> Terms:
        """RE and w of rows that each join the table."""
        start, stop = self._windows(_gaps_last(values))
        sizes, runs = self._sizes(start, stop), self._runs
        first, last = runs.of_position[start], runs.of_position[stop - 1]
        # A run that the window cuts through keeps its old set beside the grown one.
        cuts_first = runs.edges[first] < start
        cuts_last = (runs.edges[last + 1] > stop) & ~(cuts_first & (first == last))
        changes = runs.running_losses[first] - runs.running_losses[last + 1]
        changes += cuts_first * runs.split_terms[first] + cuts_last * runs.split_terms[last]
        return runs.sets.terms_of_new(sizes, self._keys(start, stop), changes * (sizes > 0))

    def _windows(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n_above = count_below(self._mirrored, -(values + self._reach))
        return count_below(self._positions, values - self._reach), len(self._positions) - n_above

    def _sizes(self, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        return self._running_counts[stop] - self._running_counts[start]

    def _keys(self, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        return start * len(self._running_counts) + stop

    @cached_property
    def _runs(self) -> _Runs:
        windows, n_rows = _own_windows(self._positions, self._reach), self._running_counts[-1]
        sizes, keys = self._sizes(*windows), self._keys(*windows)
        begins = np.r_[True, keys[1:] != keys[:-1], True]
        edges = np.flatnonzero(begins)
        return _Runs(
            Neighbourhoods.of(n_rows, sizes, keys),
            np.cumsum(begins) - 1,
            np.append(edges, 0),
            _running(np.append(joining_losses(sizes[edges[:-1]]), 0)),
            np.append(np.log((n_rows + 1) / sizes[edges[:-1]]), 0),
        )


def axis_entropy(values: np.ndarray, radius: float) -> float:
    """NE in bits, from a value for each row."""
    starts, stops = _own_windows(np.sort(_gaps_last(values)), _reach(radius))
    ends = starts + stops  # both only ever rise
    sizes = (stops - starts)[np.append(True, ends[1:] > ends[:-1])]
    return float(np.log2(len(values) / sizes).sum() / len(values))


def axis_terms(
    columns: np.ndarray, counts: np.ndarray, radii: np.ndarray, by_size: BySize, workers: Workers
) -> np.ndarray:
    """The points' terms on each column alone, as columns by (RE, w) by points."""
    terms = np.empty((len(columns), 2, len(counts)))

    def fill(some: slice) -> None:
        values = _gaps_last(columns[some])
        for column, radius, out in zip(values, radii[some], terms[some], strict=True):
            _axis_terms(column, np.argsort(column), counts, _reach(radius), by_size, out)

    workers.run(fill, spans(len(columns), CELLS_PER_TASK // len(counts)))
    return terms


@kernel
def _own_windows(positions: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    starts, stops = np.empty(len(positions), np.int64), np.empty(len(positions), np.int64)
    start = stop = 0
    for place in range(len(positions)):
        while positions[start] < positions[place] - reach:
            start += 1
        while stop < len(positions) and positions[stop] <= positions[place] + reach:
            stop += 1
        starts[place], stops[place] = start, stop
    return starts, stops


@kernel
def _axis_terms(
    values: np.ndarray,
    order: np.ndarray,
    counts: np.ndarray,
    reach: float,
    by_size: BySize,
    out: np.ndarray,
) -> None:
    n_points = len(values)
    positions, sorted_counts = np.empty(n_points), np.empty(n_points, np.int64)
    running_counts = np.zeros(n_points + 1, np.int64)
    for point in range(n_points):
        positions[point], sorted_counts[point] = values[order[point]], counts[order[point]]
        running_counts[point + 1] = running_counts[point] + sorted_counts[point]
    starts, stops = _own_windows(positions, reach)
    sizes, owners = np.empty(n_points, np.int32), np.empty(n_points, np.int32)
    changes, running_gains = np.zeros(n_points), np.zeros(n_points + 1, np.uint64)
    for point in range(n_points):
        sizes[point] = running_counts[stops[point]] - running_counts[starts[point]]
        n_left, n_entered = starts[point] - starts[point - 1], stops[point] - stops[point - 1]
        is_new_set = point == 0 or n_left + n_entered > 0
        owners[point] = point if is_new_set else owners[point - 1]
        gain = by_size.gain[sizes[point]] * np.uint64(is_new_set)
        running_gains[point + 1] = running_gains[point] + gain
        # Two sets that differ by one row become one without it. Such windows are consecutive.
        if point and n_left + n_entered == 1 and abs(sizes[point] - sizes[point - 1]) == 1:
            odd_one = starts[point] - 1 if n_left else stops[point] - 1
            changes[odd_one] -= by_size.shrunk[max(sizes[point], sizes[point - 1])]
    for point in range(n_points):
        gain = running_gains[stops[point]] - running_gains[starts[point]]
        changes[point] += gain * by_size.unit
    member_terms(sorted_counts, sizes, owners, changes, by_size, order, out)
