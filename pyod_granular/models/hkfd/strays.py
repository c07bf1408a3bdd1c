"""Cells that add 1 to a row's score, since no density on the column's scale can weigh them."""

from dataclasses import dataclass

import numpy as np

from ...saving import record
from ...table import MISSING_CODE, Table
from ...table.summary import Summary
from ...table.wild import stray_limits


@record("strays")
@dataclass(frozen=True)
class Strays:
    """A number far beyond the rest, an implausible date, or a change in a constant column."""

    limits: np.ndarray  # by numeric attribute: the least and greatest value that is not stray
    gaps: np.ndarray  # by numeric attribute: whether a missing cell is
    by_code: list[np.ndarray]  # the last entry serves every unknown category
    shares: np.ndarray  # by attribute: the share of training rows that are

    @classmethod
    def of(cls, summary: Summary) -> "Strays":
        rest = summary.without_strays
        shares = np.concatenate([summary.stray_shares, np.zeros(len(summary.category_counts))])
        by_code = [
            (np.append(counts, 0) == 0) & (np.count_nonzero(counts[1:]) <= 1)
            for counts in summary.category_counts
        ]
        return cls(summary.stray_limits, (rest.span == 0) & (rest.n_missing == 0), by_code, shares)


def masked_strays(summary: Summary, table: Table) -> np.ndarray:
    """The row of each training cell that would be a stray, had it not been trained on.

    An example is the one cell that differs in a column which is otherwise constant.
    """
    rest, extremes = summary.without_strays, summary.ordinary_extremes
    values, cells = np.where(extremes.counts > 0, extremes.values, np.nan), []
    for sign, end, other_end in ((1, rest.high, rest.low), (-1, rest.low, rest.high)):
        inward = np.where(values != end[:, None], sign * values, np.nan)
        second = np.fmax.reduce(inward, axis=1, initial=-np.inf)
        first = sign * other_end
        _, limit = stray_limits(first, second, np.maximum(second - first, 0))
        is_single = ((values == end[:, None]) & (extremes.counts == 1)).any(axis=1)
        cells += [(a, end[a]) for a in np.flatnonzero(is_single & (sign * end > limit))]
    rows = [
        np.flatnonzero(table.attribute(attribute) == value)
        for attribute, value in sorted(set(cells))
        if attribute not in summary.dates.attributes
    ]
    for attribute in np.flatnonzero((rest.span == 0) & (rest.n_missing == 1)):
        rows.append(np.flatnonzero(np.isnan(table.attribute(attribute))))
    for codes, counts in zip(table.stored_codes, summary.category_counts, strict=True):
        if (n_categories := np.count_nonzero(counts[1:])) <= 2:
            for code in np.flatnonzero(counts == 1):
                if n_categories - (code != MISSING_CODE) <= 1:
                    rows.append(np.flatnonzero(codes == code))
    return np.concatenate([np.empty(0, np.intp), *rows])
