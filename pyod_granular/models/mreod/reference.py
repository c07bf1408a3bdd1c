"""MREOD's reference table: the rows whose neighbourhoods define the entropies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...metric.duplicates import distinct_rows, row_keys
from ...saving import record
from ...utils.parallel import Workers
from .axis import Axis
from .chain import STEPS_PER_TASK, Chain


@record("reference")
@dataclass(frozen=True)
class Reference:
    """Attributes are in order of rising entropy throughout."""

    forward: Chain  # the first k attributes
    backward: Chain | None  # the last k, short of all of them
    keys: np.ndarray  # of the distinct rows, rising
    scores: np.ndarray

    @classmethod
    def fit(
        cls, rows: np.ndarray, matched: np.ndarray, radii: np.ndarray, workers: Workers
    ) -> "Reference":
        examples, groups = distinct_rows(rows)
        points, counts = rows[examples], np.bincount(groups)
        forward, first = Chain.fit(points, counts, matched, radii, workers)
        backward, last = None, first[:0]
        if len(matched) > 1:
            tail = slice(None, 0, -1)
            reverse = matched[tail].copy(), radii[tail].copy()
            backward, last = Chain.fit(points[:, tail], counts, *reverse, workers)

        def single(attribute: int) -> tuple[np.ndarray, np.ndarray]:
            values = points[:, attribute]
            return Axis.of(values, counts, radii[attribute]).of_members(values)

        alone = np.array(list(workers.map(single, range(len(matched)))))
        return cls(forward, backward, row_keys(points), _factors(alone, first, last))

    @property
    def rows_per_task(self) -> int:
        n_attributes, size = len(self.forward.columns), self.forward.columns.size
        if self.forward.matched.all():
            size = n_attributes * 1000  # no pairs to visit
        return int(np.clip(STEPS_PER_TASK // size, 16, max(2**18 // n_attributes, 256)))

    def score(self, rows: np.ndarray) -> np.ndarray:
        places, is_new = self._find(rows)
        scores = self.scores[places]
        if is_new.any():
            new = rows[is_new]
            alone = [axis.of_new(values) for axis, values in zip(self._axes, new.T, strict=True)]
            first = self.forward.of_new(new)
            last = self.backward.of_new(new[:, :0:-1]) if self.backward else first[:0]
            scores[is_new] = _factors(np.array(alone), first, last)
        return scores

    def single_terms(self, rows: np.ndarray) -> np.ndarray:
        """1 - RE * w of each attribute alone, as attributes by rows."""
        is_new, terms = self._find(rows)[1], np.empty(rows.shape[::-1])
        for axis, values, out in zip(self._axes, rows.T, terms, strict=True):
            for chosen, method in ((is_new, axis.of_new), (~is_new, axis.of_members)):
                if chosen.any():
                    out[chosen] = 1 - np.multiply(*method(values[chosen]))
        return terms

    def _find(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        keys = row_keys(rows)
        places = np.searchsorted(self.keys[:-1], keys)
        return places, self.keys[places] != keys

    @cached_property
    def _axes(self) -> list[Axis]:
        chain = self.forward
        attributes = zip(chain.columns, chain.radii, strict=True)
        return [Axis.of(values, chain.counts, radius) for values, radius in attributes]


def _factors(alone: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """MREOF from the terms of the k-th attribute alone, the first k and the last k."""
    n_attributes = len(alone)
    total = np.zeros(alone.shape[2])
    for k in range(n_attributes):
        leading = first[k] if k else alone[0]
        trailing = leading if k == n_attributes - 1 else last[k] if k else alone[-1]
        entropy, weight = (alone[k] + leading + trailing) / 3
        total += entropy * weight
    return 1 - total / n_attributes
