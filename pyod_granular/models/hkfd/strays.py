"""Cells that add 1 to a row's score, since no density on the column's scale can weigh them."""

from dataclasses import dataclass

import numpy as np

from ...saving import record
from ...table.extremes import STRAY_GAP
from ...table.moments import PlausibleMoments, plausible_share
from ...table.summary import Summary


@record("strays")
@dataclass(frozen=True)
class Strays:
    """A number far beyond the rest, an implausible moment, or a change in a constant column."""

    limits: np.ndarray  # by numeric attribute: the least and greatest value that is not stray
    gaps: np.ndarray  # by numeric attribute: whether a missing cell is
    by_code: list[np.ndarray]  # the last entry serves every unknown category
    shares: np.ndarray  # by attribute: the share of training rows that are

    @classmethod
    def of(cls, summary: Summary) -> "Strays":
        schema, rest = summary.schema, summary.without_strays
        reach = STRAY_GAP * rest.span
        limits = np.column_stack([rest.low - reach, rest.high + reach])
        shares = np.zeros(len(schema.attribute_columns))
        shares[: len(reach)] = summary.n_strays / summary.n_rows
        moments = PlausibleMoments.of(schema, summary.year_counts)
        limits[moments.attributes] = moments.limits
        for position, year_counts in summary.year_counts.items():
            places = schema.places[position]
            present = 1 - rest.n_missing[places] / summary.n_rows
            shares[places] = present * (1 - plausible_share(year_counts))
        by_code = [
            (np.append(counts, 0) == 0) & (np.count_nonzero(counts[1:]) <= 1)
            for counts in summary.category_counts
        ]
        return cls(limits, (rest.span == 0) & (rest.n_missing == 0), by_code, shares)
