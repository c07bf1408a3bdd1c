"""MixedOD's cell checks together: the evidence against each cell, and which cells to list."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from ...saving import record
from ...utils.parallel import Workers
from ..reasons import Profile
from .alarms import ALARM, FEWEST_ROWS
from .cells import Cells
from .checks import CELL_CHECKS
from .checks.base import CellCheck, Training
from .evidence import Calibrated, joint_evidence
from .findings import Blame, Suspect

_LOUD_SHARE = 0.005
_FEWEST_LOUD = 5  # rows, so that a few errors in a short table cannot set the limit
_LEAST_QUIET, _MOST_QUIET = 5.0, 8.0  # nats
_SURE_EVIDENCE = 7.0  # nats: enough where one cell in a thousand is wrong
_USUAL_WIDTH, _MOST_FOR_WIDTH = 25, 1.5  # attributes, and nats
_MARGIN = 0.5  # nats above even odds


@record("cell judge")
@dataclass(frozen=True)
class Judge:
    checks: list[Calibrated]
    quiet: float  # nats; a cell with less evidence adds nothing to its row's score
    suspect: np.ndarray  # nats, per attribute; a cell with more is probably wrong
    blame: Blame = field(default_factory=Blame)

    @classmethod
    def fit(cls, training: Training, workers: Workers) -> "Judge":
        def fit_check(kind: type[CellCheck]) -> tuple[Calibrated, np.ndarray] | None:
            check = kind.fit(training)
            return Calibrated.fit(check, training.sample) if len(check.attributes) else None

        calibrated = filter(None, workers.map(fit_check, CELL_CHECKS))
        checks, by_check = (list(part) for part in zip(*calibrated, strict=True))
        return cls(checks, *_limits(joint_evidence(checks, training.sample, by_check)))

    def alarms(self, cells: Cells) -> np.ndarray:
        """Attributes by rows: the evidence beyond what is usual, in nats. Mostly below 0."""
        return joint_evidence(self.checks, cells) - self.quiet

    def suspects(self, profile: Profile, cells: Cells) -> list[Suspect]:
        """The cells that are probably wrong, with their rows in the whole table."""
        evidence = joint_evidence(self.checks, cells)
        doubted = cells.rows.start + np.flatnonzero((evidence > self.suspect[:, None]).any(axis=0))
        if not len(doubted):
            return []
        cells = Cells(cells.encoding, cells.table.take(doubted), slice(0, len(doubted)))
        found = self.blame.suspects(self.checks, profile, cells, self.suspect[:, None])
        return [suspect._replace(row=int(doubted[suspect.row])) for suspect in found]

    def to_mention(self, profile: Profile, cells: Cells, leads: np.ndarray) -> list[Suspect]:
        """Less evidence will do against the cells that `leads` marks as adding most to a score."""
        least = np.where(leads, self.quiet / 2, self.suspect[:, None])
        return self.blame.suspects(self.checks, profile, cells, least)

    def predictors(self) -> dict[int, list[int]]:
        """For each attribute that is judged against others, those others."""
        found: dict[int, list[int]] = defaultdict(list)
        for each in self.checks:
            for target, witnesses in each.check.witnesses:
                found[target] += witnesses
        return found


def _limits(evidence: np.ndarray) -> tuple[float, np.ndarray]:
    """The evidence from which a cell adds to its row's score, and from which it is listed.

    The first keeps nearly all rows quiet, however many columns have a say. The second is lower
    where errors are common, in the column or in the table, since a doubtful cell is then likelier
    to be one. It is higher in a wide table, where each row has more chances of a false alarm.
    """
    loud_share = min(max(_LOUD_SHARE, _FEWEST_LOUD / evidence.shape[1]), 1)
    quiet = np.quantile(evidence.max(axis=0), 1 - loud_share).clip(_LEAST_QUIET, _MOST_QUIET)
    for_width = np.log(len(evidence) / _USUAL_WIDTH).clip(0, _MOST_FOR_WIDTH)
    n_errors = np.maximum(np.count_nonzero(evidence > _SURE_EVIDENCE - 1, axis=1) - 1, 0)
    shares = (n_errors + 3 * n_errors.mean()) / 4 / max(evidence.shape[1], FEWEST_ROWS)
    suspect = _MARGIN - np.log(np.maximum(shares, 1e-9))
    return float(quiet), suspect.clip(ALARM, _SURE_EVIDENCE) + for_width
