"""MixedOD: a detector for mixed tables that needs no tuning."""

from collections.abc import Hashable
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ...rules.formulas import SearchedTable
from ...saving.state import pack
from ...table import Schema, Table
from ...table.declarations import named_positions
from ...table.sampling import draw_sample, sample_rows, sample_size
from ...utils.blas import one_blas_thread
from ...utils.checks import FLAG, Constraint
from ...utils.parallel import spans
from ..detector import Detector, Summariser
from .counting import Counts, Plan
from .findings import Suspect
from .training import fit_scorer

_LEAST_SAMPLE, _LEAST_IF_WIDE = 2000, 1000  # rows
_SAMPLED_CELLS = 2_000_000
_GROUPED_CELLS, _CELLS_IN_CONTEXT = 1_000_000, 5_000_000
_CELLS_PER_TASK = 2**16


class MixedOD(Detector):
    """The detector to try first. It judges each row as a whole, and each cell against its row.

    A row's score is how odd it is as a whole, in standard deviations, plus the evidence against
    its worst cell, in nats. A cell may be far out, misspelt, in an odd shape, not a number, at an
    odd hour, or unlikely given the rest of its row. Time is linear in the rows.

    Parameters
    ----------
    {contamination}
    assume_clean : bool, default=False
        True says that all training rows are normal. A new row is then judged mostly by its nearest
        training rows, which finds more. Leave it False if the table may hold outliers.
    context_features : names, positions or a mask, default=None
        Columns such as the customer, the product or the host. They are not judged themselves.
        Every other column is judged against the rows that share them, or against the whole table
        where those are under four. A timestamp stands for its weekday and hour.
    {table parameters}
    random_state : int, generator or None, default=0
        Seeds the samples of rows.

    Attributes
    ----------
    {detector attributes}
    {table attributes}
    predictors_ : dict
        For each column that others predict, the names of those others.

    Examples
    --------
    >>> import pandas as pd
    >>> from pyod_granular import MixedOD
    >>> table = pd.DataFrame({"amount": [*range(20, 119), 48_200], "paid": ["card", "cash"] * 50})
    >>> MixedOD().fit(table).top_outliers(table, n=1).reason[99]
    'amount = 48,200; typical 25 to 114'
    >>> table.loc[0, "paid"] = "crad"
    >>> MixedOD().fit(table).suspect_cells(table)[["row", "column", "value", "expected"]]
       row  column  value expected
    0   99  amount  48200     None
    1    0    paid   crad     card
    """

    _constraints: ClassVar[dict[str, Constraint]] = {"assume_clean": FLAG}

    def __init__(
        self,
        contamination: Any = 0.1,
        *,
        assume_clean: bool = False,
        context_features: Any = None,
        categorical_features: Any = "auto",
        interval_features: Any = None,
        ignore_features: Any = None,
        n_jobs: int | None = -1,
        verbose: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.contamination = contamination
        self.assume_clean = assume_clean
        self.context_features = context_features
        self.categorical_features = categorical_features
        self.interval_features = interval_features
        self.ignore_features = ignore_features
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    @property
    def predictors_(self) -> dict[Hashable, list[Hashable]]:
        """For each column that others predict, the names of those others."""
        schema = self.fitted_schema()
        names = [schema.names[position] for position in schema.attribute_columns]
        return {
            names[target]: list(dict.fromkeys(names[predictor] for predictor in predictors))
            for target, predictors in sorted(self._scorer.predictors().items())
        }

    def suspect_cells(self, X: Any, *, causes: bool = False) -> pd.DataFrame:
        """The cells of X that are probably wrong, worst first, whatever `contamination` is.

        Where several cells of a row conflict, the one that best explains the conflict is listed.

        Returns
        -------
        DataFrame
            `row` (X's index), `column`, `value`, `expected` (a value that fits the row, or None),
            `score` (the evidence, in nats) and `reason`. `causes=True` adds, for grouping,
            `check` (Spelling, Words, Far, Between, Hours, Shape, CategoryContext, NumberContext or
            Unseen), `context` (a tuple of the other columns that the reason relies on), `fault`
            (a phrase such as "misspelt" or "far out") and `level`: "error" where the cell is
            malformed or contradicts its row, "doubt" where it is only unlikely.
        """
        table = self.read(X)
        search = partial(self._scorer.suspects, self._profile, table)
        found = [
            each for part in self._workers.map(search, _blocks(table), "Checking") for each in part
        ]
        found.sort(key=lambda suspect: -suspect.evidence)
        schema = table.schema
        names = [schema.names[position] for position in schema.attribute_columns]
        return _listed(found, table.row_labels(), names, causes)

    def sample_size(self, schema: Schema, n_rows: int) -> int:
        """Groups need many rows. All else is learned from a smaller sample of these."""
        most = _GROUPED_CELLS if self.context_features is None else _CELLS_IN_CONTEXT
        return max(most // max(len(schema.columns), 10), _size_of_sample(schema))

    def summariser(self, rows: Table, seed: int) -> Summariser:
        self._context_attributes(rows.schema)  # a wrong name fails before anything is counted
        return Plan.of(self._sample(rows, seed), self._workers).count

    def _sample(self, table: Table, seed: int) -> Table:
        """In two steps, so that a cluster, which sees only the first, picks the same rows."""
        rows = sample_rows(table.n_rows, self.sample_size(table.schema, table.n_rows), seed)
        return table.take(rows[sample_rows(len(rows), _size_of_sample(table.schema), seed)])

    def _context_attributes(self, schema: Schema) -> np.ndarray | None:
        positions = named_positions("context_features", self.context_features, schema.names)
        is_context = np.isin(schema.attribute_columns, list(positions))
        if is_context.all():
            raise ValueError("context_features names every column in use. Leave one to judge.")
        return np.flatnonzero(is_context) if positions else None

    def _learn(self, summary: Counts, table: Table, sample: Table) -> None:
        seed, size = self._seed, self.sample_size(table.schema, table.n_rows)
        if sample.n_rows < table.n_rows:
            sample = self._sample(table, seed)
        formulas = table.formulas if isinstance(table, SearchedTable) else None
        larger = partial(draw_sample, table, size, seed)
        context = self._context_attributes(table.schema)
        with one_blas_thread():
            self._scorer, self._few_rows = fit_scorer(
                summary, sample, larger, self.assume_clean, context, formulas, seed, self._workers
            )

    @cached_property
    def _mean_terms(self) -> np.ndarray:
        """Only explanations need them, so a fit does not wait for them."""
        return self._scorer.terms(self._few_rows, slice(0, self._few_rows.n_rows)).mean(axis=1)

    def __getstate__(self) -> dict[str, Any]:
        """A saved model holds those means in place of the training rows that they come from."""
        state = self._state()
        state.pop("_few_rows", None)
        if self.__sklearn_is_fitted__():
            state["_mean_terms"] = self._mean_terms
        return pack(state)

    def _score(self, table: Table) -> np.ndarray:
        score = partial(self._scorer.scores, table)
        return np.concatenate(list(self._workers.map(score, _blocks(table), "Scoring")))

    def _explain(self, table: Table) -> np.ndarray:
        means = self._mean_terms[:, None]

        def of_rows(rows: slice) -> np.ndarray:
            return table.schema.sum_by_column(self._scorer.terms(table, rows) - means)

        return np.hstack(list(self._workers.map(of_rows, _blocks(table), "Explaining")))

    def _describe(self, table: Table, leading: np.ndarray) -> np.ndarray:
        def of_rows(rows: slice) -> np.ndarray:
            part = table.take(np.arange(rows.start, rows.stop))
            return self._scorer.describe(self._profile, part, leading[rows])

        return np.vstack([of_rows(rows) for rows in _blocks(table)])


def _size_of_sample(schema: Schema) -> int:
    least = min(max(_SAMPLED_CELLS // len(schema.columns), _LEAST_IF_WIDE), _LEAST_SAMPLE)
    return max(sample_size(schema), least)


def no_suspects(labels: pd.Index, causes: bool) -> pd.DataFrame:
    """What `suspect_cells` gives for a clean table with such row labels."""
    return _listed([], labels, [], causes)


def _listed(
    found: list[Suspect], labels: pd.Index, names: list[Hashable], causes: bool
) -> pd.DataFrame:
    columns: dict[str, tuple[list[Any], type]] = {
        "column": ([names[each.attribute] for each in found], object),
        "value": ([each.value for each in found], object),
        "expected": ([each.expected for each in found], object),
        "score": ([each.evidence for each in found], float),
        "reason": ([each.finding.reason for each in found], str),
    }
    if causes:
        contexts = [tuple(names[other] for other in each.finding.predictors) for each in found]
        columns |= {
            "check": ([each.check for each in found], str),
            "context": (contexts, object),
            "fault": ([each.finding.fault for each in found], str),
            "level": ([each.finding.level for each in found], str),
        }
    cells = {name: pd.Series(values, dtype=dtype) for name, (values, dtype) in columns.items()}
    return pd.DataFrame({"row": labels[[each.row for each in found]].to_flat_index(), **cells})


def _blocks(table: Table) -> list[slice]:
    return spans(table.n_rows, max(_CELLS_PER_TASK // table.n_attributes, 256))
