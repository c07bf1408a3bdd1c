"""What a check is, and what it learns from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self

import numpy as np

from ....table import Schema
from ....table.summary import Summary
from ..cells import Cells
from ..counting import Counts
from ..outline import Outline

Level = Literal["error", "doubt"]

_PROSE = 30  # characters in the average value, of a column whose values seldom repeat


@dataclass(frozen=True)
class Training:
    """`sample` is in an order that is random, but owes nothing to the order of the input."""

    counts: Counts  # of all rows
    outlines: list[Outline]
    sample: Cells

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

    reason: str  # follows "column = value; ". If empty, the cell is set beside its column
    expected: Any = None
    witnesses: tuple[int, ...] = ()  # the other attributes that it relies on
    # These three are the check's, and `Blame` fills them in.
    check: str = ""
    fault: str = ""
    level: Level = "doubt"


class CellCheck(Protocol):
    """One way in which a cell can be wrong."""

    name: ClassVar[str]
    fault: ClassVar[str]  # completes "3 cells are ..."
    level: ClassVar[Level]
    # Nats that its evidence may exceed what the number of its alarms in training would allow.
    trust: ClassVar[float]

    @property
    def attributes(self) -> np.ndarray:
        """Those that it judges, rising."""

    @property
    def witnesses(self) -> Sequence[tuple[int, tuple[int, ...]]]:
        """Each attribute that it judges against others, with those others."""

    @classmethod
    def fit(cls, training: Training) -> Self: ...

    def evidence(self, cells: Cells) -> np.ndarray:
        """Its attributes by rows: how much likelier each cell is as an error, in nats.

        0 is no opinion, and less than that speaks for the cell.
        """

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        """For some cells of `attributes[slot]`."""


def fused(strongest: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Pieces of evidence overlap, so all but the strongest count half. It overwrites `total`."""
    total += strongest
    total /= 2
    return total
