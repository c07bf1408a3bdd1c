"""HKFD keeps a sample of rows anyway, so what is usual in each column can wait until it is asked.

Finding that is a good part of a small fit, and of each step of a stream.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...saving import record
from ...table import Table
from ...table.summary import Summary
from ..reasons import Profile


@record("deferred profile")
@dataclass(frozen=True)
class DeferredProfile:
    """It stands in for the `Profile` of these rows."""

    summary: Summary
    rows: Table

    @cached_property
    def _profile(self) -> Profile:
        return Profile.of(self.summary, self.rows, self.rows)

    @property
    def typical(self) -> np.ndarray:
        return self._profile.typical

    def describe(self, table: Table, rows: np.ndarray, position: int) -> list[str]:
        return self._profile.describe(table, rows, position)
