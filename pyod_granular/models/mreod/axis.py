"""Neighbourhoods that are windows on one sorted axis: a single attribute, or only categories."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from .entropy import Neighbourhoods, Terms, fixed_point, point_hashes

RADIUS_SLACK = 1e-12


def _running(values: np.ndarray) -> np.ndarray:
    """Sums of the first 0, 1, 2, ... values."""
    sums = np.zeros(len(values) + 1, dtype=values.dtype)
    np.cumsum(values, out=sums[1:])
    return sums


class _Runs(NamedTuple):
    """Positions with the same set form a run. A spare run serves windows past the end."""

    of_position: np.ndarray
    edges: np.ndarray
    running_losses: np.ndarray
    split_terms: np.ndarray


class Axis:
    """Distinct rising positions with their row counts. NaN sorts last and matches only itself."""

    def __init__(self, positions: np.ndarray, counts: np.ndarray, radius: float) -> None:
        self.positions, self.counts, self.radius = positions, counts, radius
        self._running_counts = _running(counts)

    @classmethod
    def of(cls, values: np.ndarray, counts: np.ndarray, radius: float) -> "Axis":
        positions, places = np.unique(values, return_inverse=True)
        return cls(positions, np.bincount(places, counts).astype(np.int64), radius)

    def windows(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        reach = self.radius + RADIUS_SLACK if self.radius else 0
        return (
            np.searchsorted(self.positions, values - reach, side="left"),
            np.searchsorted(self.positions, values + reach, side="right"),
        )

    def entropy(self) -> float:
        """NE in bits."""
        start, stop = self.windows(self.positions)
        distinct = np.diff(start + stop, prepend=-1) > 0  # both ends only ever rise
        sizes = self._running_counts[stop[distinct]] - self._running_counts[start[distinct]]
        n_rows = self._running_counts[-1]
        return float(np.log2(n_rows / sizes).sum() / n_rows)

    def of_members(self, values: np.ndarray) -> Terms:
        """RE and w of rows that are in the table."""
        return tuple(self._member_terms[:, np.searchsorted(self.positions, values)])

    def of_new(self, values: np.ndarray) -> Terms:
        """RE and w of rows that each join the table."""
        start, stop = self.windows(values)
        sizes, hashes = self._sizes_and_hashes(start, stop)
        runs, run_edges, running_losses, split_terms = self._runs
        first, last = runs[start], runs[stop - 1]
        # A run that the window cuts through keeps its old set beside the grown one.
        cuts_first = run_edges[first] < start
        cuts_last = (run_edges[last + 1] > stop) & ~(cuts_first & (first == last))
        changes = running_losses[first] - running_losses[last + 1]
        changes += cuts_first * split_terms[first] + cuts_last * split_terms[last]
        return self._neighbourhoods.terms_of_new(sizes, hashes, changes * (sizes > 0))

    def _sizes_and_hashes(self, start: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(
            sums[stop] - sums[start] for sums in (self._running_counts, self._running_hashes)
        )

    @cached_property
    def _running_hashes(self) -> np.ndarray:
        return _running(point_hashes(len(self.positions)))

    @cached_property
    def _neighbourhoods(self) -> Neighbourhoods:
        return Neighbourhoods(self.counts, *self._sizes_and_hashes(*self.windows(self.positions)))

    @cached_property
    def _member_terms(self) -> np.ndarray:
        neighbourhoods, (start, stop) = self._neighbourhoods, self.windows(self.positions)
        gains, unit = fixed_point(neighbourhoods.leaving_gains())
        running, blocks = _running(gains), np.zeros(len(start)) if self.radius else None
        return np.array(neighbourhoods.terms((running[stop] - running[start]) * unit, blocks))

    @cached_property
    def _runs(self) -> _Runs:
        neighbourhoods = self._neighbourhoods
        begins = np.r_[True, neighbourhoods.hashes[1:] != neighbourhoods.hashes[:-1], True]
        edges = np.flatnonzero(begins)
        losses = np.append(neighbourhoods.joining_losses()[edges[:-1]], 0)
        split_terms = np.append(
            np.log((neighbourhoods.n_rows + 1) / neighbourhoods.sizes[edges[:-1]]), 0
        )
        return _Runs(np.cumsum(begins) - 1, np.append(edges, 0), _running(losses), split_terms)
