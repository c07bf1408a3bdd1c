"""A group of odd cells is true if another column marks it out, as "salary" does large amounts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import bdtrc

from ...saving import record
from .cells import Cells
from .checks.base import CellCheck, Training
from .levels import UNJUDGED
from .relations import nearby
from .tails import ALARM, SURE

_LEAST_SHARE = 0.3  # of a group's rows must be odd, which is well beyond what errors fill
_CHANCE = 0.05  # that errors at random fill any of the groups so well
_BASELINE = 0.75  # the quantile of the odd cells' evidence that is usual for their group
_MOST_WITNESSES = 3
_N_RUNS = 32
_MANY_COLUMNS = 4


@record("excuse")
@dataclass(frozen=True)
class Excuse:
    """In some groups of rows, one check's evidence is counted from what is usual there."""

    slot: int
    witness: int
    baselines: np.ndarray  # nats, by the witness's level

    def apply(self, evidence: np.ndarray, cells: Cells) -> None:
        own = evidence[self.slot]
        own -= np.minimum(own.clip(0), self.baselines[cells.levels[self.witness]])


def find_excuses(
    training: Training, checks: list[CellCheck], by_check: list[np.ndarray], rows: np.ndarray
) -> list[list[Excuse]]:
    """By check, from its evidence against these rows of the sample. The others have no alarm."""
    sample = training.sample
    is_suspect = np.zeros((sample.n_attributes, len(rows)), dtype=bool)
    for check, evidence in zip(checks, by_check, strict=True):
        is_suspect[check.attributes] |= evidence > SURE
    groups = _Groups(training, rows, _able_witnesses(sample, rows, is_suspect))
    return [
        [
            excuse
            for slot in np.flatnonzero(
                (evidence > ALARM).sum(axis=1) * check.excusable > 1
            ).tolist()
            for excuse in groups.excuses(slot, check.attributes[slot], evidence[slot])
        ]
        for check, evidence in zip(checks, by_check, strict=True)
    ]


def _able_witnesses(sample: Cells, rows: np.ndarray, is_suspect: np.ndarray) -> np.ndarray:
    """A suspect number excuses no other, since errors come together, as -999 does.

    But varied numbers that are odd together in many columns make a kind of row of its own.
    """
    is_suspect[sample.n_numbers :] = False
    is_varied = is_suspect.copy()
    for attribute in np.flatnonzero(is_suspect.any(axis=1)):
        values = sample.numbers[attribute, rows[is_suspect[attribute]]]
        _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        is_varied[attribute, is_suspect[attribute]] = counts[places] <= len(values) / 4
    return ~is_suspect | is_varied & (is_varied.sum(axis=0) >= _MANY_COLUMNS)


class _Groups:
    """The sample's rows by each level of each attribute."""

    def __init__(self, training: Training, rows: np.ndarray, is_able: np.ndarray) -> None:
        """`is_able` is attributes by `rows`, and marks the cells that may excuse another."""
        self.sample, self.rows, self.is_able = training.sample, rows, is_able
        # A date or a serial number excuses nothing, since errors often come in one batch.
        is_serial = training.schema.is_date | np.array(
            [o.is_serial for o in training.outlines], bool
        )
        self.is_serial = np.pad(is_serial, (0, len(self.sample.codes)))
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

    def excuses(self, slot: int, attribute: int, evidence: np.ndarray) -> list[Excuse]:
        """For the alarms of one check in one attribute."""
        sample, excuses, alarmed = self.sample, list[Excuse](), evidence > ALARM
        witnesses = np.flatnonzero(nearby(sample.table, attribute) & ~self.is_serial)
        rows, nats, is_able = (
            self.rows[alarmed],
            evidence[alarmed],
            self.is_able[witnesses][:, alarmed],
        )
        group_of, sizes = self._groups
        keys = group_of[self.starts[witnesses, None] + sample.levels[:, rows][witnesses]]
        n_tried = np.minimum(sample.encoding.n_levels[witnesses], sample.n_rows / 2).sum()
        while len(excuses) < _MOST_WITNESSES:
            counts = np.bincount(keys[is_able])
            groups = np.flatnonzero(counts > 1)
            groups = groups[counts[groups] >= _LEAST_SHARE * sizes[groups]]
            chances = bdtrc(counts[groups] - 1, sizes[groups], len(rows) / sample.n_rows)
            if not len(groups := groups[chances * n_tried < _CHANCE]):
                break
            owners = self.starts.searchsorted(groups, "right") - 1
            best = int(np.bincount(owners, counts[groups] ** 2 / sizes[groups]).argmax())
            baselines, levels = np.zeros(sample.encoding.n_levels[best]), sample.levels[best, rows]
            by_level = group_of[self.starts[best] : self.starts[best + 1]]
            for group in groups[owners == best].tolist():
                own = np.sort(nats[by_level[levels] == group])
                baselines[by_level == group] = own[int(_BASELINE * (len(own) - 1))]
            excuses.append(Excuse(slot, best, baselines))
            is_able &= baselines[levels] == 0
        return excuses
