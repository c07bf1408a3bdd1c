"""A group of odd cells is true if another column marks it out, as "salary" does large amounts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from ...rules.significance import ALARM, SURE
from ...saving import record
from .cells import Cells
from .checks.base import CellCheck, Training
from .levels import UNJUDGED
from .relations import nearby

_LEAST_SHARE = 0.3  # of a group's rows must be odd, which is well beyond what errors fill
_ALPHA = 0.01  # the probability that errors at random fill any of the groups so well
_MOST_PREDICTORS = 3
_N_RUNS = 32


class Alarms(NamedTuple):
    """The cells with evidence worth a second look."""

    slots: np.ndarray
    rows: np.ndarray
    nats: np.ndarray

    @classmethod
    def of(cls, evidence: np.ndarray) -> "Alarms":
        slots, rows = np.divmod(np.flatnonzero(evidence > ALARM), evidence.shape[1])
        return cls(slots, rows, evidence[slots, rows])

    @classmethod
    def joined(cls, parts: Sequence["Alarms"], blocks: list[slice]) -> "Alarms":
        moved = (
            p._replace(rows=p.rows + block.start) for p, block in zip(parts, blocks, strict=True)
        )
        return cls(*map(np.concatenate, zip(*moved, strict=True)))


@record("excuse")
@dataclass(frozen=True)
class Exemption:
    """In some groups of rows, one check's evidence is counted from what is usual there."""

    slot: int
    predictor: int
    baselines: np.ndarray  # nats, by the predictor's level

    def apply(self, evidence: np.ndarray, cells: Cells) -> None:
        own = evidence[self.slot]
        own -= np.minimum(own.clip(0), self.baselines[cells.levels[self.predictor]])


@record("spared cells")
@dataclass(frozen=True)
class Spared:
    """One check has no say on one attribute, unless the cell holds one of some numbers."""

    slot: int
    attribute: int
    unless: tuple[float, ...] = ()

    def apply(self, evidence: np.ndarray, cells: Cells) -> None:
        evidence[self.slot] *= self.unless != () and np.isin(
            cells.numbers[self.attribute], self.unless
        )


def find_exemptions(
    training: Training, checks: list[CellCheck], by_check: list[Alarms]
) -> list[list[Exemption]]:
    """By check, from its alarms in the sample."""
    sample = training.sample
    is_suspect = np.zeros((sample.n_attributes, sample.n_rows), dtype=bool)
    for check, (slots, rows, nats) in zip(checks, by_check, strict=True):
        is_suspect[check.attributes[slots[nats > SURE]], rows[nats > SURE]] = True
    # A suspect number exempts no other, since errors come together, as -999 does.
    is_suspect[sample.n_numbers :] = False
    groups, found = _Groups(training, ~is_suspect), []
    for check, (slots, rows, nats) in zip(checks, by_check, strict=True):
        exemptions = []
        for slot in np.flatnonzero(np.bincount(slots) * check.has_exemptions > 1).tolist():
            own = slots == slot
            exemptions += groups.exemptions(slot, check.attributes[slot], rows[own], nats[own])
        found.append(exemptions)
    return found


class _Groups:
    """The sample's rows by each level of each attribute."""

    def __init__(self, training: Training, is_able: np.ndarray) -> None:
        """`is_able` marks the cells that may exempt another."""
        self.sample, self.is_able = training.sample, is_able
        # A date or a serial number exempts nothing, since errors often come in one batch.
        is_serial = np.array([each.is_serial for each in training.outlines], dtype=bool)
        self.is_serial = np.pad(is_serial | training.schema.is_date, (0, len(self.sample.codes)))
        self.starts = np.append(0, self.sample.encoding.n_levels.cumsum())

    @cached_property
    def _groups(self) -> tuple[np.ndarray, np.ndarray]:
        """The group of each level of each attribute, and each group's size.

        A number with many values makes a group of each run of them.
        """
        sample, groups, sizes = self.sample, np.arange(self.starts[-1]), []
        for attribute, n_levels in enumerate(sample.encoding.n_levels.tolist()):
            sizes.append(np.bincount(sample.levels[attribute], minlength=n_levels))
            if attribute < sample.n_numbers and np.count_nonzero(sizes[-1]) > 2 * _N_RUNS:
                counts, first = sizes[-1][UNJUDGED + 1 :], self.starts[attribute] + UNJUDGED + 1
                middles = (counts.cumsum() - counts / 2) / counts.sum()
                groups[first : first + len(counts)] = first + _N_RUNS * middles
        return groups, np.bincount(groups, np.concatenate(sizes)).astype(int)

    def exemptions(
        self, slot: int, attribute: int, rows: np.ndarray, nats: np.ndarray
    ) -> list[Exemption]:
        """For the alarms of one check in one attribute."""
        sample, exemptions, (group_of, sizes) = self.sample, list[Exemption](), self._groups
        predictors = np.flatnonzero(nearby(sample.table, attribute) & ~self.is_serial)
        is_able = self.is_able[predictors[:, None], rows]
        keys = group_of[self.starts[predictors, None] + sample.levels[predictors[:, None], rows]]
        n_tried = np.minimum(sample.encoding.n_levels[predictors], sample.n_rows / 2).sum()
        while len(exemptions) < _MOST_PREDICTORS:
            counts = np.bincount(keys[is_able])
            groups = np.flatnonzero(counts > 1)
            if not len(groups := groups[counts[groups] >= _LEAST_SHARE * sizes[groups]]):
                break
            p_values = bdtrc(counts[groups] - 1, sizes[groups], len(rows) / sample.n_rows)
            if not len(groups := groups[p_values * n_tried < _ALPHA]):
                break
            owners = self.starts.searchsorted(groups, "right") - 1
            best = int(np.bincount(owners, counts[groups] ** 2 / sizes[groups]).argmax())
            baselines, levels = np.zeros(sample.encoding.n_levels[best]), sample.levels[best, rows]
            by_level = group_of[self.starts[best] : self.starts[best + 1]]
            for group in groups[owners == best].tolist():
                own = np.sort(nats[by_level[levels] == group])
                baselines[by_level == group] = own[-2]
            exemptions.append(Exemption(slot, best, baselines))
            is_able &= baselines[levels] == 0
        return exemptions
