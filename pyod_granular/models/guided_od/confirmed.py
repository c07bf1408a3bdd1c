"""The reviewed rows themselves, which a verdict settles."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...metric.duplicates import row_keys
from ...saving import record
from ...table import Table
from .verdicts import NORMAL, OUTLIER, UNREVIEWED

_MARGIN = 0.5  # of log-odds, between the confirmed rows and the others


def keys_of(table: Table) -> np.ndarray:
    return row_keys(np.ascontiguousarray(np.hstack([table.numbers(), table.codes()])))


@record("confirmed rows")
@dataclass(frozen=True)
class Confirmed:
    """Confirmed outliers score above all other training rows, and confirmed normal ones below.

    Rows are known by their cells, so a copy shares the verdict, unless copies got both verdicts.
    """

    keys: np.ndarray  # distinct
    verdicts: np.ndarray
    counts: np.ndarray  # of the reviewed rows with that key
    rise: float = 0.0
    fall: float = 0.0

    @classmethod
    def fit(cls, keys: np.ndarray, verdicts: np.ndarray, log_odds: np.ndarray) -> "Confirmed":
        """From arrays that cover all training rows."""
        reviewed = verdicts != UNREVIEWED
        distinct, groups, counts = np.unique(
            keys[reviewed], return_inverse=True, return_counts=True
        )
        shares = np.bincount(groups, verdicts[reviewed] == OUTLIER) / counts
        agreed = np.select([shares == 1, shares == 0], [OUTLIER, NORMAL], UNREVIEWED)
        settled = cls(distinct, agreed, counts).verdicts_of(keys)

        def shortfall(values: np.ndarray, verdict: int) -> float:
            own, others = values[settled == verdict], values[settled != verdict]
            return max(others.max(initial=-np.inf) + _MARGIN - own.min(initial=np.inf), 0)

        return cls(
            distinct, agreed, counts, shortfall(log_odds, OUTLIER), shortfall(-log_odds, NORMAL)
        )

    def verdicts_of(self, keys: np.ndarray, fewest: int = 1) -> np.ndarray:
        """Those that at least `fewest` reviewed rows gave."""
        places = pd.Index(self.keys).get_indexer(keys)
        is_known = (places >= 0) & (self.counts[places] >= fewest)
        return np.where(is_known, self.verdicts[places], UNREVIEWED)

    def shifts(self, keys: np.ndarray, fewest: int = 1) -> np.ndarray:
        verdicts = self.verdicts_of(keys, fewest)
        return self.rise * (verdicts == OUTLIER) - self.fall * (verdicts == NORMAL)
