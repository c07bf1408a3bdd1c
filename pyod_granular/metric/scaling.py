"""Put numeric attributes on a common scale."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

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
            scaled = (numbers - self.origin[attributes]) / self.unit[attributes]
        if self.dates:
            self.dates.flag(scaled, attributes.start or 0)
        limit = np.where(self.constant[attributes], np.inf, _FARTHEST)
        return np.clip(scaled, -limit, limit, out=scaled)

    def points(self, table: Table, rows: Rows = ALL) -> np.ndarray:
        """Rows by attributes: scaled numbers, then category codes."""
        return np.hstack([self.apply(table.numbers(rows)), table.codes(rows)])

    def matched(self, n_attributes: int) -> np.ndarray:
        """Which of those attributes are compared by equality."""
        return np.append(self.constant, np.ones(n_attributes - len(self.constant), dtype=bool))


class _Groups(NamedTuple):
    """Attributes by groups of values. A group's mean is `origin + excess`, which keeps digits."""

    size: np.ndarray
    origin: np.ndarray
    excess: np.ndarray
    std: np.ndarray

    @classmethod
    def of(cls, extremes: Extremes) -> "_Groups":
        zeros = np.zeros_like(extremes.values)
        return cls(extremes.counts, np.nan_to_num(extremes.values), zeros, zeros)

    def pooled_with(self, other: "_Groups") -> "_Groups":
        """All the groups of both as one."""
        count, origins, excess, std = map(np.hstack, zip(self, other, strict=True))
        total = count.sum(axis=1, keepdims=True)
        shares = count / np.maximum(total, 1)
        origin = np.take_along_axis(origins, count.argmax(axis=1, keepdims=True), axis=1)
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
        origin = np.nan_to_num(ranges.inner.low, posinf=0)
        unit = np.where(ranges.inner.span > 0, ranges.inner.span, 1)  # so squares cannot overflow
        count = table.n_rows - ranges.n_missing - ranges.extremes.counts.sum(axis=1)

        def mean_power(centre: np.ndarray, power: int) -> np.ndarray:
            def add_up(tile: tuple[slice, slice]) -> np.ndarray:
                values, span = table.numbers(*tile), tile[1]
                inside = (values > low[span]) & (values < high[span])
                with np.errstate(over="ignore"):
                    scaled = (values - origin[span]) / unit[span] - centre[span]
                return (np.where(inside, scaled, 0) ** power).sum(axis=0)

            total = np.zeros(table.n_numbers)
            for (_, attributes), part in zip(tiles, workers.map(add_up, tiles), strict=True):
                total[attributes] += part
            return total / np.maximum(count, 1)

        mean = mean_power(np.zeros(table.n_numbers), 1)
        fields = count, origin, mean * unit, np.sqrt(mean_power(mean, 2)) * unit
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
