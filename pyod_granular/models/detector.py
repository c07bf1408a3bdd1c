"""The base of all detectors: PyOD's interface on mixed tables."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from math import sqrt
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pyod.models.base import BaseDetector
from scipy.special import erf
from scipy.stats import binom
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, Tags

from ..table import Schema, Table
from ..table.sampling import draw_sample, sample_size
from ..table.summary import Summary
from ..utils.checks import COUNT, Constraint, draw_seed, is_integer, is_number, one_of, require
from ..utils.parallel import Workers
from .base import TableEstimator
from .drift import FEWEST_ROWS, Familiar, may_have_drifted
from .outlier_graph import draw_outlier
from .reasons import Profile, by_column
from .threshold import CONTAMINATION, find_threshold

_MOST_REASONS = 3
_TOP_ROWS, _USUAL_ROWS, _ROWS_FOR_CUTOFFS = 100, 200, 1000

# From some rows to what a model needs to know of them: an object with a `merge` method, and with
# their `Summary` as `columns`.
Summariser = Callable[[Table, Workers], Any]


class Detector(TableEstimator, BaseDetector):
    """A subclass supplies `_learn`, `_score` and `_explain`, and may replace `summariser`.

    `fit`, `partial_fit` and Dask all take the same steps: `read_training` a table or a sample of
    `sample_size` rows, apply the `summariser` to all rows or to each part, and `fit_summary`.
    """

    contamination: Any
    random_state: Any
    _classes = 2  # PyOD's own methods read this, as they do _mu and _sigma
    _constraints: ClassVar[dict[str, Constraint]] = {"contamination": CONTAMINATION}

    # PyOD's versions edit the global warning filters, which is not safe across threads.
    get_params = BaseEstimator.get_params
    set_params = BaseEstimator.set_params
    __repr__ = BaseEstimator.__repr__

    def __sklearn_tags__(self) -> Tags:
        """scikit-learn's checks look here for the two columns of `predict_proba`."""
        return replace(
            super().__sklearn_tags__(), classifier_tags=ClassifierTags(multi_class=False)
        )

    def sample_size(self, schema: Schema, n_rows: int) -> int:
        """How large a uniform sample `fit_summary` needs, where it cannot have all the rows."""
        return sample_size(schema)

    def summariser(self, rows: Table, seed: int) -> Summariser:
        """The function to apply to each part of the training table. It can be pickled.

        `rows` is the table or its sample, from which a detector may choose what to count.
        """
        return _summarise_columns

    def fit_summary(self, summary: Any, rows: Table, seed: int, *, quiet: bool = False) -> Self:
        """Fit from the merged summary of all rows, and those rows or their sample.

        `rows` sets the threshold. `quiet` is for callers that do not use the labels.
        """
        with self._draft(summary.columns.schema) as draft:
            draft._seed = seed
            sample = draw_sample(rows, sample_size(rows.schema), seed)
            draft._learn(summary, rows, sample)
            draft._profile = draft._make_profile(summary.columns, sample, rows)
            draft._set_scores(rounded(draft._training_scores(rows)), quiet)
            draft._keep_rows(rows)
        return self

    def fit_table(self, table: Table, *, quiet: bool = False) -> Self:
        """`fit`, for rows that are already read."""
        self.check_parameters()
        seed = draw_seed(self.random_state)
        summary = self.summariser(table, seed)(table, self._workers)
        return self.fit_summary(summary, table, seed, quiet=quiet)

    @abstractmethod
    def _learn(self, summary: Any, table: Table, sample: Table) -> None:
        """Fit the model from that and the rows at hand. `sample` is small enough to keep."""

    @abstractmethod
    def _score(self, table: Table) -> np.ndarray:
        """One score per row."""

    @abstractmethod
    def _explain(self, table: Table) -> np.ndarray:
        """Contributions, as input columns by rows."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit on a table and score its rows.

        Parameters
        ----------
        X : data frame, Arrow table, array or list of rows
            Numbers, categories, dates, intervals and missing cells.
        y : ignored

        Returns
        -------
        self
        """
        return self.fit_table(self.read_training(X))

    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit, and return `labels_`."""
        return self.fit(X).labels_

    def read(self, X: Any) -> Table:
        """It also warns of drift. Members get rows that are already read, so they do not."""
        table = super().read(X)
        is_batch = table is not X and table.n_rows >= FEWEST_ROWS
        if is_batch and may_have_drifted(self._profile.summary, table):
            self._familiar.warn_of_drift(table)
        return table

    def decision_function(self, X: Any) -> np.ndarray:
        """Score each row. Higher is more unusual."""
        return rounded(self._score(self.read(X)))

    def predict(self, X: Any, return_confidence: bool = False) -> Any:
        """Label each row: 1 for an outlier, else 0. Optionally add `predict_confidence`."""
        scores = self.decision_function(X)
        labels = (scores > self.threshold_).astype(int)
        return (labels, self._confidence(scores)) if return_confidence else labels

    def predict_proba(self, X: Any, method: str = "linear", return_confidence: bool = False) -> Any:
        """PyOD's probabilities of inlier and outlier, by `method` "linear" or "unify"."""
        one_of(("linear", "unify")).check("method", method)
        scores = self.decision_function(X)
        if method == "linear":
            low, high = self._score_range
            outlier = np.clip((scores - low) / (high - low or 1), 0, 1)
        else:
            excess = scores - self._mu
            outlier = (
                erf(excess / (self._sigma * sqrt(2))).clip(0) if self._sigma else 1.0 * (excess > 0)
            )
        probabilities = np.column_stack([1 - outlier, outlier])
        return (probabilities, self._confidence(scores)) if return_confidence else probabilities

    def predict_confidence(self, X: Any) -> np.ndarray:
        """PyOD's confidence that each label would survive a change of training set."""
        return self._confidence(self.decision_function(X))

    def predict_with_rejection(self, X: Any, *options: Any, **named: Any) -> Any:
        """PyOD's labels with -2 for the doubtful rows. It takes PyOD's parameters."""
        # PyOD's version stores its threshold, and computes with `contamination`.
        scratch = object.__new__(type(self))
        scratch.__dict__.update(self.__dict__, contamination=self._flagged_share())
        return BaseDetector.predict_with_rejection(scratch, self.read(X), *options, **named)

    def p_values(self, X: Any) -> np.ndarray:
        """For each row, the chance that a fresh row from the training source scores as high.

        So of fresh rows, about a share a have a value of at most a, or fewer where scores tie. The
        value is (1 + k) / (1 + n), where n is `len(decision_scores_)` and k of those rows would
        score at least as high had they been left out of the fit. The smallest is 1 / (1 + n).
        """
        scores, held_out = self.decision_function(X), self._rising_held_out_scores
        return (1 + len(held_out) - _ranks(held_out, scores, "left")) / (1 + len(held_out))

    def explain(self, X: Any) -> pd.DataFrame:
        """How much each cell adds to its row's score, against the average training row.

        Returns
        -------
        DataFrame
            X's rows by the input columns. Higher is more unusual; ignored columns are 0.
        """
        table = self.read(X)
        contributions = self._explain(table).T
        return pd.DataFrame(contributions, table.row_labels(), self._schema.names, copy=False)

    def top_outliers(self, X: Any, n: int = 10) -> pd.DataFrame:
        """The `n` most unusual rows of X, worst first.

        Returns
        -------
        DataFrame
            `score`, and a `reason` in the table's own names and units, on X's index.
        """
        COUNT.check("n", n)
        table = self.read(X)
        scores = rounded(self._score(table))
        worst = top_rows(scores, n)
        columns = {"score": scores[worst], "reason": self.reasons(table.take(worst))}
        return pd.DataFrame(columns, index=table.row_labels()[worst])

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share in what sets the flagged training rows apart.

        That is the mean, over the 100 highest of them, of how far the column's `explain` exceeds
        its usual range in 200 random rows.
        """
        self.fitted_schema()
        if not self._telling_rows:
            raise AttributeError(
                "A model saved before 0.4.0 has no feature_importances_. Fit it again."
            )
        return self._importances.copy()

    def explain_outlier(
        self,
        ind: int,
        columns: Any = None,
        cutoffs: Any = None,
        feature_names: Any = None,
        file_name: str | None = None,
        file_type: str | None = None,
        *,
        X: Any = None,
    ) -> Any:
        """Plot one training row's `explain` beside the usual values, as PyOD's ECOD does.

        Parameters
        ----------
        ind : int
            The row's position in `decision_scores_`, or in X.
        columns : list of positions or names, default=all
        cutoffs : list of floats in (0, 1), default=[1 - contamination, 0.99]
            The quantiles of `explain` to draw, over at most 1,000 rows.
        feature_names : list of str, default=the columns' names
        file_name, file_type : str, default=None
            Where to save the figure. The type is "png" unless it is given.
        X : table, default=the training table
            A model that was saved or copied does not hold that, and needs X.

        Returns
        -------
        Axes
        """
        self.fitted_schema()
        table = self._fitted_rows if X is None else self.read(X)
        is_row = is_integer(ind) and -table.n_rows <= ind < table.n_rows
        require(is_row, "ind", f"a row's position, below {table.n_rows:,}", ind)
        row = table.take(np.array([ind]))
        cutoffs = [1 - self._flagged_share(), 0.99] if cutoffs is None else cutoffs
        usual = self.explain(draw_sample(table, _ROWS_FOR_CUTOFFS, seed=0))
        title = f"Row {ind} ({'outlier' if self.predict(row)[0] else 'inlier'})"
        path = file_name and f"{file_name}.{file_type or 'png'}"
        return draw_outlier(self.explain(row), usual, columns, cutoffs, feature_names, title, path)

    def _keep_rows(self, rows: Table) -> None:
        """Only explanations need them, so a fit does no more than that."""
        n_rows = min(max(int(self.labels_.sum()), 1), _TOP_ROWS)
        top = rows.take(top_rows(self.decision_scores_, n_rows))
        usual = draw_sample(rows, _USUAL_ROWS, self._seed)
        self._telling_rows: list[Table] = [top, usual]
        self._fitted_rows = rows

    @cached_property
    def _fitted_rows(self) -> Table:
        """`fit` sets it. Like all cached properties, it is not saved."""
        raise ValueError("A saved or copied model does not hold its training table. Pass it as X.")

    @cached_property
    def _importances(self) -> np.ndarray:
        top, usual = (self.explain(rows).to_numpy() for rows in self._telling_rows)
        median, high = np.quantile(usual, [0.5, 0.85], axis=0)
        # Where no row stands out so far, what little the highest rows have decides.
        for limits in (high + 2 * (high - median), median):
            if (excess := (top - limits).clip(0).mean(axis=0)).sum() > 1e-12:
                return excess / excess.sum()
        is_used = np.array([column.kind != "ignored" for column in self._schema.columns])
        return is_used / is_used.sum()

    def reasons(self, table: Table) -> list[str]:
        """The `reason` of `top_outliers`, for each row of a table that is already read."""
        phrases = self._describe(table, leading_columns(self._explain(table), self._schema))
        return [" | ".join(filter(None, of_row)) for of_row in phrases]

    def _make_profile(self, summary: Summary, sample: Table, table: Table) -> Any:
        return Profile.of(summary, sample, table)

    def _training_scores(self, table: Table) -> np.ndarray:
        return self._score(table)

    def held_out_scores(self) -> np.ndarray:
        """What each row of `decision_scores_` would score as a fresh row. `fit` never asks."""
        return self.decision_scores_

    @cached_property
    def _rising_held_out_scores(self) -> np.ndarray:
        return np.sort(rounded(np.array(self.held_out_scores())))

    @cached_property
    def _familiar(self) -> Familiar:
        return Familiar.of(self._profile)

    def _share_workers(self, member: "Detector") -> None:
        member.verbose = member.verbose or self.verbose
        member.n_jobs = self.n_jobs if member.n_jobs == -1 else member.n_jobs

    def _set_scores(self, scores: np.ndarray, quiet: bool) -> None:
        self.decision_scores_ = scores
        self.threshold_ = find_threshold(scores, self.contamination, warns=not quiet)
        self.labels_ = (scores > self.threshold_).astype(int)
        self._score_range = float(scores.min()), float(scores.max())
        self._mu, self._sigma = mean_and_deviation(scores)

    def _flagged_share(self) -> float:
        self.fitted_schema()
        return self.contamination if is_number(self.contamination) else self.labels_.mean()

    def _confidence(self, scores: np.ndarray) -> np.ndarray:
        training = self.decision_scores_
        n_rows = len(training)
        if len(scores) <= 8:  # cheaper than sorting
            ranks = np.array([np.count_nonzero(training <= score) for score in scores])
        else:
            ranks = _ranks(np.sort(training), scores, "right")
        share = self._flagged_share()
        inlier = binom.cdf(n_rows - int(n_rows * share), n_rows, (1 + ranks) / (2 + n_rows))
        return np.where(scores > self.threshold_, 1 - inlier, inlier)

    def _describe(self, table: Table, leading: np.ndarray) -> np.ndarray:
        """A phrase or None for each entry of `leading`, which is rows by column positions."""
        return by_column(partial(self._profile.describe, table), leading)


def _summarise_columns(table: Table, _: Workers) -> Summary:
    return Summary.of(table)


def mean_and_deviation(scores: np.ndarray) -> tuple[float, float]:
    """Exact for equal scores, where rounding would leave a tiny deviation."""
    if (scores == scores[0]).all():
        return float(scores[0]), 0.0
    mean = float(scores.sum()) / len(scores)
    deviations = scores - mean
    return mean, sqrt(np.square(deviations, out=deviations).sum() / len(scores))


def rounded(scores: np.ndarray) -> np.ndarray:
    """In place. It keeps noise in the last bits from splitting rows that tie by the formula."""
    return scores.round(12, out=scores)


def _ranks(rising: np.ndarray, scores: np.ndarray, side: Literal["left", "right"]) -> np.ndarray:
    """`searchsorted`, which is several times faster on scores that are in order."""
    order, ranks = np.argsort(scores), np.empty(len(scores), dtype=np.intp)
    ranks[order] = np.searchsorted(rising, scores[order], side=side)
    return ranks


def leading_columns(contributions: np.ndarray, schema: Schema) -> np.ndarray:
    """From columns by rows, each row's leading positions: up to three, each over half the first.

    -1 fills the places that are left.
    """
    ignored = np.array([column.kind == "ignored" for column in schema.columns])
    contributions = np.where(ignored[:, None], -np.inf, contributions)
    leading = np.argsort(-contributions, axis=0, kind="stable")[:_MOST_REASONS]
    shares = np.take_along_axis(contributions, leading, axis=0)
    leading[1:][shares[1:] <= np.maximum(shares[0] / 2, 0)] = -1
    return leading.T


def top_rows(scores: np.ndarray, n: int) -> np.ndarray:
    """Positions of the `n` highest scores, highest first, ties by position."""
    cut = max(len(scores) - n, 0)
    candidates = np.flatnonzero(scores >= np.partition(scores, cut)[cut])
    return candidates[np.argsort(-scores[candidates], kind="stable")[:n]]
