"""Notice a column in which a batch holds values that training never came near."""

from dataclasses import dataclass

import numpy as np

from ..rules.periods import is_calendar_name, moves_on
from ..table import Table
from ..table.sampling import sample_rows
from ..table.summary import Summary
from ..table.table import ALL
from ..utils.checks import warn
from .reasons import Profile

FEWEST_ROWS = 50  # of a batch; a few odd rows are outliers, and no drift

_CLOSE_LOOK = 1000  # rows
_SPREAD = np.arange(32) * 0.618_034 % 1  # places in a batch, which no period lines up with
_FEWEST_FOREIGN = 6  # of those; if half of all rows are foreign, fewer show once in 17,000 times
_NEAR = 0.05  # of a column's typical range
_MOST_EXAMPLES = 3


def may_have_drifted(summary: Summary, table: Table) -> bool:
    """False for most batches, and much cheaper than making a `Familiar`."""
    rows, ranges = _glance(table), summary.ranges
    numbers = table.numbers(rows)
    low, high, dates = ranges.inner.low.copy(), ranges.inner.high.copy(), summary.dates
    is_sure = (numbers == ranges.extremes.values.T[:, None]).any(axis=0)
    low[dates.attributes], high[dates.attributes] = dates.limits.T
    is_sure |= (low <= numbers) & (numbers <= high)
    is_sure |= np.isnan(numbers) & (ranges.n_missing > 0)
    n_unsure = (~is_sure).sum(axis=0).tolist()
    for counts, codes in zip(summary.category_counts, table.stored_codes, strict=True):
        n_unsure.append(np.count_nonzero(_is_unknown(codes[rows], counts)))
    return max(n_unsure) >= _FEWEST_FOREIGN


def _glance(table: Table) -> np.ndarray:
    return (_SPREAD * table.n_rows).astype(np.intp)


def _is_unknown(codes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return (codes >= len(counts)) | (counts.take(codes, mode="clip") == 0)


@dataclass(frozen=True)
class Familiar:
    """What training came near. Any other cell is foreign."""

    profile: Profile
    starts: np.ndarray  # numeric attributes by stretches of familiar values; NaN fills the rest
    stops: np.ndarray
    # By attribute, the foreign share that means drift: a half, and more where even the training
    # source keeps giving new values, as a long tail of categories does.
    limits: np.ndarray

    @classmethod
    def of(cls, profile: Profile) -> "Familiar":
        summary = profile.summary
        starts, stops, n_lone = _stretches(summary, profile.typical)
        n_single = [np.count_nonzero(counts == 1) for counts in summary.category_counts]
        novelty = (np.append(n_lone, n_single) + 1) / (summary.n_rows + 1)  # Good and Turing's
        return cls(profile, starts, stops, 0.5 + 2 * novelty)

    def warn_of_drift(self, table: Table) -> None:
        """One warning, for all the columns in which most rows are foreign."""
        rows = sample_rows(table.n_rows, _CLOSE_LOOK, seed=0)
        examples = {}
        for attribute in self._suspects(table, _glance(table)):
            position, place = table.schema.attribute_columns[attribute], attribute - table.n_numbers
            if place < 0:
                is_foreign = self._foreign_numbers(table, rows, slice(attribute, attribute + 1))
            else:
                is_foreign = self._foreign_codes(table, rows, place)
            if is_foreign.mean() > self.limits[attribute] and not self._tells_time(
                table, rows, attribute
            ):
                first = rows[[is_foreign.argmax()]]
                examples[position] = self.profile.describe(table, first, position)[0]
        if examples:
            positions = sorted(examples)
            names = [table.schema.names[position] for position in positions]
            shown = ", ".join(f'"{examples[position]}"' for position in positions[:_MOST_EXAMPLES])
            warn(
                f"Most of these rows hold values in {names} that training never came near, such as "
                f"{shown}. That alone can make them score high. Check the source and its units, or "
                "if the change is expected, fit with such a column in ignore_features."
            )

    def _tells_time(self, table: Table, rows: np.ndarray, attribute: int) -> bool:
        summary, place = self.profile.summary, attribute - table.n_numbers
        name = table.schema.names[table.schema.attribute_columns[attribute]]
        if place >= 0:  # one value throughout, as in training
            is_single = np.count_nonzero(summary.category_counts[place]) == 1 and not np.ptp(
                table.stored_codes[place][rows]
            )
            return is_single or is_calendar_name(name)
        old, new = summary.ranges.extremes.values[attribute], table.attribute(attribute)[rows]
        old, new = (np.unique(each[np.isfinite(each)]) for each in (old, new))
        return moves_on(name, old, new)

    def _suspects(self, table: Table, rows: np.ndarray) -> np.ndarray:
        """The attributes with several foreign cells in those rows. Usually there is none."""
        categories = range(len(table.stored_codes))
        found = np.append(
            self._foreign_numbers(table, rows, ALL).sum(axis=0),
            [self._foreign_codes(table, rows, place).sum() for place in categories],
        )
        return np.flatnonzero((found >= _FEWEST_FOREIGN) & (self.limits < 1))

    def _foreign_numbers(self, table: Table, rows: np.ndarray, attributes: slice) -> np.ndarray:
        numbers = table.numbers(rows, attributes)
        values = numbers[:, :, None]
        is_near = ((self.starts[attributes] <= values) & (values <= self.stops[attributes])).any(2)
        had_gaps = self.profile.summary.ranges.n_missing[attributes] > 0
        return ~(is_near | (np.isnan(numbers) & had_gaps))

    def _foreign_codes(self, table: Table, rows: np.ndarray, place: int) -> np.ndarray:
        counts = self.profile.summary.category_counts[place]
        return _is_unknown(table.stored_codes[place][rows], counts)


def _stretches(summary: Summary, typical: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their starts and stops, and how many training values lie in none but their own.

    There is one around each extreme value, so that a sentinel does not vouch for all that lies
    between it and the rest. The last one covers the values that are not extremes.
    """
    ranges, extremes = summary.ranges, summary.ranges.extremes
    inner = np.where(
        ranges.inner.low <= ranges.inner.high, [ranges.inner.low, ranges.inner.high], np.nan
    )
    lows, highs = (np.column_stack([extremes.values, end]) for end in inner)
    # A value is not near one of twice its size, however wide the column: its unit may have shrunk.
    reach = _NEAR * (typical[1] - typical[0])[:, None]
    starts = lows - np.fmin(reach, np.abs(lows) / 2)
    stops = highs + np.fmin(reach, np.abs(highs) / 2)

    values = extremes.values[:, :, None]
    n_covering = ((starts[:, None] <= values) & (values <= stops[:, None])).sum(axis=2)
    n_lone = np.count_nonzero((n_covering == 1) & (extremes.counts == 1), axis=1)

    is_date, dates = summary.schema.is_date, summary.dates  # every plausible date is familiar
    starts[is_date, -1], stops[is_date, -1], n_lone[is_date] = -np.inf, np.inf, 0
    starts[dates.attributes, -1], stops[dates.attributes, -1] = dates.limits.T
    return starts, stops, n_lone
