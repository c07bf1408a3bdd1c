"""Fit MixedOD's checks, and put them on one scale."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...metric.duplicates import line_order
from ...rules.formulas import Formula
from ...table import Table
from ...utils.parallel import SERIAL, Workers
from .cell_scorer import CellScorer
from .cells import Cells, Encoding
from .checks.base import Training
from .context import Context
from .counting import Counts
from .rows import fit_oddness
from .rows.measures import Reference
from .rows.surprise import Surprise
from .scorer import Scorer

_FEW_ROWS = 512
_TIE_BREAKERS = 64  # attributes of each kind
_CELLS_WORTH_THREADS = 50_000

_OPTIMISM, _MOST_OPTIMISM = 700, 0.18  # the first is over rows**1.5; both are empirical
# Where such a share of the rows has a cell to object to, as in network traffic, those cells are
# mostly harmless and would bury all else. Their evidence then counts half, and soon for nothing.
_MANY_ALARMS = 0.012
_STRANGE = 3.0  # standard deviations
_CLEAN_KNEE = 16.0  # where training rows are normal, a very odd row says as much as a wrong cell


def fit_scorer(
    counts: Counts,
    sample: Table,
    larger_sample: Callable[[], Table],
    assume_clean: bool,
    context_attributes: np.ndarray | None,
    formulas: list[Formula] | None,
    seed: int,
    workers: Workers,
) -> tuple[Scorer, Table]:
    """The scorer, and a few rows that stand for the training table."""
    summary, outlines = counts.columns, counts.outlines(sample)
    encoding = Encoding.of(summary.schema, outlines, counts.plan.levels)
    workers = workers if sample.n_rows * sample.n_attributes > _CELLS_WORTH_THREADS else SERIAL
    cells = Cells(encoding, sample, slice(0, sample.n_rows))
    if sample.n_rows == summary.n_rows:
        encoding = replace(encoding, row_keys=np.unique(cells.keys))
    encoding = replace(encoding, normal_scores=cells.scores_by_level())
    surprise = Surprise.fit(summary, cells)

    # An order to draw from, which the order of rows and columns and the spelling leave alone.
    points = np.vstack([cells.filled_points[:_TIE_BREAKERS], cells.codes[:_TIE_BREAKERS]]).T
    order = line_order(1e-7 * points, surprise.measure(cells))
    sample = sample.take(np.random.default_rng(seed).permutation(order))
    cells = Cells(encoding, sample, slice(0, sample.n_rows))

    def larger() -> Cells:
        rows = larger_sample()
        rows = rows.take(np.random.default_rng(seed).permutation(rows.n_rows))
        return Cells(encoding, rows, slice(0, rows.n_rows))

    has_context, context = context_attributes is not None, None
    training = Training(counts, outlines, cells, assume_clean, formulas, larger, has_context)
    if context_attributes is not None:
        context = Context.fit(training.screens, outlines, context_attributes)
    oddness = fit_oddness(Reference(surprise, context), cells, outlines, assume_clean, workers)
    cell_scorer, alarmed = CellScorer.fit(training, context)
    optimism = min(_OPTIMISM / summary.n_rows**1.5, _MOST_OPTIMISM)
    scorer = Scorer(encoding, [oddness], cell_scorer, optimism, context=context, strange=_STRANGE)
    if assume_clean:
        scorer = replace(scorer, knee=_CLEAN_KNEE)
    else:
        scorer = replace(scorer, gain=scorer.gain / (1 + (alarmed / _MANY_ALARMS) ** 4))
    return scorer, sample.take(np.arange(min(sample.n_rows, _FEW_ROWS)))
