"""What both classifiers say of their answers: the cells' parts, reasons, and suspect labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from math import isqrt
from typing import Protocol

import numpy as np
import pandas as pd

from ...neighbours import TIE, Pairs
from ...table import Table
from ...utils.parallel import Workers, spans
from ..voters import Voters, as_shares
from .label_check import LabelCheck
from .margins import Choice, Margins
from .rows import TrainingRows
from .settings import Settings
from .wording import N_NEAREST, Wording, sum_by_column

__all__ = ["Calibrated", "Choice", "Explainer", "Settings", "TrainingRows"]

_CELLS_AT_ONCE = 2**20


class Calibrated(Protocol):
    """A model that knows more than its neighbours' votes."""

    def without_equals(self, queries: np.ndarray, workers: Workers) -> np.ndarray:
        """Probabilities without class weights, and without the training rows at each query."""

    def parts(self, queries: np.ndarray, choice: Choice, margins: np.ndarray) -> np.ndarray:
        """Each coordinate's part in a choice, given its part in the neighbours' margin."""


@dataclass(frozen=True)
class Explainer:
    """It is made from a fitted classifier when first needed, and is not saved."""

    voters: Voters
    rows: TrainingRows
    classes: np.ndarray
    class_factors: np.ndarray
    settings: Settings
    calibrated: Calibrated | None

    def parts(self, table: Table, probabilities: np.ndarray, workers: Workers) -> np.ndarray:
        """Input columns by rows: each cell's part in the likeliest class."""
        return np.hstack(
            [
                self._parts(block, self._likeliest(block, probabilities[rows], workers), workers)
                for rows, block in _blocks(table, np.arange(table.n_rows))
            ]
        )

    def reasons(self, table: Table, probabilities: np.ndarray, workers: Workers) -> list[str]:
        """For each row's likeliest class."""
        reasons = []
        for rows, block in _blocks(table, np.arange(table.n_rows)):
            choice = self._likeliest(block, probabilities[rows], workers)
            _, nearest = self._nearest(block, N_NEAREST, workers)
            parts = self._parts(block, choice, workers)
            reasons += self._wording.reasons(block, choice, parts, nearest)
        return reasons

    def suspects(
        self, table: Table, given: np.ndarray, labels: np.ndarray, workers: Workers
    ) -> pd.DataFrame:
        """`labels` holds the position of each given label among the classes, or -1."""
        points, index = self.voters.neighbours.space.points(table), table.row_labels()
        without_equals = partial(self._without_equals, workers=workers)
        scores, held_out = self._label_check.scores(points, labels, without_equals)
        scores = scores.round(9)  # so that rows which tie by the formula keep their order
        worst = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > 0.5)]
        expected, reasons = np.zeros_like(labels), []
        for rows, block in _blocks(table, worst):
            chances, own = held_out[rows], labels[rows]
            best = expected[rows] = self._best_other(chances, own)
            rivals = np.where(own >= 0, own, self._best_other(chances, best))
            choice = Choice.of(chances * self.class_factors, best, rivals)
            nearest = self._nearest_others(block, own, index[rows], workers)
            parts = self._parts(block, choice, workers)
            reasons += self._wording.reasons(block, choice, parts, nearest)
        return pd.DataFrame(
            {
                "row": index[worst].to_flat_index(),
                "label": given[worst],
                "expected": self.classes[expected[worst]],
                "score": scores[worst],
                "reason": pd.Series(reasons, dtype=str),
            }
        )

    def _without_equals(self, queries: np.ndarray, workers: Workers) -> np.ndarray:
        if self.calibrated:
            return self.calibrated.without_equals(queries, workers)
        voters, settings = self.voters, self.settings
        k = min(isqrt(2 * len(voters.neighbours.points)), settings.widest_vote)

        def votes(pairs: Pairs, _: np.ndarray) -> np.ndarray:
            others = pairs.without_matches()
            return others.weighted_sums(others.closeness(k), voters.class_weights)

        shares = as_shares(voters.neighbours.search(queries, k + 2, votes, workers))
        shares += 1e-6 * self._class_shares  # among classes with no vote, the commonest leads
        return as_shares(shares / np.where(self.class_factors > 0, self.class_factors, 1))

    def _likeliest(self, table: Table, probabilities: np.ndarray, workers: Workers) -> Choice:
        """Where one class has every vote, a wider vote names the runner-up."""
        classes, standing = probabilities.argmax(axis=1), probabilities.copy()
        unanimous = np.flatnonzero(np.count_nonzero(probabilities, axis=1) == 1)
        if len(unanimous) and len(self.classes) > 2:
            points = self.voters.neighbours.space.points(table, unanimous)
            standing[unanimous] = self._without_equals(points, workers)
        return Choice.of(probabilities, classes, self._best_other(standing, classes))

    def _best_other(self, probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """The likeliest class but each row's given one, of those that have training rows."""
        standing = np.where(classes[:, None] == np.arange(len(self.classes)), -1, probabilities)
        return np.where(self._class_shares > 0, standing.round(9), -2).argmax(axis=1)

    def _parts(self, table: Table, choice: Choice, workers: Workers) -> np.ndarray:
        space = self.voters.neighbours.space
        points = space.points(table)
        parts = self._margins.parts(points, choice, workers)
        if self.calibrated:
            parts = self.calibrated.parts(points, choice, parts)
        return sum_by_column(table.schema, space, parts)

    def _nearest(self, table: Table, k: int, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
        return self.voters.neighbours.nearest_rows(table, min(k, len(self.rows.labels)), workers)

    def _nearest_others(
        self, table: Table, labels: np.ndarray, index: pd.Index, workers: Workers
    ) -> np.ndarray:
        """Without the row itself: an equal one of its name or, failing that, of its class."""
        distances, nearest = self._nearest(table, N_NEAREST + 1, workers)
        likeness = 2 * self.rows.are_named(nearest, index) + (
            self.rows.labels[nearest] == labels[:, None]
        )
        kept = np.argsort(likeness * (distances <= TIE), axis=1, kind="stable")[:, :-1]
        return np.take_along_axis(nearest, np.sort(kept, axis=1), axis=1)

    @cached_property
    def _class_shares(self) -> np.ndarray:
        totals = np.bincount(self.voters.labels, self.voters.weights, len(self.classes))
        return totals / totals.sum()

    @cached_property
    def _margins(self) -> Margins:
        return Margins(self.voters, self.settings.n_compared)

    @cached_property
    def _wording(self) -> Wording:
        return Wording(self.voters.neighbours, self.rows, self.classes)

    @cached_property
    def _label_check(self) -> LabelCheck:
        return LabelCheck(self.voters, self.rows.labels, self.settings, not self.calibrated)


def _blocks(table: Table, rows: np.ndarray) -> Iterator[tuple[np.ndarray, Table]]:
    for span in spans(len(rows), _CELLS_AT_ONCE // table.n_attributes):
        yield rows[span], table.take(rows[span])
