"""GuidedOD: a detector that learns from a reviewer's verdicts."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pyod.models.base import BaseDetector
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if

from ...table import Schema, Table, read_new
from ...table.declarations import Declaration
from ...utils.checks import Constraint, is_integer
from ..detector import Detector, Summariser, rounded
from ..mixed_ensemble import MixedEnsemble
from ..mixed_od import MixedOD
from .confirmed import keys_of
from .review import Review
from .verdicts import NORMAL, OUTLIER, UNREVIEWED, read_verdicts


def _detector_finds_cells(model: "GuidedOD") -> bool:
    return hasattr(getattr(model, "detector_", model.detector) or MixedOD, "suspect_cells")


class GuidedOD(Detector):
    """A detector whose list improves with a reviewer's verdicts.

    Rows that are like a confirmed outlier, or listed for the same reasons, rise. Those like a
    confirmed normal row sink. Fit it again, with all verdicts so far, after each few.

    With no verdicts its scores are its detector's. With some, they are rough log-odds. Confirmed
    outliers then come first and are flagged, and confirmed normal rows come last and are not,
    whatever `contamination` is. `explain` is always the detector's. Of more than 1,000 verdicts,
    a sample of that many moves the other rows.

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

    Examples
    --------
    >>> import pandas as pd
    >>> from pyod_granular import GuidedOD
    >>> table = pd.DataFrame({"amount": [n / 4 for n in range(200)], "shop": [*"ABCDE"] * 40})
    >>> verdicts = pd.Series({92: 1, 0: 0, 199: 0}).reindex(table.index)
    >>> GuidedOD().fit(table, verdicts).top_outliers(table, n=2).reason.tolist()
    ['confirmed outlier', 'like confirmed outlier 92 (shop = C, amount = 24.25)']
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

    def fit(self, X: Any, y: Any = None, *, reference: Any = None) -> Self:
        """Fit on a table and the verdicts so far, and score its rows.

        Parameters
        ----------
        X : data frame, Arrow table, array or list of rows
            Numbers, categories, dates, intervals and missing cells.
        y : array-like of shape (n_samples,), default=None
            In the order of X's rows: 1 or True for a confirmed outlier, 0 or False for a confirmed
            normal row, and -1 or a missing value for the rest.
        reference : table, default=None
            Earlier rows with X's columns. The detector then learns what is usual from these alone,
            and X serves only for its verdicts. `decision_scores_`, `labels_`, `threshold_` and
            `p_values` rest on the reference's rows.

        Returns
        -------
        self
        """
        training = self.read_training(X if reference is None else reference)
        reviewed = training
        if reference is not None:
            reviewed = read_new(X, training.schema, type(self).__name__, self._workers)
        verdicts = read_verdicts(y, reviewed.row_labels())
        has_verdicts = bool((verdicts != UNREVIEWED).any())
        with self._draft(training.schema) as draft:
            draft.fit_table(training, quiet=has_verdicts)
            if has_verdicts:
                draft._guide(training, reviewed, verdicts)
        return self

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit with the verdicts `y`, and return `labels_`."""
        return self.fit(X, y).labels_

    @available_if(_detector_finds_cells)
    def suspect_cells(self, X: Any, **options: Any) -> pd.DataFrame:
        """The detector's `suspect_cells`. Verdicts are on rows, and do not change it."""
        table = self.read(X)
        return self.detector_.suspect_cells(table, **options)

    def set_params(self, **parameters: Any) -> Self:
        """Keys such as "detector__assume_clean" reach a copy of the detector, or of the default."""
        if any(key.startswith("detector__") for key in parameters):
            detector = parameters.get("detector", self.detector)
            parameters["detector"] = (
                MixedOD(random_state=None) if detector is None else clone(detector)
            )
        return super().set_params(**parameters)

    def declaration(self) -> Declaration:
        return super().declaration()._replace(members=[self._unfitted().declaration()])

    def sample_size(self, schema: Schema, n_rows: int) -> int:
        return self._unfitted().sample_size(schema, n_rows)

    def summariser(self, rows: Table, seed: int) -> Summariser:
        detector = self._unfitted(seed)
        return detector.summariser(rows, detector.random_state)

    def check_parameters(self) -> None:
        super().check_parameters()
        self._unfitted().check_parameters()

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
        self._share_workers(detector)
        return detector

    def _learn(self, summary: Any, table: Table, sample: Table) -> None:
        detector = self._unfitted(self._seed)
        self.detector_ = detector.fit_summary(summary, table, detector.random_state, quiet=True)
        self._review: Review | None = None

    def _guide(self, training: Table, table: Table, verdicts: np.ndarray) -> None:
        """The verdicts are on `table`, which is the training table unless there is a reference."""
        detector, workers = self.detector_, self._workers
        first = (
            detector.decision_scores_ if table is training else detector.decision_function(table)
        )
        review, scores = Review.fit(
            detector, self._profile.summary, table, first, verdicts, self._seed, workers
        )
        scores, rows = rounded(scores), review.reviewed
        if table is training:
            self._set_scores(scores, quiet=False)
        else:
            review = review.on_other_rows()
            self._set_scores(rounded(review.scores(detector, training, workers)), quiet=False)
            # The review knows categories by their codes, so new ones must keep theirs.
            columns = [c.changed(categories=tuple(c.categories)) for c in table.schema.columns]
            self._schema = table.schema.with_columns(columns)
        self._review = review
        # A verdict outweighs `contamination`.
        settled = review.confirmed.verdicts_of(keys_of(table.take(rows)))
        least = scores[rows[settled == NORMAL]].max(initial=-np.inf)
        most = np.nextafter(scores[rows[settled == OUTLIER]].min(initial=np.inf), -np.inf)
        self.threshold_ = float(np.clip(self.threshold_, least, most))
        self.labels_ = (self.decision_scores_ > self.threshold_).astype(int)
        self._keep_rows(training)

    def _training_scores(self, table: Table) -> np.ndarray:
        return self.detector_.decision_scores_.copy()

    def held_out_scores(self) -> np.ndarray:
        if self._review is None:
            return self.detector_.held_out_scores()
        return self._review.held_out(self.detector_, self.decision_scores_)

    def _score(self, table: Table) -> np.ndarray:
        if self._review is None:
            return self.detector_.decision_function(table)
        return self._review.scores(self.detector_, table, self._workers)

    def _explain(self, table: Table) -> np.ndarray:
        return self.detector_.explain(table).to_numpy(copy=True).T

    def reasons(self, table: Table) -> list[str]:
        if self._review is None:
            return self.detector_.reasons(table)
        return self._review.reasons(self.detector_, table)
