"""MREOD's reference table: the rows whose neighbourhoods define the entropies."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import call
from typing import Any

import numpy as np

from ...metric.duplicates import group_by_key, row_keys
from ...saving import record
from ...table.table import ALL
from ...utils.parallel import SERIAL, Workers
from ...utils.simd.lanes import LANES
from .axis import Axes, axis_terms
from .bisection import count_below
from .blocks import inverse
from .chain import STEPS_PER_TASK, Chain
from .entropy import BySize
from .hashes import draw_multipliers
from .tiles import tile_order

_BACKWARD = slice(None, 0, -1)
_FEWEST_THREADED_STEPS = 5_000_000


@record("reference")
@dataclass(frozen=True)
class Reference:
    """Attributes are in order of rising entropy throughout."""

    forward: Chain  # the first k attributes
    backward: Chain | None  # the last k, short of all of them
    keys: np.ndarray  # of the distinct rows, rising
    scores: np.ndarray
    singles: np.ndarray  # their `single_terms`

    @classmethod
    def fit(
        cls, rows: np.ndarray, matched: np.ndarray, radii: np.ndarray, workers: Workers
    ) -> tuple["Reference", np.ndarray]:
        """Also each row's place among the distinct rows."""
        keys, examples, groups = group_by_key(row_keys(rows))
        columns = rows.T.take(examples, axis=1)
        order = tile_order(columns, matched, len(keys))
        columns, counts = columns.take(order, axis=1), np.bincount(groups)[order]
        by_size, multipliers = BySize.of(counts), draw_multipliers(len(counts))
        across, within = _share(workers, columns.size * len(counts))

        def chain(attributes: slice) -> tuple[Chain | None, np.ndarray]:
            if not len(columns[attributes]):
                return None, np.empty(0)
            described = matched[attributes].copy(), radii[attributes].copy()
            return Chain.fit(columns[attributes], counts, *described, multipliers, by_size, within)

        jobs: list[Callable[[], Any]] = [
            lambda: chain(ALL),
            lambda: chain(_BACKWARD),
            lambda: axis_terms(columns, counts, radii, by_size, within),
        ]
        (forward, first), (backward, last), alone = across.map(call, jobs)
        by_key = inverse(order)
        scores, singles = _factors(alone, first, last), _singles(alone)
        return cls(forward, backward, keys, scores[by_key], singles.take(by_key, axis=1)), groups

    @property
    def rows_per_task(self) -> int:
        n_attributes, size = len(self.forward.columns), self.forward.columns.size
        if self.forward.matched.all():
            size = n_attributes * 1000  # no pairs to visit
        n_rows = STEPS_PER_TASK // (4 * size)  # two chains, and more to do for each pair than a fit
        return min(max(n_rows, LANES), max(2**16 // n_attributes, 256))

    def score(self, rows: np.ndarray, workers: Workers = SERIAL) -> np.ndarray:
        places, is_new = self._find(rows)
        scores, new_rows = self.scores[places], is_new.nonzero()[0]
        if len(new_rows):
            new = rows.T.take(new_rows, axis=1)
            order = tile_order(new, self.forward.matched, len(self.keys))
            new, backward = new.take(order, axis=1), self.backward
            jobs: list[Callable[[], np.ndarray]] = [
                lambda: self.forward.of_new(new),
                lambda: backward.of_new(new[_BACKWARD]) if backward else np.empty(0),
                lambda: self._axes.of_new(new),
            ]
            across, _ = _share(workers, new.size * len(self.keys))
            first, last, alone = across.map(call, jobs)
            scores[new_rows[order]] = _factors(alone, first, last)
        return scores

    def single_terms(self, rows: np.ndarray) -> np.ndarray:
        """1 - RE * w of each attribute alone, as attributes by rows."""
        places, is_new = self._find(rows)
        terms = self.singles.take(places, axis=1)
        if is_new.any():
            terms[:, is_new] = _singles(self._axes.of_new(rows[is_new].T))
        return terms

    def _find(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        keys = row_keys(rows)
        places = count_below(self.keys[:-1], keys)
        return places, self.keys[places] != keys

    @cached_property
    def _axes(self) -> Axes:
        chain = self.forward
        return Axes(chain.columns, chain.counts, chain.radii, chain.growth)


def _share(workers: Workers, n_steps: int) -> tuple[Workers, Workers]:
    """The workers across the two chains, and within each. Short chains run best side by side."""
    if n_steps < _FEWEST_THREADED_STEPS:
        return SERIAL, replace(workers, n_jobs=1)
    if n_steps < STEPS_PER_TASK:
        return workers, replace(workers, n_jobs=max(workers.count // 2, 1))
    return SERIAL, workers


def _singles(alone: np.ndarray) -> np.ndarray:
    entropies, weights = alone.swapaxes(0, 1)
    return 1 - entropies * weights


def _factors(alone: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """MREOF from the terms of the k-th attribute alone, the first k and the last k.

    The last two arrays are overwritten.
    """
    first[0] = alone[0]
    if len(alone) > 1:
        last[0] = alone[-1]
        first[:-1] += last
    first[-1] *= 2  # the last k are the first k too
    first += alone
    entropies, weights = first.swapaxes(0, 1)
    entropies *= weights
    # In order, so that a row's score cannot depend on how many rows come with it.
    return 1 - reduce(np.add, entropies) / (9 * len(alone))
