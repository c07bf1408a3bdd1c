"""A finding's violations by level and by blamed column, and what to put in their cells."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..rules.fields import Fields
from ..rules.rule import FORM, Case
from .findings import Observed
from .policy import Finding, culprits, ranks_of


@dataclass(frozen=True)
class Part:
    """The violations of one rule that have one rank and blame one column."""

    finding: Finding
    rank: int
    place: int  # of the suspect
    at: np.ndarray  # among the violations
    is_sure: np.ndarray  # of the column

    @property
    def rows(self) -> np.ndarray:
        return self.finding.violations.rows[self.at]

    @property
    def column(self) -> Hashable:
        return self.finding.violations.suspects[self.place].column

    @property
    def repairs(self) -> list[Any]:
        repairs = self.finding.violations.suspects[self.place].repairs
        return [None if repairs is None else repairs[at] for at in self.at.tolist()]

    def only(self, is_kept: np.ndarray) -> "Part":
        return replace(self, at=self.at[is_kept], is_sure=self.is_sure[is_kept])

    def reasons(self, fields: Fields, most: int) -> Iterator[str]:
        finding, name = self.finding, self.column
        for at, row, is_sure in zip(
            self.at[:most].tolist(), self.rows.tolist(), self.is_sure, strict=False
        ):
            reason = finding.violations.describe(Case(at, row, name, finding.basis))
            if name is not None and not isinstance(finding.rule, Observed):
                reason = f"{fields[name].state(row)}; {reason}"
            yield reason if is_sure else f"{reason}; nothing shows which of these cells is wrong"


def parts_of(findings: list[Finding], fields: Fields) -> Iterator[Part]:
    for finding in (each for each in findings if len(each.violations.rows)):
        ranks, places = ranks_of(finding, fields), culprits(finding, findings)
        for rank, place in np.unique([ranks, places.clip(0)], axis=1).T.tolist():
            at = np.flatnonzero((ranks == rank) & (places.clip(0) == place))
            if rank >= 0:
                yield Part(finding, rank, place, at, places[at] >= 0)


class Mender:
    """Offers a text only if it leaves nothing wrong with its cell."""

    def __init__(self, parts: list[Part], fields: Fields) -> None:
        self.fields = fields
        self.offers: dict[tuple[Hashable, int], list[Any]] = defaultdict(list)  # by column and row
        self.malformed: set[tuple[Hashable, str]] = set()
        for part in parts:
            if part.rank and part.column is not None and fields[part.column].kind == "text":
                field = fields[part.column]
                for row, repair in zip(part.rows.tolist(), part.repairs, strict=True):
                    self.offers[part.column, row].append(repair)
                    if part.finding.rule.strength is FORM and field.codes[row] >= 0:
                        self.malformed.add((part.column, field.texts[field.codes[row]]))

    def expected(self, part: Part) -> list[Any]:
        if part.column is None:
            return part.repairs
        field = self.fields[part.column]
        values = field.cells.iloc[part.rows].tolist()
        if field.kind != "text":
            return [
                None if pd.isna(value) is False and repair == value else repair
                for value, repair in zip(values, part.repairs, strict=True)
            ]
        known, cells = set(field.texts), zip(part.rows.tolist(), values, part.repairs, strict=True)
        return [self._whole(part.column, *cell, known) for cell in cells]

    def _whole(self, name: Hashable, row: int, value: Any, repair: Any, known: set[str]) -> Any:
        offers = [
            each
            for each in (repair, *self.offers.get((name, row), ()))
            if each not in (None, str(value)) and (name, each) not in self.malformed
        ]
        existing = [each for each in offers if each in known]
        return existing[0] if existing else offers[0] if len(set(offers)) == 1 else None
