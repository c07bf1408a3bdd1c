"""Judge labelled rows by a fitted classifier, so that no training row vouches for itself."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ...metric.duplicates import row_keys
from ..voters import Voters, as_shares
from .label_noise import LabelNoise
from .settings import Settings

# From points to class probabilities, without the training rows at each point.
WithoutEquals = Callable[[np.ndarray], np.ndarray]


@dataclass
class LabelCheck:
    voters: Voters
    labels: np.ndarray  # of the training rows
    settings: Settings
    plain_votes: bool  # in place of calibrated probabilities
    _training_noise: LabelNoise | None = field(default=None, init=False)

    def scores(
        self, points: np.ndarray, labels: np.ndarray, without_equals: WithoutEquals
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each label's chance of being wrong, and each row's held-out probabilities.

        A label of -1 is none of the classes.
        """
        equals, known, own = self._equals(points), labels >= 0, (np.arange(len(labels)), labels)
        held_out, share = self._held_out(without_equals(points), equals, labels)
        noise = self._noise(without_equals)
        # Other rows may have been labelled with more or less care than the training rows.
        if not equals[own][known].all():
            noise = noise.updated(held_out[known], labels[known])
        chances = held_out[own]
        if self.plain_votes:  # a class may get no vote by luck, but is never rarer than its floor
            chances = np.minimum(chances + share * noise.floors[labels], 1)
        return np.where(known, noise.scores(chances, labels), 1), held_out

    def _noise(self, without_equals: WithoutEquals) -> LabelNoise:
        if self._training_noise is None:
            neighbours, rows = self.voters.neighbours, np.arange(len(self.labels))
            if len(rows) > self.settings.most_rows:
                rows = np.random.default_rng(0).choice(rows, self.settings.most_rows, replace=False)
            points, labels = neighbours.points[neighbours.point_of_row[rows]], self.labels[rows]
            held_out, _ = self._held_out(without_equals(points), self._equals(points), labels)
            self._training_noise = LabelNoise.of(held_out, labels, self.settings)
        return self._training_noise

    def _held_out(
        self, prior: np.ndarray, equals: np.ndarray, labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The prior updated by each row's other equal rows, and the prior's share in the result."""
        counted = equals * (equals.sum(axis=1, keepdims=True) >= self.settings.fewest_equals)
        others = np.maximum(counted - (labels[:, None] == np.arange(equals.shape[1])), 0)
        weight = self.settings.prior_rows
        return as_shares(others + weight * prior), weight / (weight + others.sum(axis=1))

    def _equals(self, points: np.ndarray) -> np.ndarray:
        """How many training rows of each class lie at each point."""
        return self._counts[self._keys.get_indexer(row_keys(points))].toarray()

    @cached_property
    def _keys(self) -> pd.Index:
        return pd.Index(row_keys(self.voters.neighbours.points))

    @cached_property
    def _counts(self) -> csr_array:
        """Points by classes, and a last row of zeros for the queries that are at no point."""
        neighbours = self.voters.neighbours
        cells = np.ones(len(self.labels)), (neighbours.point_of_row, self.labels)
        return csr_array(cells, (len(neighbours.points) + 1, self.voters.n_classes))
