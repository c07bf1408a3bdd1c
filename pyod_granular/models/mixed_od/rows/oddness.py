"""Put the measures on one scale, and add them up."""

from dataclasses import dataclass

import numpy as np

from ....saving import record
from ..cells import Cells
from .arithmetic import shared, total
from .measures import Measure, Measures, Reference
from .scale import Scale

_LEAST_SPREAD = 0.05


@record("weighted measures")
@dataclass(frozen=True)
class Weighted:
    """Each measure's z-score adds log(1 + exp(z)), so that a very low one cancels no high one."""

    names: list[str]
    weights: np.ndarray
    per_gap: np.ndarray  # a missing number adds nothing to a measure; this is what a value adds
    scale: Scale

    @classmethod
    def fit(cls, measures: Measures, weights: dict[str, float]) -> "Weighted":
        values = np.array([getattr(measures, name)().values for name in weights])
        n_gaps = measures.cells.n_gaps
        gaps = n_gaps - n_gaps.mean()
        per_gap = np.maximum(-(values @ gaps) / (gaps @ gaps + 1), 0)[:, None]
        scale = Scale.of(values + per_gap * n_gaps, _LEAST_SPREAD)
        return cls(list(weights), np.array([*weights.values()])[:, None], per_gap, scale)

    def sums(self, measures: Measures, terms: np.ndarray | None = None) -> np.ndarray:
        found: list[Measure] = [getattr(measures, name)() for name in self.names]
        values = np.array([each.values for each in found]) + self.per_gap * measures.cells.n_gaps
        amounts = self.weights * np.logaddexp(0, self.scale.apply(values, measures.own >= 0))
        if terms is not None:
            for amount, each in zip(amounts, found, strict=True):
                terms += shared(amount, each.parts() + 1e-30)
        return total(amounts)


@record("oddness")
@dataclass(frozen=True)
class Oddness:
    """A row of the pool is known by its key."""

    keys: np.ndarray  # rising
    places: np.ndarray  # of each key's row in the pool
    reference: Reference
    weighted: Weighted
    own_sums: np.ndarray  # of the pool's rows, which a fit then need not search for twice
    spread: float  # of those

    def oddness(self, cells: Cells, terms: np.ndarray | None) -> np.ndarray:
        at = self.keys[:-1].searchsorted(cells.keys)
        own = np.where(self.keys[at] == cells.keys, self.places[at], -1)
        sums, parts = self.own_sums[own], None if terms is None else np.zeros_like(terms)
        if terms is not None or (own < 0).any():
            found = self.weighted.sums(Measures(self.reference, cells, own), parts)
            sums = np.where(own < 0, found, sums)
        if terms is not None and parts is not None:
            terms += parts / self.spread
        return (sums - self.own_sums.mean()) / self.spread
