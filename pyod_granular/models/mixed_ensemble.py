"""MixedEnsemble: any PyOD detectors, combined on a mixed table."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from pyod.models.base import BaseDetector
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from ..table import Schema, Table
from ..table.declarations import Declaration
from ..table.moments import PlausibleMoments
from ..table.summary import Summary
from ..utils.checks import COUNT, Constraint, is_integer, is_number, one_of, require
from ..utils.parallel import spans
from .detector import Detector
from .mixed_encoder import MixedEncoder

_MOST_CALLS = 32
_N_FOLDS = 5

# Within each bucket of members, then across the buckets.
_COMBINATIONS: dict[str, tuple[Any, Any]] = {
    "average": (None, np.mean),
    "maximum": (None, np.max),
    "median": (None, np.median),
    "aom": (np.max, np.mean),
    "moa": (np.mean, np.max),
}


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
        "detectors": Constraint(
            "a list of PyOD detectors, such as [HKFD(), IForest()]",
            lambda members: (
                isinstance(members, list | tuple)
                and len(members) > 0
                and all(isinstance(member, BaseDetector) for member in members)
            ),
        ),
        "combination": one_of(_COMBINATIONS),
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

    def _check_parameters(self) -> None:
        super()._check_parameters()
        n_members, weights, n_buckets = len(self.detectors), self.weights, self.n_buckets
        one_each = weights is None or len(weights) == n_members
        require(one_each, "weights", "one number for each detector", weights)
        few_enough = (n_buckets or 1) <= n_members
        require(few_enough, "n_buckets", "at most the number of detectors", n_buckets)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With `deep`, also each member and its parameters, as in "hkfd" and "hkfd__delta"."""
        parameters = super().get_params(deep=deep)
        for name, member in self._named_members().items() if deep else ():
            parameters[name] = member
            parameters |= {f"{name}__{key}": value for key, value in member.get_params().items()}
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        """It takes the keys of `get_params`. Members are copied before they are changed."""
        self.detectors = parameters.pop("detectors", self.detectors)
        members, theirs = self._named_members(), dict[str, dict[str, Any]]()
        for key in [key for key in parameters if key.partition("__")[0] in members]:
            name, _, parameter = key.partition("__")
            changes = theirs.setdefault(name, {})
            if parameter:
                changes[parameter] = parameters.pop(key)
            else:
                members[name] = parameters.pop(key)
        if theirs:
            self.detectors = [
                clone(member).set_params(**theirs[name]) if theirs.get(name) else member
                for name, member in members.items()
            ]
        return super().set_params(**parameters)

    def _named_members(self) -> dict[str, Any]:
        """Named as `make_pipeline` names its steps."""
        if not MixedEnsemble._constraints["detectors"].accepts(self.detectors):
            return {}
        return dict(make_pipeline(*self.detectors).steps)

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
        self._columns = [self._bag(schema, positions, rng) for positions in ignored]
        self.detector_features_ = [[schema.names[p] for p in bag] for bag in self._columns]
        self._moments = PlausibleMoments.of(schema, summary.year_counts)

        @cache
        def encoded(columns: tuple[int, ...]) -> tuple[MixedEncoder, np.ndarray]:
            part = table.select(columns)
            encoder = MixedEncoder(n_jobs=self.n_jobs).fit(part)
            return encoder, encoder.encode(part)

        self._encoders: list[MixedEncoder | None] = []
        self._features: list[Any] = []  # the encoder's outputs that each stock member gets
        self._is_blind = np.zeros(len(self.detectors_), dtype=bool)  # it has nothing but moments
        for place, (member, columns) in enumerate(zip(self.detectors_, self._columns, strict=True)):
            if isinstance(member, Detector):
                encoder = features = None
                _ignore_by_name(member, schema.names, columns)
                member.fit_table(table.select(columns), quiet=True)
            else:
                encoder, matrix = encoded(columns)
                # A stock model would find every later row unusual, so it gets no moments.
                numbers = schema.number_columns[np.isin(schema.number_columns, columns)]
                dates = np.flatnonzero(np.isin(numbers, [*summary.year_counts]))
                others = np.delete(np.arange(matrix.shape[1]), dates)
                features = others if len(dates) and len(others) else slice(None)
                self._is_blind[place] = not len(others)
                member.fit(matrix[:, features])
            self._encoders.append(encoder)
            self._features.append(features)

        scores = self._checked([member.decision_scores_ for member in self.detectors_])
        is_stock = np.array([encoder is not None for encoder in self._encoders])
        ranges = np.ptp(scores, axis=1)
        self._stray_gains = is_stock * np.where(ranges > 0, ranges, 1)
        weights = np.ones(len(scores)) if self.weights is None else np.array(self.weights, float)
        self._means, self._factors = (
            scores.mean(axis=1),
            weights / weights[weights > 0].mean() / _spreads(scores),
        )
        self._combination, voters = self.combination, np.flatnonzero(weights)
        n_buckets = min(self.n_buckets or round(len(voters) ** 0.5), len(voters))
        self._buckets = np.array_split(rng.permutation(voters), n_buckets)
        self._typical = _typical_row(summary, sample)
        is_whole = sample.n_rows == table.n_rows
        self._training_rows = sample if is_whole and is_stock.any() else None

    def _prepared(self, detector: Any, rng: np.random.Generator) -> Any:
        member, seed = clone(detector), int(rng.integers(2**31))
        if member.get_params(deep=False).get("random_state", 0) is None:
            member.set_params(random_state=seed)
        if isinstance(member, Detector):
            self._share_workers(member)
        return member

    def _bag(self, schema: Schema, ignored: set[int], rng: np.random.Generator) -> tuple[int, ...]:
        """The positions of one member's columns. An interval with an ignored end is left out."""
        halved = {schema.columns[p].pair for p in ignored if schema.columns[p].end is not None}
        allowed = [
            position
            for position, column in enumerate(schema.columns)
            if position not in ignored and (column.end is None or column.pair not in halved)
        ]
        units: dict[Hashable, list[int]] = {}
        for position in allowed:
            if (column := schema.columns[position]).kind != "ignored":
                unit = position if column.end is None else (column.pair,)
                units.setdefault(unit, []).append(position)
        if not units:
            raise ValueError("A member's ignore_features leaves it no column. Leave at least one.")
        if not is_integer(self.max_features) and self.max_features == 1:
            return tuple(allowed)
        most, groups = self.max_features, list(units.values())
        size = int(most) if is_integer(most) else max(round(most * len(groups)), 1)
        require(
            size <= len(groups), "max_features", f"at most the {len(groups)} usable columns", most
        )
        return tuple(
            sorted(p for unit in rng.permutation(len(groups))[:size] for p in groups[unit])
        )

    def _checked(self, scores: list[np.ndarray]) -> np.ndarray:
        for member, own in zip(self.detectors_, scores, strict=True):
            if not np.isfinite(own).all():
                raise ValueError(
                    f"{type(member).__name__} gave scores that are not finite on this table. "
                    "Remove it from detectors or change its parameters."
                )
        return np.where(self._is_blind[:, None], 0.0, [np.ravel(own) for own in scores])

    def _combine(self, table: Table, by_member: list[np.ndarray]) -> np.ndarray:
        scores = self._checked(by_member)
        for attribute, flags in self._moments.flags(table).items():
            position = table.schema.number_columns[attribute]
            gains = self._stray_gains * [position in columns for columns in self._columns]
            scores[:, flags == 1] += gains[:, None]
        return self._joined(scores)

    def _joined(self, scores: np.ndarray) -> np.ndarray:
        standard = (scores - self._means[:, None]) * self._factors[:, None]
        within, across = _COMBINATIONS[self._combination]
        if within is None:
            return across(standard[np.concatenate(self._buckets)], axis=0)
        return across([within(standard[bucket], axis=0) for bucket in self._buckets], axis=0)

    def _training_scores(self, table: Table) -> np.ndarray:
        return self._combine(table, [member.decision_scores_ for member in self.detectors_])

    def held_out_scores(self) -> np.ndarray:
        """Many stock detectors flatter their training rows, so they are fitted again on folds.

        A table too long to keep has no folds. One row of so many seldom changes a fit.
        """
        fitted = self._checked([member.decision_scores_ for member in self.detectors_])
        fresh, rows = fitted.copy(), self._training_rows
        for place, member in enumerate(self.detectors_):
            if isinstance(member, Detector):
                fresh[place] = member.held_out_scores()
            elif rows is not None and rows.n_rows > 1:
                standard = self._cross_fitted(member, rows.select(self._columns[place]))
                fresh[place] = self._means[place] + _spreads(fitted)[place] * standard
        return self.decision_scores_ + (self._joined(fresh) - self._joined(fitted))

    def _cross_fitted(self, member: Any, rows: Table) -> np.ndarray:
        """Standardised by each fold's own fit, since some scales grow with the number of rows."""
        standard, order = (
            np.empty(rows.n_rows),
            np.random.default_rng(self._seed).permutation(rows.n_rows),
        )
        for fold in np.array_split(order, min(_N_FOLDS, rows.n_rows)):
            alone = MixedEnsemble([member], n_jobs=self.n_jobs)
            alone.fit_table(rows.take(np.setdiff1d(order, fold)), quiet=True)
            standard[fold] = alone._joined(alone._checked(alone._member_scores(rows.take(fold))))
        return standard

    def _score(self, table: Table) -> np.ndarray:
        return self._combine(table, self._member_scores(table))

    def _member_scores(self, table: Table) -> list[np.ndarray]:
        @cache
        def view(columns: tuple[int, ...], encoder: MixedEncoder | None) -> Any:
            return encoder.encode(table.select(columns)) if encoder else table.select(columns)

        scores = []
        members = zip(self.detectors_, self._columns, self._encoders, self._features, strict=True)
        for member, columns, encoder, features in members:
            rows = view(columns, encoder)
            try:
                scores.append(member.decision_function(rows[:, features] if encoder else rows))
            except (IndexError, ValueError) as error:  # COF and SOD need many rows in each call
                raise ValueError(
                    f"{type(member).__name__} could not score these {table.n_rows} rows ({error}). "
                    "Ask for more rows, or remove it from detectors."
                ) from error
        return scores

    def _explain(self, table: Table) -> np.ndarray:
        schema, scores = table.schema, self._score(table)
        falls, used = (
            np.zeros((len(schema.columns), table.n_rows)),
            np.unique(schema.attribute_columns),
        )
        # A call costs time per column, so a few rows of a wide table are tried in stacks.
        step = min(-(-len(used) // _MOST_CALLS), 2**22 // (table.n_rows * table.n_attributes))
        for group in spans(len(used), step):
            positions = used[group]
            stack = table.take(np.tile(np.arange(table.n_rows), len(positions)))
            replaced = np.repeat(positions, table.n_rows)[:, None] == schema.attribute_columns
            cells = np.where(replaced, self._typical, np.hstack([stack.numbers(), stack.codes()]))
            numbers, codes = np.hsplit(cells, [table.n_numbers])
            words = [
                replace(own, codes=own.codes * (np.repeat(positions, table.n_rows) != own.position))
                for own in stack.stored_words
            ]
            stack = Table(
                schema, stack.n_rows, numbers, list(codes.T.astype(np.int32)), stored_words=words
            )
            falls[positions] = scores - self._score(stack).reshape(len(positions), -1)
        return falls


def _spreads(scores: np.ndarray) -> np.ndarray:
    return np.where(np.ptp(scores, axis=1) > 0, scores.std(axis=1), 1)


def _ignore_by_name(member: Detector, names: list[Hashable], columns: tuple[int, ...]) -> None:
    """Restate `ignore_features` for a member that gets only those columns, at other positions."""
    if member.ignore_features is not None:
        ignored = member.declaration().ignored_positions(names)
        member.ignore_features = [names[position] for position in columns if position in ignored]
    for inner in getattr(member, "detectors", [getattr(member, "detector", None)]):
        if isinstance(inner, Detector):
            _ignore_by_name(inner, names, columns)


def _typical_row(summary: Summary, sample: Table) -> np.ndarray:
    medians = np.ma.median(np.ma.masked_invalid(sample.numbers()), axis=0)
    modes = [counts.argmax() for counts in summary.category_counts]
    return np.append(np.ma.filled(medians, np.nan), modes)
