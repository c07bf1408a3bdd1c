"""GuidedOD: a detector that learns from a reviewer's verdicts."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pyod.models.base import BaseDetector
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if

from ...table import Schema, Table
from ...table.declarations import Declaration
from ...utils.checks import Constraint, is_integer
from ..detector import Detector, Summariser
from ..mixed_ensemble import MixedEnsemble
from ..mixed_od import MixedOD
from .guidance import Guidance
from .verdicts import OUTLIER, UNREVIEWED, read_verdicts


def _detector_finds_cells(model: "GuidedOD") -> bool:
    return hasattr(getattr(model, "detector_", model.detector) or MixedOD, "suspect_cells")


class GuidedOD(Detector):
    """A detector whose list improves with a reviewer's verdicts.

    Rows like a confirmed outlier rise, and rows like a confirmed normal one sink. With no verdicts
    it ranks as its detector does. Fit it again, with all verdicts so far, after each few.

    Parameters
    ----------
    detector : PyOD detector, default=None
        It gives the first ranking, and never sees the verdicts. It is cloned. None is `MixedOD`,
        and a stock detector gets the table as it would in a `MixedEnsemble`.
    {contamination}
    {table parameters}
    random_state : int, generator or None, default=0
        Seeds the samples of rows, and a detector that has no seed of its own.

    Attributes
    ----------
    detector_ : detector
        The fitted detector.
    {detector attributes}
    {table attributes}
    """

    _constraints: ClassVar[dict[str, Constraint]] = {
        "detector": Constraint(
            "None or a PyOD detector, such as HKFD() or IForest()",
            lambda detector: detector is None or isinstance(detector, BaseDetector),
        )
    }

    def __init__(
        self,
        detector: Any = None,
        contamination: Any = 0.1,
        *,
        categorical_features: Any = "auto",
        interval_features: Any = None,
        ignore_features: Any = None,
        n_jobs: int | None = -1,
        verbose: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.detector = detector
        self.contamination = contamination
        self.categorical_features = categorical_features
        self.interval_features = interval_features
        self.ignore_features = ignore_features
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit on a table and the verdicts so far, and score its rows.

        Parameters
        ----------
        X : data frame, Arrow table, array or list of rows
            Numbers, categories, dates, intervals and missing cells.
        y : array-like of shape (n_samples,), default=None
            In the order of X's rows: 1 or True for a confirmed outlier, 0 or False for a confirmed
            normal row, and -1 or a missing value for the rest.

        Returns
        -------
        self
        """
        table = self.read_training(X)
        verdicts = read_verdicts(y, table.n_rows)
        rows = np.flatnonzero(verdicts != UNREVIEWED)
        with self._draft(table.schema) as draft:
            draft.fit_table(table, quiet=len(rows) > 0)
            if len(rows):
                draft._guide(table, rows, verdicts[rows] == OUTLIER)
        return self

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit with the verdicts `y`, and return `labels_`."""
        return self.fit(X, y).labels_

    @available_if(_detector_finds_cells)
    def suspect_cells(self, X: Any) -> pd.DataFrame:
        """The detector's `suspect_cells`."""
        table = self.read(X)
        return self.detector_.suspect_cells(table)

    def declaration(self) -> Declaration:
        return super().declaration()._replace(members=[self._unfitted().declaration()])

    def sample_size(self, schema: Schema, n_rows: int) -> int:
        return self._unfitted().sample_size(schema, n_rows)

    def summariser(self, rows: Table, seed: int) -> Summariser:
        detector = self._unfitted(seed)
        return detector.summariser(rows, detector.random_state)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        self._unfitted()._check_parameters()

    def _unfitted(self, seed: int = 0) -> Any:
        """A detector of ours, with an integer seed."""
        if self.detector is None:
            detector = MixedOD(random_state=seed)
        elif isinstance(self.detector, Detector):
            detector = clone(self.detector)
        else:
            detector = MixedEnsemble([self.detector], random_state=seed)
        if not is_integer(detector.random_state):
            detector.random_state = seed
        detector.verbose = detector.verbose or self.verbose
        detector.n_jobs = self.n_jobs if detector.n_jobs == -1 else detector.n_jobs
        return detector

    def _learn(self, summary: Any, table: Table, sample: Table) -> None:
        detector = self._unfitted(self._seed)
        self.detector_ = detector.fit_summary(summary, table, detector.random_state, quiet=True)
        self._guidance: Guidance | None = None

    def _guide(self, table: Table, rows: np.ndarray, is_outlier: np.ndarray) -> None:
        self._guidance = Guidance.fit(table, rows, is_outlier, self._sigma or 1.0)
        scores = self.decision_scores_ + self._guidance.corrections(table, self._workers)
        self._set_scores(scores.round(12), quiet=False)

    def _training_scores(self, table: Table) -> np.ndarray:
        return self.detector_.decision_scores_.copy()

    def _score(self, table: Table) -> np.ndarray:
        scores = self.detector_.decision_function(table)
        if self._guidance:
            scores += self._guidance.corrections(table, self._workers)
        return scores

    def _explain(self, table: Table) -> np.ndarray:
        return self.detector_._explain(table)

    def _reasons(self, table: Table) -> list[str]:
        return self.detector_._reasons(table)
