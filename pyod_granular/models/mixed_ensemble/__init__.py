"""MixedEnsemble: any PyOD detectors, combined on a mixed table."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone

from ...table import Table
from ...table.declarations import Declaration
from ...table.summary import Summary
from ...utils.checks import COUNT, Constraint, is_integer, is_number, one_of, require
from ..detector import Detector
from .bagging import draw_columns
from .combination import COMBINATIONS, Combination, spreads
from .members import fit_members, score_members
from .occlusion import falls_in_score, typical_row
from .parameters import DETECTORS, member_parameters, with_member_parameters

_N_FOLDS = 5


class MixedEnsemble(Detector):
    """Combine this library's detectors and stock PyOD ones.

    Ours get the table as it is, and stock ones get it through `MixedEncoder`. Each member's scores
    are standardised by the mean and deviation of its `decision_scores_`. A column declared here or
    on any member has that kind for all, but a member's `ignore_features` holds for it alone.
    `explain` is the fall in score when a cell is replaced by its column's median or commonest
    value, so it scores X once per column.

    Stock members do not see dates, so that later rows are not unusual for being later. An
    implausible year raises their scores by the range of their training scores. The first call of
    `p_values` fits each stock member five more times, to score rows that it has not seen.

    `set_params` and grid searches reach a member by the name that `make_pipeline` would give it:
    "hkfd__delta", or "knn-2__n_neighbors" where there are two of a class.

    Parameters
    ----------
    detectors : list
        Unfitted detectors. They are cloned, and those with ``random_state=None`` get a seed.
    combination : {"average", "maximum", "median", "aom", "moa"}, default="average"
        "aom" is the average of each bucket's maximum, and "moa" the maximum of their averages.
    weights : list of float, default=None
        Each member's standardised scores are multiplied by its weight over the mean weight.
    n_buckets : int, default=None
        For "aom" and "moa", which deal the members into buckets at random. None takes the square
        root of their number.
    max_features : int or float, default=1.0
        Feature bagging: the number or share of columns that each member gets, drawn at random.
        Columns keep their kinds, and an interval keeps both ends.
    {contamination}
    {table parameters}
    random_state : int, generator or None, default=0
        Seeds the buckets, the bagging and the unseeded members.

    Attributes
    ----------
    detectors_ : list
        The fitted members.
    detector_features_ : list of list
        The columns that each member got.
    {detector attributes}
    {table attributes}

    Examples
    --------
    >>> from pyod.models.iforest import IForest
    >>> from pyod_granular import HKFD, MixedEnsemble
    >>> rows = [[30, "clerk"], [32, "clerk"], [31, "clerk"], [33, "clerk"], [70, "pilot"]]
    >>> MixedEnsemble([HKFD(), IForest()], contamination=0.2).fit(rows).labels_
    array([0, 0, 0, 0, 1])
    """

    _constraints: ClassVar[dict[str, Constraint]] = {
        "detectors": DETECTORS,
        "combination": one_of(COMBINATIONS),
        "weights": Constraint(
            "None or numbers from 0, not all 0",
            lambda weights: (
                weights is None
                or (
                    (np.ndim(weights) == 1 and all(is_number(w) and w >= 0 for w in weights))
                    and any(weights)
                )
            ),
        ),
        "n_buckets": Constraint(COUNT.expected, lambda n: n is None or COUNT.accepts(n)),
        "max_features": Constraint(
            "a number of columns, or a share in (0, 1]",
            lambda most: most >= 1 if is_integer(most) else is_number(most) and 0 < most <= 1,
        ),
    }

    def __init__(
        self,
        detectors: list[Any],
        combination: str = "average",
        *,
        weights: Any = None,
        n_buckets: int | None = None,
        max_features: float = 1.0,
        contamination: Any = 0.1,
        categorical_features: Any = "auto",
        interval_features: Any = None,
        ignore_features: Any = None,
        n_jobs: int | None = -1,
        verbose: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.detectors = detectors
        self.combination = combination
        self.weights = weights
        self.n_buckets = n_buckets
        self.max_features = max_features
        self.contamination = contamination
        self.categorical_features = categorical_features
        self.interval_features = interval_features
        self.ignore_features = ignore_features
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def check_parameters(self) -> None:
        super().check_parameters()
        n_members, weights, n_buckets = len(self.detectors), self.weights, self.n_buckets
        one_each = weights is None or len(weights) == n_members
        require(one_each, "weights", "one number for each detector", weights)
        few_enough = (n_buckets or 1) <= n_members
        require(few_enough, "n_buckets", "at most the number of detectors", n_buckets)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With `deep`, also each member and its parameters, as in "hkfd" and "hkfd__delta"."""
        return super().get_params(deep=deep) | (member_parameters(self.detectors) if deep else {})

    def set_params(self, **parameters: Any) -> Self:
        """It takes the keys of `get_params`. Members are copied before they are changed."""
        detectors = parameters.pop("detectors", self.detectors)
        self.detectors = with_member_parameters(detectors, parameters)
        return super().set_params(**parameters)

    def declaration(self) -> Declaration:
        members = [
            m.declaration() if isinstance(m, Detector) else Declaration() for m in self.detectors
        ]
        return super().declaration()._replace(members=members)

    def _learn(self, summary: Summary, table: Table, sample: Table) -> None:
        rng = np.random.default_rng(self._seed)
        self.detectors_ = [self._prepared(member, rng) for member in self.detectors]
        schema, declarations = table.schema, self.declaration().members
        ignored = [declaration.ignored_positions(schema.names) for declaration in declarations]
        pairs = zip(self.detectors, ignored, strict=True)
        bags = [draw_columns(schema, *pair, self.max_features, rng) for pair in pairs]
        self.detector_features_ = [[schema.names[position] for position in bag] for bag in bags]
        self._dates = summary.dates
        self._members = fit_members(self.detectors_, bags, table, self._dates, self.n_jobs)
        self._combination = Combination.fit(
            self.combination, self._members_training_scores(), self.weights, self.n_buckets, rng
        )
        self._typical = typical_row(summary, sample)
        has_stock = any(member.encoder for member in self._members)
        self._training_rows = sample if has_stock and sample.n_rows == table.n_rows else None

    def _prepared(self, detector: Any, rng: np.random.Generator) -> Any:
        member, seed = clone(detector), int(rng.integers(2**31))
        if member.get_params(deep=False).get("random_state", 0) is None:
            member.set_params(random_state=seed)
        if isinstance(member, Detector):
            self._share_workers(member)
        return member

    def _members_training_scores(self) -> np.ndarray:
        return np.array([member.training_scores for member in self._members])

    def _combine(self, table: Table, scores: np.ndarray) -> np.ndarray:
        for attribute, rows in self._dates.implausible(table).items():
            position = table.schema.number_columns[attribute]
            for own, member in zip(scores, self._members, strict=True):
                own[rows] += member.date_gain * (position in member.columns)
        return self._combination.join(scores)

    def _training_scores(self, table: Table) -> np.ndarray:
        return self._combine(table, self._members_training_scores())

    def held_out_scores(self) -> np.ndarray:
        """Many stock detectors flatter their training rows, so they are fitted again on folds.

        A table too long to keep has no folds. One row of so many seldom changes a fit.
        """
        fitted, combination = self._members_training_scores(), self._combination
        fresh, rows = fitted.copy(), self._training_rows
        for place, member in enumerate(self._members):
            if isinstance(member.detector, Detector):
                fresh[place] = member.detector.held_out_scores()
            elif rows is not None and rows.n_rows > 1:
                standard = self._cross_fitted(member.detector, rows.select(member.columns))
                fresh[place] = combination.means[place] + spreads(fitted)[place] * standard
        return self.decision_scores_ + (combination.join(fresh) - combination.join(fitted))

    def _cross_fitted(self, detector: Any, rows: Table) -> np.ndarray:
        """Standardised by each fold's own fit, since some scales grow with the number of rows."""
        standard = np.empty(rows.n_rows)
        order = np.random.default_rng(self._seed).permutation(rows.n_rows)
        for fold in np.array_split(order, min(_N_FOLDS, rows.n_rows)):
            alone = MixedEnsemble([detector], n_jobs=self.n_jobs)
            alone.fit_table(rows.take(np.setdiff1d(order, fold)), quiet=True)
            standard[fold] = alone._combination.join(score_members(alone._members, rows.take(fold)))
        return standard

    def _score(self, table: Table) -> np.ndarray:
        return self._combine(table, score_members(self._members, table))

    def _explain(self, table: Table) -> np.ndarray:
        return falls_in_score(self._score, table, self._typical)
