"""MREOD: outlier detection by multigranulation relative entropy."""

from typing import Any, ClassVar

import numpy as np

from ...metric.scaling import Scaling, Spread
from ...table import Schema, Table
from ...table.sampling import draw_sample, sample_rows
from ...table.table import ALL, Rows
from ...utils.checks import POSITIVE, Constraint, is_integer
from ...utils.parallel import SERIAL, spans
from ..detector import Detector, Summariser
from .axis import CELLS_PER_TASK, axis_entropies
from .blocks import inverse
from .reference import Reference

_MOST_EXACT_ROWS = 50_000
_SAMPLE_ROWS = 2048


class MREOD(Detector):
    """Outliers are rows with small neighbourhoods whose removal lowers the table's entropy.

    The score, in [0, 1], averages this over single attributes and over two chains of growing
    attribute sets. A new row gets the score that it would have if it alone joined the table. So a
    row very near a lone training outlier scores lower than that outlier does.

    Beyond the paper, a stray number sets no scale or radius, and all plausible dates count as
    equal, so that later rows are not unusual for being later.

    Parameters
    ----------
    delta : float, default=1.0
        A numeric attribute's radius is its standard deviation over `delta`, so larger values give
        smaller neighbourhoods.
    max_samples : "auto", int or None, default="auto"
        The most rows in the reference table, whose cost is quadratic. Other rows are scored as new
        ones. "auto" is exact up to 50,000 rows and samples 2,048 beyond; None is always exact.
    {contamination}
    {table parameters}
    random_state : int, generator or None, default=0
        Seeds the sample.

    Attributes
    ----------
    {detector attributes}
    {table attributes}
    attribute_order_ : list
        The attributes' names by rising entropy. An interval column "x" gives "x.left" and
        "x.right".
    radii_ : dict
        Each attribute's radius on the min-max scale; 0 for a categorical one.

    References
    ----------
    Z. Yuan, H. Chen, T. Li, X. Zhang and B. Sang, "Multigranulation Relative Entropy-Based Mixed
    Attribute Outlier Detection in Neighborhood Systems", IEEE Trans. SMC: Systems 52(8), 2022,
    doi:10.1109/TSMC.2021.3119119.

    Examples
    --------
    >>> from pyod_granular import MREOD
    >>> rows = [[30, "clerk"], [32, "clerk"], [31, "clerk"], [33, "clerk"], [70, "pilot"]]
    >>> MREOD(contamination=0.2).fit(rows).predict([[31.5, "clerk"], [95, "diver"]])
    array([0, 1])
    """

    _constraints: ClassVar[dict[str, Constraint]] = {
        "delta": POSITIVE,
        "max_samples": Constraint(
            '"auto", None or an integer of at least 2',
            lambda size: size >= 2 if is_integer(size) else size is None or str(size) == "auto",
        ),
    }

    def __init__(
        self,
        delta: float = 1.0,
        max_samples: int | str | None = "auto",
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
        self.max_samples = max_samples
        self.contamination = contamination
        self.categorical_features = categorical_features
        self.interval_features = interval_features
        self.ignore_features = ignore_features
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def sample_size(self, schema: Schema, n_rows: int) -> int:
        return max(self._reference_size(n_rows), _MOST_EXACT_ROWS)

    def _reference_size(self, n_rows: int) -> int:
        if self.max_samples == "auto":
            return n_rows if n_rows <= _MOST_EXACT_ROWS else _SAMPLE_ROWS
        return n_rows if self.max_samples is None else int(self.max_samples)

    def summariser(self, rows: Table, seed: int) -> Summariser:
        return Spread.of

    def _learn(self, summary: Spread, table: Table, sample: Table) -> None:
        columns = summary.columns
        schema, n_rows = columns.schema, columns.n_rows
        scaling = self._scaling = Scaling.minmax(columns.without_strays).timeless(columns.dates)
        radii = np.zeros(table.n_attributes)
        spreads = np.where(scaling.constant, 0, summary.std)
        radii[: table.n_numbers] = spreads / scaling.unit / self.delta

        entropies = self._entropies(table, radii)
        order = self._order = np.lexsort([schema.attribute_columns, np.round(entropies, 12)])
        self.attribute_order_ = [schema.attribute_names[attribute] for attribute in order]
        self.radii_ = dict(zip(schema.attribute_names, radii.tolist(), strict=True))

        # Sampled in two steps, so that a cluster, which sees only the pool, picks the same rows.
        pool, n_kept = table, self._reference_size(n_rows)
        if table.n_rows > (n_pooled := self.sample_size(schema, n_rows)):
            pool = draw_sample(table, n_pooled, self._seed)
        is_exact = table.n_rows <= n_kept
        rows = self._points(pool, ALL if is_exact else sample_rows(pool.n_rows, n_kept, self._seed))
        described = scaling.matched(table.n_attributes)[order], radii[order]
        self._reference, places = Reference.fit(rows, *described, self._workers)
        if is_exact:
            self.decision_scores_ = self._reference.scores[places]
            self._mean_terms = self._by_column(self._reference.singles.take(places, 1).mean(axis=1))
        else:
            self.decision_scores_ = self._score(table)
            self._mean_terms = self._single_terms(pool).mean(axis=1)

    def _training_scores(self, table: Table) -> np.ndarray:
        return self.decision_scores_

    def _entropies(self, table: Table, radii: np.ndarray) -> np.ndarray:
        def of_attributes(some: slice) -> np.ndarray:
            start, stop = (max(end - table.n_numbers, 0) for end in (some.start, some.stop))
            numbers = self._scaling.apply(table.numbers(ALL, some), some)
            codes = table.stored_codes[start:stop]
            return axis_entropies(
                np.vstack([numbers.T, *codes]) if codes else numbers.T, radii[some]
            )

        tasks = spans(table.n_attributes, CELLS_PER_TASK // table.n_rows)
        return np.concatenate(list(self._workers.map(of_attributes, tasks, "Ordering")))

    def _points(self, table: Table, rows: Rows) -> np.ndarray:
        return np.ascontiguousarray(self._scaling.points(table, rows)[:, self._order])

    def _score(self, table: Table) -> np.ndarray:
        blocks = table.row_spans(self._reference.rows_per_task)
        within = self._workers if len(blocks) == 1 else SERIAL
        scores = self._workers.map(
            lambda rows: self._reference.score(self._points(table, rows), within), blocks, "Scoring"
        )
        return np.concatenate(list(scores))

    def held_out_scores(self) -> np.ndarray:
        """A new row joins a table of n + 1 rows, where the same neighbourhood has a lower w."""
        n_rows = len(self.decision_scores_)
        return 1 - (1 - self.decision_scores_) * np.cbrt(n_rows / (n_rows + 1))

    def _explain(self, table: Table) -> np.ndarray:
        return self._single_terms(table) - self._mean_terms[:, None]

    def _single_terms(self, table: Table) -> np.ndarray:
        def of_rows(rows: slice) -> np.ndarray:
            return self._by_column(self._reference.single_terms(self._points(table, rows)))

        return np.hstack(list(self._workers.map(of_rows, table.row_spans())))

    def _by_column(self, terms: np.ndarray) -> np.ndarray:
        return self._schema.sum_by_column(terms[inverse(self._order)])
