"""Put numeric attributes on a common scale."""

from dataclasses import dataclass

import numpy as np

from ..saving import record
from ..table import Table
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

    @classmethod
    def of(cls, ranges: Ranges, origin: np.ndarray | float, unit: np.ndarray | float) -> "Scaling":
        constant = ranges.span == 0
        origin, unit = np.where(constant, 0.0, origin), np.where(constant, 1.0, unit)
        return cls(origin, unit, constant, ranges.low)

    @classmethod
    def minmax(cls, ranges: Ranges) -> "Scaling":
        return cls.of(ranges, ranges.low, ranges.span)

    @classmethod
    def named(
        cls, name: str | None, table: Table, workers: Workers, spread: "Spread | None" = None
    ) -> "Scaling":
        if name == "standard":
            spread = spread or Spread.of(table, workers)
            return cls.of(table.ranges, spread.mean, spread.std)
        return cls.minmax(table.ranges) if name == "minmax" else cls.of(table.ranges, 0.0, 1.0)

    def apply(self, numbers: np.ndarray, attributes: slice = ALL) -> np.ndarray:
        with np.errstate(over="ignore"):
            scaled = (numbers - self.origin[attributes]) / self.unit[attributes]
        limit = np.where(self.constant[attributes], np.inf, _FARTHEST)
        return np.clip(scaled, -limit, limit, out=scaled)

    def points(self, table: Table, rows: Rows = ALL) -> np.ndarray:
        """Rows by attributes: scaled numbers, then category codes."""
        return np.hstack([self.apply(table.numbers(rows)), table.codes(rows)])

    def matched(self, n_attributes: int) -> np.ndarray:
        """Which of those attributes are compared by equality."""
        return np.append(self.constant, np.ones(n_attributes - len(self.constant), dtype=bool))


@dataclass(frozen=True)
class Spread:
    """A summary with the mean and population standard deviation of each numeric attribute."""

    columns: Summary
    mean: np.ndarray
    std: np.ndarray

    @classmethod
    def of(cls, table: Table, workers: Workers) -> "Spread":
        scaling, tiles = Scaling.minmax(table.ranges), table.tiles()  # so squares cannot overflow
        n_present = np.maximum(table.n_rows - table.ranges.n_missing, 1)

        def mean_power(centre: np.ndarray, power: int) -> np.ndarray:
            def add_up(tile: tuple[slice, slice]) -> np.ndarray:
                values = scaling.apply(table.numbers(*tile), tile[1]) - centre[tile[1]]
                values[:, scaling.constant[tile[1]]] = 0
                return np.nansum(values**power, axis=0)

            total = np.zeros(table.n_numbers)
            for (_, attributes), part in zip(tiles, workers.map(add_up, tiles), strict=True):
                total[attributes] += part
            return total / n_present

        mean = mean_power(np.zeros(table.n_numbers), 1)
        std, low = np.sqrt(mean_power(mean, 2)), np.nan_to_num(table.ranges.low, posinf=0)
        return cls(Summary.of(table), low + mean * scaling.unit, std * scaling.unit)

    def merge(self, other: "Spread") -> "Spread":
        columns = self.columns.merge(other.columns)
        counts, means, stds = np.zeros((3, 2, len(columns.ranges.low)))
        for side, part in enumerate((self, other)):
            sources, targets = shared_numbers(part.columns.schema, columns.schema)
            counts[side, targets] = part.columns.n_rows - part.columns.ranges.n_missing[sources]
            means[side, targets], stds[side, targets] = part.mean[sources], part.std[sources]
        shares = counts / np.maximum(counts.sum(axis=0), 1)
        between = np.sqrt(shares.prod(axis=0)) * (means[0] - means[1])
        std = np.hypot(np.hypot(*(np.sqrt(shares) * stds)), between)
        return Spread(columns, (shares * means).sum(axis=0), std)
