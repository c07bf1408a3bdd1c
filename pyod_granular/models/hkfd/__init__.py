"""HKFD: anomaly detection based on hybrid kernelized fuzzy density."""

from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from ...saving.state import pack
from ...table import Table, read_next
from ...table.sampling import draw_sample, extend_sample, sample_size
from ...table.summary import Summary
from ...utils.checks import Constraint, draw_seed, is_number, require
from ..detector import Detector, Summariser
from .density import Densities, KernelSummary
from .profile import DeferredProfile
from .strays import masked_strays

_SMALLEST_DELTA = 1e-4  # the number of bins grows like 1 / sqrt(delta)


class HKFD(Detector):
    """Outliers are rows whose cells lie where their columns are sparse.

    A row's score is the sum over attributes of W(a) * (1 - Den_a), in [0, 1]. Den_a is a Gaussian
    kernel density on the min-max scale, and W(a) is the attribute's share of the total entropy.
    Time is linear in the table's size. Unlike `MixedOD`, it judges columns one at a time.

    Beyond the paper, a stray cell sets no scale and adds 1 to the score: a number more than ten
    ranges beyond the rest, an implausible year, or a change in a column that was constant. All
    plausible dates score alike, so that later rows are not unusual for being later.

    Parameters
    ----------
    delta : float, default=0.04
        The kernel is exp(-d**2 / delta). Smaller values see finer detail. At least 1e-4.
    {contamination}
    {table parameters}
    random_state : int, generator or None, default=0
        Seeds the sample behind a stream's threshold and the typical ranges in reasons. Scores
        do not depend on it.

    Attributes
    ----------
    {detector attributes}
    {table attributes}
    feature_weights_ : ndarray of shape (n_features_in_,)
        W of each input column, adding up to 1. An interval has the sum of its two ends.
    n_samples_seen_ : int
        The number of training rows so far.

    References
    ----------
    "Anomaly Detection Based on Hybrid Kernelized Fuzzy Density".

    Examples
    --------
    >>> from pyod_granular import HKFD
    >>> rows = [[30, "clerk"], [32, "clerk"], [31, "clerk"], [33, "clerk"], [70, "pilot"]]
    >>> HKFD(contamination=0.2).fit(rows).labels_
    array([0, 0, 0, 0, 1])
    """

    _constraints: ClassVar[dict[str, Constraint]] = {
        "delta": Constraint(
            "a number of at least 1e-4 (0.0001)",
            lambda delta: is_number(delta) and delta >= _SMALLEST_DELTA,
        )
    }

    def __init__(
        self,
        delta: float = 0.04,
        *,
        contamination: Any = 0.1,
        categorical_features: Any = "auto",
        interval_features: Any = None,
        ignore_features: Any = None,
        n_jobs: int | None = -1,
        verbose: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.delta = delta
        self.contamination = contamination
        self.categorical_features = categorical_features
        self.interval_features = interval_features
        self.ignore_features = ignore_features
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Learn from more rows, as if `fit` had seen them with all earlier ones.

        A column's kind is fixed by the first chunk that has values for it. `threshold_`,
        `decision_scores_` and `labels_` come from a uniform sample of at most 10,000 rows.
        """
        if not self.__sklearn_is_fitted__():
            chunk, seed = self.read_training(X), draw_seed(self.random_state)
            summary = self.summariser(chunk, seed)(chunk, self._workers)
            sample = draw_sample(chunk, sample_size(chunk.schema), seed)
            return self.fit_summary(summary, sample, seed)
        self.check_parameters()
        fitted, seed = self._summary.delta, self._seed
        require(self.delta == fitted, "delta", f"{fitted} until the next fit", self.delta)
        chunk = read_next(X, self._schema, type(self).__name__, self._workers)
        summary = self._summary.merge(self.summariser(chunk, seed)(chunk, self._workers))
        schema = summary.columns.schema
        sample = extend_sample(self._sample, self.n_samples_seen_, chunk, schema, seed)
        return self.fit_summary(summary, sample, seed)

    def summariser(self, rows: Table, seed: int) -> Summariser:
        return partial(KernelSummary.of, delta=float(self.delta))

    def _learn(self, summary: KernelSummary, table: Table, sample: Table) -> None:
        self._summary, self._sample = summary, sample
        self._densities = Densities.of(summary, self._workers)
        entropies = self._densities.entropies
        self._weights = entropies if entropies.any() else np.ones_like(entropies)
        self._weights = self._weights / self._weights.sum()
        self.feature_weights_ = summary.columns.schema.sum_by_column(self._weights)
        self.n_samples_seen_ = summary.columns.n_rows
        is_kept = sample.n_rows == table.n_rows  # then `p_values` can find these later
        self._masked_strays = None if is_kept else masked_strays(summary.columns, table)

    def _make_profile(self, summary: Summary, sample: Table, table: Table) -> Any:
        if sample.n_rows == table.n_rows:
            return DeferredProfile(summary, sample)
        return super()._make_profile(summary, sample, table)

    def _score(self, table: Table) -> np.ndarray:
        one_total = np.zeros(table.n_attributes, dtype=np.intp)
        return self._weighted_deficits(table, one_total, 1)[0]

    def held_out_scores(self) -> np.ndarray:
        """Without the row itself, Den is (n Den - 1) / (n - 1), so 1 - Den grows by n / (n - 1)."""
        n_rows = self.n_samples_seen_
        scores = self.decision_scores_ * (n_rows / max(n_rows - 1, 1))
        np.add.at(scores, self._find_masked_strays(), 1)
        return scores

    def _find_masked_strays(self) -> np.ndarray:
        if self._masked_strays is None:
            return masked_strays(self._summary.columns, self._sample)
        return self._masked_strays

    def __getstate__(self) -> dict[str, Any]:
        """A later release may find other strays, so a saved model has them all."""
        found = (
            {"_masked_strays": self._find_masked_strays()} if self.__sklearn_is_fitted__() else {}
        )
        return pack(self._state() | found)

    def _explain(self, table: Table) -> np.ndarray:
        schema = self._schema
        terms = self._weighted_deficits(table, schema.attribute_columns, len(schema.columns))
        means = self._weights * (1 - self._densities.means) + self._densities.strays.shares
        terms -= schema.sum_by_column(means)[:, None]
        return terms

    def _weighted_deficits(self, table: Table, targets: np.ndarray, n_totals: int) -> np.ndarray:
        """W(a) * (1 - Den_a), with attribute a added to total number `targets[a]`."""
        totals = np.empty((n_totals, table.n_rows))

        def add(rows: slice) -> None:
            block = np.zeros((n_totals, rows.stop - rows.start))
            self._densities.add_deficits(table, rows, self._weights, targets, block)
            np.maximum(block, 0, out=totals[:, rows])

        self._workers.run(add, table.row_spans(), "Scoring")
        return totals
