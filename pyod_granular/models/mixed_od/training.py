"""Fit MixedOD's checks, and put them on one scale."""

from dataclasses import replace

import numpy as np

from ...metric.duplicates import line_order
from ...table import Table
from ...utils.parallel import SERIAL, Workers
from .alarms import ALARM, FEWEST_ROWS
from .cells import Cells, Encoding
from .checks import CELL_CHECKS
from .checks.base import CellCheck, RowCheck, Training
from .checks.correlation import Correlation
from .checks.distances import Distances
from .checks.surprise import Surprise
from .counting import Counts
from .evidence import Calibrated, joint_evidence
from .scorer import Scorer, Weighted

_POOL_ROWS = 2048  # the row checks take their reference rows and their scale from this many
_FEW_ROWS = 512
_TIE_BREAKERS = 64  # attributes of each kind
_CELLS_WORTH_THREADS = 50_000

_ORDINARY_SHARE = 0.9
_CLEARLY_OUT = 3.5  # times the distance from the lower quartile to the median
_MOST_CORRELATED = 256  # numeric attributes; that check's cost is quadratic in them
_OPTIMISM, _MOST_OPTIMISM = 700, 0.15  # the first is over rows**1.5; both are empirical

_LOUD_SHARE = 0.005
_FEWEST_LOUD = 5  # rows, so that a few errors in a short table cannot set the limit
_LEAST_QUIET, _MOST_QUIET = 5.0, 8.0  # nats
_SURE_EVIDENCE = 7.0  # nats: enough where one cell in a thousand is wrong
_USUAL_WIDTH, _MOST_FOR_WIDTH = 25, 1.5  # attributes, and nats
_MARGIN = 0.5  # nats above even odds


def fit_scorer(
    counts: Counts, sample: Table, assume_clean: bool, seed: int, workers: Workers
) -> tuple[Scorer, Table]:
    """The scorer, and a few rows that stand for the training table."""
    summary, outlines = counts.columns, counts.outlines(sample)
    encoding = Encoding.of(summary.schema, outlines, counts.plan.levels)
    workers = workers if sample.n_rows * sample.n_attributes > _CELLS_WORTH_THREADS else SERIAL
    cells = Cells(encoding, sample, slice(0, sample.n_rows))
    if sample.n_rows == summary.n_rows:
        encoding = replace(encoding, row_keys=np.unique(cells.keys))
    surprise = Surprise.fit(summary, cells)

    # An order to draw from, which the order of rows and columns and the spelling leave alone.
    points = np.vstack([cells.filled_points[:_TIE_BREAKERS], cells.codes[:_TIE_BREAKERS]]).T
    order = line_order(1e-7 * points, surprise.measure(cells))
    sample = sample.take(np.random.default_rng(seed).permutation(order))
    cells = Cells(encoding, sample, slice(0, sample.n_rows))
    pool = cells if cells.n_rows <= _POOL_ROWS else Cells(encoding, sample, slice(0, _POOL_ROWS))
    row_checks = _row_checks(surprise, pool, assume_clean, seed, workers)

    training = Training(counts, outlines, cells)

    def fit_check(kind: type[CellCheck]) -> tuple[Calibrated, np.ndarray] | None:
        check = kind.fit(training)
        return Calibrated.fit(check, cells) if len(check.attributes) else None

    calibrated = filter(None, workers.map(fit_check, CELL_CHECKS))
    cell_checks, by_check = (list(part) for part in zip(*calibrated, strict=True))
    quiet, suspect = _limits(joint_evidence(cell_checks, cells, by_check))
    optimism = min(_OPTIMISM / summary.n_rows**1.5, _MOST_OPTIMISM)
    scorer = Scorer(encoding, row_checks, cell_checks, quiet, suspect, optimism)
    return scorer, sample.take(np.arange(min(sample.n_rows, _FEW_ROWS)))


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


def _row_checks(
    surprise: Surprise, pool: Cells, assume_clean: bool, seed: int, workers: Workers
) -> list[Weighted]:
    measures = [surprise.measure(pool)]

    def ordinary() -> np.ndarray:
        """Leaving the likely outliers out keeps a cluster of them from vouching for each other."""
        limits = np.quantile(measures, _ORDINARY_SHARE, axis=1, method="higher", keepdims=True)
        # Where no row stands out, choosing among them would only fit the training rows' noise.
        low, median = np.quantile(measures, [0.25, 0.5], axis=1, keepdims=True)
        limits = np.maximum(limits, median + _CLEARLY_OUT * (median - low))
        return np.flatnonzero((measures <= limits + 1e-6).all(axis=0))

    weights: list[tuple[RowCheck, float]]
    if assume_clean:
        eligible = np.arange(pool.n_rows)
        near = [(Distances.neighbours(pool, eligible, k), 0.25) for k in (1, 8)]
        weights = [(surprise, 0.25), *near]
    else:
        measures.append(Distances.remoteness(pool, ordinary(), seed).measure(pool))
        eligible = ordinary()
        weights = [
            (surprise, 0.2),
            (Distances.remoteness(pool, eligible, seed), 0.35),
            (Distances.neighbours(pool, eligible[:1024], k=8), 0.25),
        ]
    if 2 <= pool.n_numbers <= _MOST_CORRELATED:
        share = np.count_nonzero(~pool.encoding.is_moment) / pool.n_attributes
        weights.append((Correlation.fit(pool, eligible), 0.25 * share))
    total = sum(weight for _, weight in weights)
    return list(workers.map(lambda pair: Weighted.fit(pair[0], pool, pair[1] / total), weights))
