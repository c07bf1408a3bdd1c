"""A category, or a number with two or three values, that is rare in its group."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from ....saving import record
from ....utils.text import counted
from ..cells import Cells
from ..checks.base import CellCheck, Finding
from ..phrases import level_value
from .grouping import Grouping


@record("group counts")
@dataclass(frozen=True)
class GroupCounts:
    """The rows that have each pair of a group and a level."""

    keys: np.ndarray  # group * n_levels + level, rising
    counts: np.ndarray
    n_levels: int

    @classmethod
    def of(cls, groups: np.ndarray, levels: np.ndarray, n_levels: int) -> "GroupCounts":
        keys = groups.astype(np.int64) * n_levels + levels
        return cls(*np.unique(keys, return_counts=True), n_levels)

    def rarity(
        self, groups: np.ndarray, levels: np.ndarray, own: np.ndarray, prior: np.ndarray | float
    ) -> np.ndarray:
        """The share of a group's other rows whose level is as rare, with one row of the prior.

        So a new level is no surprise where many rows have one of their own (Good and Turing).
        """
        counts, (ranked, totals, width) = self.count(groups, levels), self._by_count
        own, start = np.minimum(own, counts), groups.astype(np.int64) * width
        before, as_rare, whole = (
            totals[ranked.searchsorted(start + most, "right")]
            for most in (0, counts - own + 1, width - 1)
        )
        return (as_rare - before - own + prior) / (whole - before - own + 1)

    def count(self, groups: np.ndarray, levels: np.ndarray) -> np.ndarray:
        keys = groups.astype(np.int64) * self.n_levels + levels
        places = self.keys[:-1].searchsorted(keys)
        return np.where(self.keys[places] == keys, self.counts[places], 0)

    def members(self, group: int) -> tuple[np.ndarray, np.ndarray]:
        """A group's levels, and their counts."""
        found = slice(*self.keys.searchsorted(np.array([group, group + 1]) * self.n_levels))
        return self.keys[found] % self.n_levels, self.counts[found]

    @cached_property
    def _by_count(self) -> tuple[np.ndarray, np.ndarray, int]:
        """Keys of group and count, rising, the rows before each, and the width of a group there."""
        width = int(self.counts.max()) + 2
        ranked = np.sort(self.keys // self.n_levels * width + self.counts)
        return ranked, np.append(0, (ranked % width).cumsum()), width


@record("category in group check")
@dataclass(frozen=True)
class CategoryInGroup(CellCheck):
    """The evidence is -log of the level's rarity in its group, less an allowance."""

    grouping: Grouping
    in_groups: list[GroupCounts]  # by slot
    in_table: list[GroupCounts]  # with all rows as one group
    allowance: float = 2.0  # nats

    name: ClassVar[str] = "CategoryContext"

    @classmethod
    def of(cls, cells: Cells, attributes: np.ndarray, grouping: Grouping) -> "CategoryInGroup":
        groups, n_levels = grouping.apply(cells)[0], cells.encoding.n_levels
        in_groups, in_table = (
            [GroupCounts.of(each, cells.levels[a], int(n_levels[a])) for a in attributes]
            for each in (groups, 0 * groups)
        )
        return cls(attributes, grouping, in_groups, in_table)

    @property
    def predictors(self) -> list[tuple[int, tuple[int, ...]]]:
        context = tuple(dict.fromkeys(self.grouping.attributes))
        return [(attribute, context) for attribute in self.attributes.tolist()]

    def surprise(self, cells: Cells) -> np.ndarray:
        """Slots by rows, in nats."""
        groups, own, shares = self.grouping.apply(cells)[0], cells.counted, []
        for levels, in_groups, in_table in zip(
            cells.levels[self.attributes], self.in_groups, self.in_table, strict=True
        ):
            prior = in_table.rarity(0 * groups, levels, own, 1.0)
            shares.append(in_groups.rarity(groups, levels, own, prior))
        return -np.log(shares)

    def evidence(self, cells: Cells) -> np.ndarray:
        return (self.surprise(cells) - self.allowance).clip(0)

    def findings(self, cells: Cells, slot: int, rows: np.ndarray) -> list[Finding]:
        (attribute, context), findings = self.predictors[slot], []
        for group, level, conditions in zip(
            self.grouping.apply(cells)[0, rows].tolist(),
            cells.levels[attribute, rows],
            self.grouping.conditions(cells, rows),
            strict=True,
        ):
            levels, counts = self.in_groups[slot].members(group)
            if not (is_known := counts.sum() > 1):
                levels, counts = self.in_table[slot].members(0)
            usual = level_value(cells, attribute, levels[counts.argmax()])
            reason = (
                f"in {counts[levels == level].sum():,} of {counted(counts.sum(), 'row')} for "
                f"{self.grouping.name(conditions, is_known)}; {counts.max():,} have {usual}"
            )
            findings.append(Finding("at odds with its row", reason, "doubt", context))
        return findings
