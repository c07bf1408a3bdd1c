"""MixedOD's cell checks together: the evidence against each cell, and which cells to list."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...saving import record
from ...utils.parallel import Workers, spans
from ..reasons import Profile
from .blame import Blame
from .cells import Cells
from .checks import CELL_CHECKS
from .checks.base import Training
from .excuses import find_excuses
from .findings import Suspect, describe
from .panel import Panel
from .tails import ALARM, SURE

_LOUD_SHARE = 0.005
_FEWEST_LOUD = 5  # rows, so that a few errors in a short table cannot set the limit
_LEAST_QUIET, _MOST_QUIET = 5.0, 8.0  # nats
_USUAL_WIDTH = 25  # attributes
_MARGIN = 0.5  # nats above even odds
_FEWEST_ROWS = 1000
_FEW_CLEAN = 2  # rows; evidence that more clean rows have is usual
_COMMON, _FEWEST_COMMON = 0.02, 25  # the same for a table that may hold errors: a share, and rows
_KEPT = 1.5  # nats of it still count there
_CELLS_AT_ONCE = 2**19


@record("panel judge")
@dataclass(frozen=True)
class Judge:
    panel: Panel
    quiet: (
        np.ndarray
    )  # nats, per attribute; a cell with less evidence adds nothing to its row's score
    suspect: np.ndarray  # nats, per attribute; a cell with more is probably wrong
    blame: Blame = field(default_factory=Blame)
    strong_share: float = 0.6  # of the strongest check's evidence; with it a check gives the reason

    @classmethod
    def fit(cls, training: Training, workers: Workers) -> "Judge":
        fits = workers.map(lambda kind: kind.fit(training), CELL_CHECKS)
        checks, sample = [check for check in fits if len(check.attributes)], training.sample
        # Only the rows with an alarm matter from here on, and they are few.
        rows, by_check = _alarmed_rows(panel := Panel.of(checks), sample)
        panel = replace(panel, excuses=find_excuses(training, checks, by_check, rows))
        alarmed = sample.take(rows)
        evidence, n_rows = panel.joint(panel.weighed(by_check, alarmed), alarmed), sample.n_rows
        return cls(panel, _quiet(evidence, n_rows, training.is_clean), _suspect(evidence, n_rows))

    def alarms(self, cells: Cells) -> np.ndarray:
        """Attributes by rows: the evidence beyond what is usual, in nats. Mostly below 0."""
        return self.panel.evidence(cells) - self.quiet[:, None]

    def suspects(self, profile: Profile, cells: Cells) -> list[Suspect]:
        """The cells that are probably wrong, with their rows in the whole table."""
        least = np.broadcast_to(self.suspect[:, None], (cells.n_attributes, cells.n_rows))
        return self._suspects(profile, cells, least)

    def to_mention(self, profile: Profile, cells: Cells, leads: np.ndarray) -> list[Suspect]:
        """Less evidence will do against the cells that `leads` marks as adding most to a score."""
        return self._suspects(
            profile, cells, np.where(leads, self.quiet.min() / 2, self.suspect[:, None])
        )

    def predictors(self) -> dict[int, list[int]]:
        """For each attribute that is judged against others, those others."""
        return self.panel.predictors()

    def _suspects(self, profile: Profile, cells: Cells, least: np.ndarray) -> list[Suspect]:
        """By row, and then worst first."""
        by_check = self.panel.by_check(cells)
        rows = np.flatnonzero((self.panel.joint(by_check, cells) > least).any(axis=0))
        if not len(rows):
            return []
        by_check = [evidence[:, rows] for evidence in by_check]
        verdicts = self.blame.verdicts(self.panel, cells.take(rows), by_check, least[:, rows])
        found = describe(self.panel, profile, verdicts, self.strong_share)
        return [each._replace(row=cells.rows.start + int(rows[each.row])) for each in found]


def _alarmed_rows(panel: Panel, sample: Cells) -> tuple[np.ndarray, list[np.ndarray]]:
    """Those rows, and each check's evidence against them."""
    blocks = spans(sample.n_rows, max(_CELLS_AT_ONCE // sample.n_attributes, 1))
    rows, parts = [], []
    for block in blocks:
        cells = sample if len(blocks) == 1 else sample.take(np.arange(block.start, block.stop))
        by_check = [check.evidence(cells) for check in panel.checks]
        found = np.flatnonzero((panel.joint(by_check, cells) > ALARM).any(axis=0))
        rows.append(block.start + found)
        parts.append([evidence[:, found] for evidence in by_check])
    return np.concatenate(rows), [np.hstack(each) for each in zip(*parts, strict=True)]


def _quiet(evidence: np.ndarray, n_rows: int, is_clean: bool) -> np.ndarray:
    """It keeps nearly all rows quiet, however many columns have a say.

    What many rows have does not make one of them very unusual, even if it is wrong.
    """
    worst = _at_rank(evidence.max(axis=0)[None], int(max(_LOUD_SHARE * n_rows, _FEWEST_LOUD)))
    if is_clean:
        common = _at_rank(evidence, _FEW_CLEAN)
    else:
        common = _at_rank(evidence, int(max(_COMMON * n_rows, _FEWEST_COMMON))) - _KEPT
    return np.maximum(worst.clip(_LEAST_QUIET, _MOST_QUIET), common)


def _at_rank(evidence: np.ndarray, rank: int) -> np.ndarray:
    """Each line's value that so many others exceed, or 0."""
    if rank >= evidence.shape[1]:
        return np.zeros(len(evidence))
    return -np.partition(-evidence, rank, axis=1)[:, rank]


def _suspect(evidence: np.ndarray, n_rows: int) -> np.ndarray:
    """Even odds, for the share of errors that is estimated from the column and from the table.

    It is higher in a wide table, where each row has more chances of a false alarm.
    """
    n_errors = np.maximum(np.count_nonzero(evidence > SURE - 1, axis=1) - 1, 0)
    shares = (n_errors + 3 * n_errors.mean()) / 4 / max(n_rows, _FEWEST_ROWS)
    suspect = (_MARGIN - np.log(np.maximum(shares, 1e-9))).clip(ALARM, SURE)
    return suspect + max(np.log(len(evidence) / _USUAL_WIDTH), 0)
