"""MixedOD's cell checks together: the evidence against each cell, and which cells to list."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ...rules.placeholders import CODES
from ...rules.significance import ALARM, SURE
from ...saving import record
from ...utils.parallel import spans
from ..reasons import Profile
from .blame import Blame
from .cells import Cells
from .checks import CELL_CHECKS, Between, Far
from .checks.base import CellCheck, Training
from .context import Context
from .ensemble import Ensemble
from .exemptions import Alarms, Exemption, Spared, find_exemptions
from .findings import Suspect, describe

_BASELINE, _SHORT = 5.0, 400  # nats, and rows; weak evidence misleads in a shorter table
_LOUD_SHARE, _FEW_ROWS = 0.01, 2  # evidence that more rows have is usual
_FOR_NUMBERS = 1.0  # nats; an extreme number is more often harmless than an odd category is
_USUAL_WIDTH = 25  # attributes
_MARGIN = 0.5  # nats above even odds
_FEWEST_ROWS = 1000
_CELLS_AT_ONCE, _MOST_KEPT = 2**18, 4  # cells, and such blocks


@record("panel judge")
@dataclass(frozen=True)
class CellScorer:
    ensemble: Ensemble
    baseline: np.ndarray  # nats, per attribute; a cell with less adds nothing to its row's score
    suspect: np.ndarray  # nats, per attribute; a cell with more is probably wrong
    blame: Blame = field(default_factory=Blame)
    strong_share: float = 0.6  # of the strongest check's evidence; with it a check gives the reason
    mention: float = 2.5  # nats; with more, the cell that leads a row's score is its reason
    margin: float = 0.0  # nats on top of the baseline, for a number that is present

    @classmethod
    def fit(cls, training: Training, context: Context | None) -> tuple["CellScorer", float]:
        """With the share of the sample's rows that have a cell beyond the baseline."""
        # Threads would only queue for the GIL.
        fits = [check for kind in CELL_CHECKS for check in kind.fit_all(training)]
        fits[-1:-1] = context.checks if context else []
        checks, sample = [check for check in fits if len(check.attributes)], training.sample
        blocks = spans(sample.n_rows, _CELLS_AT_ONCE // sample.n_attributes + 1)
        # The evidence is needed twice, but that of a wide sample is too large to keep.
        raw_evidence = partial(_raw_evidence, checks, sample, blocks)
        kept = list(raw_evidence()) if len(blocks) <= _MOST_KEPT else []
        found = [list(map(Alarms.of, raw)) for _, raw in kept or raw_evidence()]
        by_check = [Alarms.joined(parts, blocks) for parts in zip(*found, strict=True)]
        exempt = zip(checks, find_exemptions(training, checks, by_check), strict=True)
        exemptions: list[list[Exemption | Spared]]
        exemptions = [[*own, *_spared(check, context)] for check, own in exempt]
        ensemble = replace(Ensemble.of(checks), exemptions=exemptions)
        joint = [
            Alarms.of(ensemble.joint(ensemble.weighed(raw, cells), cells))
            for cells, raw in kept or raw_evidence()
        ]
        alarms = Alarms.joined(joint, blocks)
        baseline = _baseline(alarms, sample, training.is_clean)
        margin = 0 if training.is_clean else _FOR_NUMBERS
        scorer = cls(ensemble, baseline, _suspect(alarms, sample), margin=margin)
        return scorer, _alarmed_share(alarms, baseline, sample.n_rows)

    def alarms(self, cells: Cells) -> np.ndarray:
        """Attributes by rows: the evidence beyond what is usual, in nats. Mostly below 0."""
        evidence = self.ensemble.evidence(cells)
        evidence -= self.baseline[:, None]
        evidence[: cells.n_numbers] -= self.margin * ~cells.gaps
        return evidence

    def suspects(self, profile: Profile, cells: Cells) -> list[Suspect]:
        """The cells that are probably wrong, with their rows in the whole table."""
        least = np.broadcast_to(self.suspect[:, None], (cells.n_attributes, cells.n_rows))
        return self._suspects(profile, cells, least)

    def to_mention(self, profile: Profile, cells: Cells, leads: np.ndarray) -> list[Suspect]:
        """Less evidence will do against the cells that `leads` marks as adding most to a score."""
        return self._suspects(profile, cells, np.where(leads, self.mention, self.suspect[:, None]))

    def predictors(self) -> dict[int, list[int]]:
        """For each attribute that is judged against others, those others."""
        return self.ensemble.predictors()

    def _suspects(self, profile: Profile, cells: Cells, least: np.ndarray) -> list[Suspect]:
        """By row, and then worst first."""
        by_check = self.ensemble.by_check(cells)
        rows = np.flatnonzero((self.ensemble.joint(by_check, cells) > least).any(axis=0))
        if not len(rows):
            return []
        by_check = [evidence[:, rows] for evidence in by_check]
        verdicts = self.blame.verdicts(self.ensemble, cells.take(rows), by_check, least[:, rows])
        found = describe(self.ensemble, profile, verdicts, self.strong_share)
        return [each._replace(row=cells.rows.start + int(rows[each.row])) for each in found]


def _raw_evidence(
    checks: list[CellCheck], sample: Cells, blocks: list[slice]
) -> Iterator[tuple[Cells, list[np.ndarray]]]:
    for block in blocks:
        cells = sample if len(blocks) == 1 else sample.take(np.arange(block.start, block.stop))
        yield cells, [check.evidence(cells) for check in checks]


def _spared(check: CellCheck, context: Context | None) -> Iterator[Spared]:
    """Context columns are not judged, and a number may be far out for all but its own group."""
    if context is None:
        return
    in_groups = context.numbers if isinstance(check, Far | Between) else []
    for slot, attribute in enumerate(check.attributes.tolist()):
        if attribute in context.attributes:
            yield Spared(slot, attribute)
        elif attribute in in_groups:
            yield Spared(slot, attribute, CODES)


def _baseline(alarms: Alarms, sample: Cells, is_clean: bool) -> np.ndarray:
    """What many rows have does not make one of them unusual, even if it is wrong."""
    least = np.interp(sample.n_rows, [_SHORT / 2, _SHORT], [SURE, _BASELINE])
    baseline = np.full(sample.n_attributes, least)
    # Where tails or regressions suit a table badly, they speak against many of its rows.
    worst, of_numbers = np.zeros(sample.n_rows), alarms.slots < sample.n_numbers
    np.maximum.at(worst, alarms.rows[of_numbers], alarms.nats[of_numbers])
    usual = np.sort(worst)[: -max(int(_LOUD_SHARE * sample.n_rows), _FEW_ROWS)].max(initial=0)
    margin = 0 if is_clean else SURE - _BASELINE
    baseline[: sample.n_numbers] = np.clip(usual + margin, least, Far.ceiling)
    for attribute in np.flatnonzero(is_clean & (np.bincount(alarms.slots) > _FEW_ROWS)):
        common = np.sort(alarms.nats[alarms.slots == attribute])[-1 - _FEW_ROWS]
        baseline[attribute] = max(baseline[attribute], common)
    return baseline


def _alarmed_share(alarms: Alarms, baseline: np.ndarray, n_rows: int) -> float:
    """The worst column is left out, since it may have a fault of its own, such as a placeholder."""
    counts = alarms.nats > baseline[alarms.slots]
    counts &= alarms.slots != np.bincount(alarms.slots[counts], minlength=1).argmax()
    return max(len(np.unique(alarms.rows[counts])) - _FEW_ROWS, 0) / n_rows


def _suspect(alarms: Alarms, sample: Cells) -> np.ndarray:
    """Even odds, for the share of errors that is estimated from the column and from the table.

    It is higher in a wide table, where each row has more chances of a false alarm.
    """
    n_nearly_sure = np.bincount(alarms.slots[alarms.nats > SURE - 1], minlength=sample.n_attributes)
    n_errors = np.maximum(n_nearly_sure - 1, 0)
    shares = (n_errors + 3 * n_errors.mean()) / 4 / max(sample.n_rows, _FEWEST_ROWS)
    suspect = (_MARGIN - np.log(np.maximum(shares, 1e-9))).clip(ALARM, SURE)
    return suspect + max(np.log(sample.n_attributes / _USUAL_WIDTH), 0)
