"""What a check is, and what it learns from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np

from ....rules.formulas import Formula
from ....table import Schema
from ....table.summary import Summary
from ..cells import Cells
from ..counting import Counts
from ..outline import Outline
from ..regression import Logarithms, Screen

Level = Literal["error", "doubt"]

_ROWS_PER_GROUP = 20
_PROSE = 30  # characters in the average value, of a column whose values seldom repeat


@dataclass(frozen=True)
class Training:
    """`sample` is in an order that is random, but owes nothing to the order of the input."""

    counts: Counts  # of all rows
    outlines: list[Outline]
    sample: Cells
    is_clean: bool  # the user says that all its rows are normal
    formulas: list[Formula] | None  # if they have been sought already
    larger_sample: Callable[[], Cells]  # for groups, which need many rows
    has_context: bool  # the user named context columns

    @property
    def summary(self) -> Summary:
        return self.counts.columns

    @property
    def schema(self) -> Schema:
        return self.counts.columns.schema

    @property
    def sampled_rows(self) -> str:
        """For a reason whose counts are those of the sample."""
        n_rows = self.sample.n_rows
        return f"{n_rows:,} {'rows' if n_rows == self.summary.n_rows else 'sampled rows'}"

    @cached_property
    def screens(self) -> list[Screen]:
        """For regressions: a plain one, and one in logarithms if there are skewed amounts."""
        screen, n_rows = Screen(self.sample, self.outlines, self.formulas), self.sample.n_rows
        is_thin = _ROWS_PER_GROUP * self.sample.encoding.n_categories.max(initial=0) > n_rows
        if n_rows < self.summary.n_rows and (
            self.has_context or (is_thin and screen.is_target.any())
        ):
            screen = Screen(self.larger_sample(), self.outlines, screen.formulas)
        if not any(self.outlines[at].is_skewed for at in np.flatnonzero(screen.is_target)):
            return [screen]
        logs = Logarithms.fit(screen.sample, self.outlines)
        return [screen, Screen(screen.sample, self.outlines, screen.formulas, logs)]

    def text_columns(self) -> Iterator[tuple[int, list[str], np.ndarray]]:
        """Each attribute that came as text, but for prose, with its texts and their counts."""
        for attribute, counts in enumerate(self.summary.category_counts, self.sample.n_numbers):
            column, counts = self.sample.column(attribute), counts[1:]
            texts = list(column.categories)
            is_prose = 2 * len(texts) > counts.sum() and sum(map(len, texts)) > _PROSE * len(texts)
            if not (column.coded_by_number or is_prose):
                yield attribute, texts, counts


class Finding(NamedTuple):
    """What a check has to say of one cell."""

    fault: str  # completes "3 cells are ..."
    reason: str = ""  # follows "column = value; ". If empty, the cell is set beside its column
    level: Level = "doubt"  # "error" only if the cell is malformed or breaks a strict rule
    predictors: tuple[int, ...] = ()  # the other attributes that it relies on


@dataclass(frozen=True)
class CellCheck(ABC):
    """One way in which a cell can be wrong. A slot is a position in `attributes`."""

    attributes: np.ndarray  # those that it judges, rising

    name: ClassVar[str]  # one of those that `suspect_cells` documents
    # Nats. Its model may be wrong too, so beyond this its evidence grows only like a logarithm.
    ceiling: ClassVar[float] = np.inf
    has_exemptions: ClassVar[bool] = True  # a group that another column marks out may be right
    needs_expected: ClassVar[bool] = False  # whether it is mistaken if its value does not fit

    @classmethod
    def fit(cls, training: Training) -> Self:
        raise NotImplementedError(f"{cls.__name__} can only be loaded.")

    @classmethod
    def fit_all(cls, training: Training) -> list[Self]:
        return [cls.fit(training)]

    @property
    def predictors(self) -> Sequence[tuple[int, tuple[int, ...]]]:
        """Each attribute that it judges against others, with those others."""
        return ()

    @abstractmethod
    def evidence(self, cells: Cells) -> np.ndarray:
        """Slots by rows: how much likelier each cell is as an error than as true, in nats.

        0 is no opinion, and less than that speaks for the cell.
        """

    def expected(self, cells: Cells, slot: int, rows: np.ndarray) -> np.ndarray:
        """The number or category code that some cells should hold, or NaN."""
        return np.full(len(rows), np.nan)

    @abstractmethod
    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        """For some cells that it has evidence against."""


def fused(strongest: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Pieces of evidence overlap, so all but the strongest count half. It overwrites `total`."""
    total += strongest
    total /= 2
    return total
