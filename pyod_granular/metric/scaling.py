"""Put numeric attributes on a common scale."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from ..saving import record
from ..table import Table
from ..table.dates import PlausibleDates
from ..table.extremes import Extremes
from ..table.ranges import Ranges
from ..table.summary import Summary, shared_numbers
from ..table.table import ALL, Rows
from ..utils.parallel import Workers

SCALINGS = ("minmax", "standard", None)
_FARTHEST = 1e150  # keeps squared differences finite


@record("scaling")
@dataclass(frozen=True)
class Scaling:
    """(x - origin) / unit. A constant attribute is left as it is, since only equality counts."""

    origin: np.ndarray
    unit: np.ndarray
    constant: np.ndarray
    low: np.ndarray
    dates: PlausibleDates | None = field(default=None, kw_only=True)  # 0 if plausible, else 1

    @classmethod
    def of(cls, ranges: Ranges, origin: np.ndarray | float, unit: np.ndarray | float) -> "Scaling":
        origins, units = (np.full(len(ranges.low), value) for value in (origin, unit))
        return Scaling(origins, units, ranges.span == 0, ranges.low).matching([])

    @classmethod
    def minmax(cls, ranges: Ranges) -> "Scaling":
        return cls.of(ranges, ranges.low, ranges.span)

    @classmethod
    def named(
        cls, name: str | None, table: Table, workers: Workers, spread: "Spread | None" = None
    ) -> "Scaling":
        """Strays set no scale."""
        if name == "standard":
            spread = spread or Spread.of(table, workers)
            return cls.of(table.ranges, spread.mean, spread.std)
        if name == "minmax":
            return cls.minmax(table.ranges.without_strays(table.n_rows))
        return cls.of(table.ranges, 0.0, 1.0)

    def matching(self, attributes: np.ndarray | list[int]) -> "Scaling":
        """With these attributes left as they are too."""
        constant = self.constant.copy()
        constant[attributes] = True
        origin, unit = np.where(constant, 0.0, self.origin), np.where(constant, 1.0, self.unit)
        return replace(self, origin=origin, unit=unit, constant=constant)

    def timeless(self, dates: PlausibleDates) -> "Scaling":
        """For detectors: all plausible dates are equal."""
        return replace(self.matching(dates.attributes), dates=dates)

    def apply(self, numbers: np.ndarray, attributes: slice = ALL) -> np.ndarray:
        with np.errstate(over="ignore"):
            scaled = np.subtract(numbers, self.origin[attributes], order=_quicker_order(numbers))
            scaled /= self.unit[attributes]
        if self.dates:
            self.dates.flag(scaled, attributes.start or 0)
        limit = np.where(self.constant[attributes], np.inf, _FARTHEST)
        return np.minimum(np.maximum(scaled, -limit, out=scaled), limit, out=scaled)

    def points(self, table: Table, rows: Rows = ALL) -> np.ndarray:
        """Rows by attributes: scaled numbers, then category codes."""
        numbers = self.apply(table.numbers(rows))
        return np.hstack([numbers, table.codes(rows)]) if table.stored_codes else numbers

    def matched(self, n_attributes: int) -> np.ndarray:
        """Which of those attributes are compared by equality."""
        return np.append(self.constant, np.ones(n_attributes - len(self.constant), dtype=bool))


def _quicker_order(numbers: np.ndarray) -> Literal["F", "K"]:
    """NumPy is slow along short rows, so a narrow block is worked on by its columns."""
    return "F" if numbers.shape[-1] < min(len(numbers), 32) else "K"


class _Groups(NamedTuple):
    """Attributes by groups of values. A group's mean is `origin + excess`, which keeps digits."""

    size: np.ndarray
    origin: np.ndarray
    excess: np.ndarray
    std: np.ndarray

    @classmethod
    def of(cls, extremes: Extremes) -> "_Groups":
        zeros = np.zeros_like(extremes.values)
        return cls(
            extremes.counts, np.where(np.isnan(extremes.values), 0, extremes.values), zeros, zeros
        )

    def pooled_with(self, other: "_Groups") -> "_Groups":
        """All the groups of both as one."""
        count, origins, excess, std = (
            np.concatenate(pair, 1) for pair in zip(self, other, strict=True)
        )
        total = count.sum(axis=1, keepdims=True)
        shares = count / np.maximum(total, 1)
        origin = origins[np.arange(len(count)), count.argmax(axis=1), None]
        means = origins - origin + excess
        mean = (shares * means).sum(axis=1, keepdims=True)
        parts = np.sqrt(shares) * np.hypot(std, means - mean)  # no square, which could overflow
        return _Groups(total, origin, mean, np.hypot.reduce(parts, axis=1, keepdims=True))


@dataclass(frozen=True)
class Spread:
    """A summary with the mean and population standard deviation of each numeric attribute.

    Strays count in neither. Which extremes are strays is known only once all rows are merged, so
    `inner` leaves all of them out.
    """

    columns: Summary
    inner: _Groups

    @classmethod
    def of(cls, table: Table, workers: Workers) -> "Spread":
        ranges, tiles = table.ranges, table.tiles()
        low, high = ranges.extremes.between
        origin, span = np.where(ranges.inner.low < np.inf, ranges.inner.low, 0), ranges.inner.span
        unit = np.where(span > 0, span, 1)  # so squares cannot overflow
        count = table.n_rows - ranges.n_missing - ranges.extremes.counts.sum(axis=1)

        def of_tile(tile: tuple[slice, slice]) -> np.ndarray:
            """The number of inner values, their sum, and their squares about their own mean."""
            values, some = table.numbers(*tile), tile[1]
            values = np.asarray(values, order=_quicker_order(values))
            inside = (values > low[some]) & (values < high[some])
            scaled = (np.where(inside, values, origin[some]) - origin[some]) / unit[some]
            n_values, total = inside.sum(axis=0), scaled.sum(axis=0)
            scaled -= total / np.maximum(n_values, 1)
            scaled *= inside
            return np.array([n_values, total, np.square(scaled, out=scaled).sum(axis=0)])

        parts = list(zip((some for _, some in tiles), workers.map(of_tile, tiles), strict=True))
        mean, variance, n_inner = *np.zeros((2, table.n_numbers)), np.maximum(count, 1)
        for some, (_, total, _) in parts:
            mean[some] += total / n_inner[some]
        for some, (n_values, total, squares) in parts:
            between = n_values * (total / np.maximum(n_values, 1) - mean[some]) ** 2
            variance[some] += (squares + between) / n_inner[some]
        fields = count, origin, mean * unit, np.sqrt(variance) * unit
        return cls(Summary.of(table), _Groups(*(each[:, None] for each in fields)))

    @cached_property
    def _ordinary(self) -> _Groups:
        return self.inner.pooled_with(_Groups.of(self.columns.ordinary_extremes))

    @property
    def mean(self) -> np.ndarray:
        return (self._ordinary.origin + self._ordinary.excess)[:, 0]

    @property
    def std(self) -> np.ndarray:
        return self._ordinary.std[:, 0]

    def merge(self, other: "Spread") -> "Spread":
        columns = self.columns.merge(other.columns)
        sides = np.zeros((2, len(_Groups._fields), len(columns.ranges.low), 1))
        for side, part in zip(sides, (self, other), strict=True):
            sources, targets = shared_numbers(part.columns.schema, columns.schema)
            inner = _Groups(*(each[sources] for each in part.inner))
            side[:, targets] = np.array(
                inner.pooled_with(_Groups.of(part.columns.displaced_extremes(columns)))
            )
        return Spread(columns, _Groups(*sides[0]).pooled_with(_Groups(*sides[1])))
