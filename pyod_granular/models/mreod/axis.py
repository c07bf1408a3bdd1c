"""Neighbourhoods that are windows on one sorted axis: a single attribute, or only categories."""

from itertools import pairwise

import numpy as np

from ...utils.jit import kernel
from ...utils.parallel import Workers, spans
from .bisection import count_below
from .entropy import BySize, Growth, member_terms

RADIUS_SLACK = 1e-12
CELLS_PER_TASK = 100_000  # fewer are not worth a thread


def _reaches(radii: np.ndarray) -> np.ndarray:
    return radii + RADIUS_SLACK * (radii > 0)


def _gaps_last(values: np.ndarray) -> np.ndarray:
    """Infinity is in reach only of itself, as a gap must be, and sorts faster than NaN."""
    return np.fmin(values, np.inf, dtype=float, order="C")


class Axes:
    """Some columns of a table, each by itself, which new rows join.

    Their distinct values lie end to end. Values with the same set are neighbours, and form a run.
    """

    def __init__(
        self, columns: np.ndarray, counts: np.ndarray, radii: np.ndarray, growth: Growth
    ) -> None:
        self._growth, self._reaches = growth, _reaches(radii)
        rising = _gaps_last(columns).repeat(counts, axis=1)
        rising.sort()
        values, self._n_before, self._firsts = _distinct(rising)
        self._values = [values[start:stop] for start, stop in pairwise(self._firsts.tolist())]
        self._mirrored = [-own[::-1] for own in self._values]
        starts, stops = _own_windows(values, self._firsts, self._reaches)
        ends = starts + stops  # both only ever rise, so their sum names a set
        self._start_by_ends = np.full(2 * len(ends) + 1, -1)
        self._start_by_ends[ends] = starts
        begins = _changes(ends)
        self._runs = begins.cumsum() - 1  # of each value; a spare run follows the last
        sizes = (self._n_before[stops] - self._n_before[starts])[begins[:-1]]
        self._totals = growth.totals(sizes, self._runs[self._firsts])
        sizes = np.append(sizes, 0)
        self._continues, grown = ~begins, growth.grown[sizes]
        self._grown_before, self._if_split = grown.cumsum() - grown, growth.added[sizes] - grown

    def of_new(self, columns: np.ndarray) -> np.ndarray:
        """The terms of rows that each join the table, as columns by (RE, w) by rows."""
        values, reaches = _gaps_last(columns), self._reaches[:, None]
        n_below = list(map(count_below, self._values, values - reaches))
        n_above = list(map(count_below, self._mirrored, -(values + reaches)))
        start, stop = self._firsts[:-1, None] + n_below, self._firsts[1:, None] - n_above
        sizes = self._n_before[stop] - self._n_before[start]
        first, last = self._runs[start], self._runs[stop - 1]
        # A run that the window cuts through keeps its old set beside the grown one.
        cuts_first = self._continues[start]
        cuts_last = self._continues[stop] & ~(cuts_first & (first == last))
        changes = self._grown_before.take(last + 1, mode="clip") - self._grown_before[first]
        changes += cuts_first * self._if_split[first] + cuts_last * self._if_split[last]
        is_known = (self._start_by_ends[start + stop] == start) & (sizes > 0)
        return self._growth.terms(self._totals, sizes, is_known, changes * (sizes > 0))


def _changes(rising: np.ndarray) -> np.ndarray:
    """Whether each value differs from the one before. It is true before and after them all."""
    changes = np.ones(len(rising) + 1, dtype=bool)
    np.not_equal(rising[1:], rising[:-1], out=changes[1:-1])
    return changes


def _distinct(rising: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From sorted columns: their distinct values end to end, and two lists of where things begin.

    The first has each value's cells among all cells, and the second each column's values.
    """
    cells, column_starts = rising.ravel(), np.arange(len(rising) + 1) * rising.shape[1]
    is_first = _changes(cells)
    is_first[column_starts] = True
    n_before = is_first.nonzero()[0]
    return cells[n_before[:-1]], n_before, n_before.searchsorted(column_starts)


def axis_entropies(columns: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Each column's NE in bits, from a value for each row."""
    values, n_rows = _gaps_last(columns), columns.shape[1]
    values.sort()
    values, n_before, firsts = _distinct(values)
    starts, stops = _own_windows(values, firsts, _reaches(radii))
    del values  # a column may be millions of rows long
    is_new_set = _changes(starts + stops)[:-1]
    stops[:] = n_before[stops]
    stops -= n_before[starts]
    del n_before
    information = n_rows / stops
    np.log2(information, out=information)
    information *= is_new_set
    return np.add.reduceat(information, firsts[:-1]) / n_rows


def axis_terms(
    columns: np.ndarray, counts: np.ndarray, radii: np.ndarray, by_size: BySize, workers: Workers
) -> np.ndarray:
    """The points' terms on each column alone, as columns by (RE, w) by points."""
    terms, points = np.empty((len(columns), 2, len(counts))), np.arange(len(counts))

    def fill(some: slice) -> None:
        values = _gaps_last(columns[some])
        order, firsts = values.argsort(), np.arange(len(values) + 1) * len(counts)
        rising = values.take(order + firsts[:-1, None]).ravel()
        windows = _own_windows(rising, firsts, _reaches(radii[some]))
        n_before = np.zeros(order.size + 1, np.int64)
        counts.take(order).cumsum(out=n_before[1:])
        sizes, owners = np.empty((2, *order.shape), np.int32)
        changes, gains = np.zeros(order.shape), np.zeros(len(counts) + 1, np.uint64)
        _describe_sets(windows, order, n_before, by_size, gains, sizes, owners, changes)
        member_terms(counts, sizes, owners, changes, by_size, points, terms[some])

    workers.run(fill, spans(len(columns), CELLS_PER_TASK // len(counts)))
    return terms


@kernel
def _own_windows(values: np.ndarray, firsts: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    """The start and the stop of each value's window, for sorted columns that lie end to end."""
    windows = np.empty((2, len(values)), np.int64)
    for column in range(len(reaches)):
        start = stop = firsts[column]
        end, reach = firsts[column + 1], reaches[column]
        for place in range(start, end):
            while values[start] < values[place] - reach:
                start += 1
            while stop < end and values[stop] <= values[place] + reach:
                stop += 1
            windows[0, place], windows[1, place] = start, stop
    return windows


@kernel
def _describe_sets(
    windows: np.ndarray,
    order: np.ndarray,
    n_before: np.ndarray,
    by_size: BySize,
    gains_before: np.ndarray,
    sizes: np.ndarray,
    owners: np.ndarray,
    changes: np.ndarray,
) -> None:
    """Write what `member_terms` needs, from the windows of the points in each column's order."""
    n_points = order.shape[1]
    for column in range(len(order)):
        first, owner = column * n_points, 0
        last_start, last_stop, last_size = first, first, 0
        for place in range(n_points):
            start, stop = windows[0, first + place], windows[1, first + place]
            size, n_moved = n_before[stop] - n_before[start], start - last_start + stop - last_stop
            owner = place if n_moved else owner
            sizes[column, order[column, place]], owners[column, order[column, place]] = size, owner
            gains_before[place + 1] = gains_before[place] + by_size.gain[size] * np.uint64(
                n_moved > 0
            )
            # Two sets that differ by one row become one without it. Such windows are consecutive.
            if place and n_moved == 1 and abs(size - last_size) == 1:
                odd_one = (last_start if start > last_start else last_stop) - first
                changes[column, order[column, odd_one]] -= by_size.shrunk[max(size, last_size)]
            last_start, last_stop, last_size = start, stop, size
        for place in range(n_points):
            start, stop = windows[0, first + place] - first, windows[1, first + place] - first
            gain = gains_before[stop] - gains_before[start]
            changes[column, order[column, place]] += gain * by_size.unit
