"""Choose the score above which a row is an outlier."""

from copy import deepcopy
from typing import Any

import numpy as np

from ..utils.checks import Constraint, is_number, warn

_BULK, _TAIL = 0.5, 0.15  # shares of the rows; the scores at these set the pace of the tail
_FALSE_SHARE = 0.1  # of the flagged rows


def _is_contamination(value: Any) -> bool:
    if isinstance(value, str):
        return value == "auto"
    if is_number(value):
        return 0 < value <= 0.5
    return hasattr(value, "eval") and hasattr(value, "fit") and not isinstance(value, type)


CONTAMINATION = Constraint('in (0, 0.5], "auto" or a PyThresh object', _is_contamination)


def find_threshold(scores: np.ndarray, contamination: Any, warns: bool = True) -> float:
    if isinstance(contamination, str):
        return _threshold_from_tail(scores)
    if not is_number(contamination):
        return _threshold_from_pythresh(scores, contamination)
    # PyOD's percentile, with one partition in place of NumPy's several.
    n_rows, share = len(scores), float(contamination)
    position = (n_rows - 1) * (100 * (1 - share) / 100)
    cut = min(int(position), max(n_rows - 2, 0))
    parted = np.partition(scores, cut)
    below, above = parted[cut], parted[min(cut + 1, n_rows - 1) :].min()
    if below == above:
        return _threshold_between_ties(scores, below, share * n_rows, warns)
    step, part = above - below, position - cut
    between = below + step * part if part < 0.5 else above - step * (1 - part)  # as NumPy rounds
    return float(min(between, np.nextafter(above, -np.inf)))


def _threshold_between_ties(scores: np.ndarray, tied: float, expected: float, warns: bool) -> float:
    """Flag all rows whose score is `tied`, or none of them."""
    fewer, more = np.count_nonzero(scores > tied), np.count_nonzero(scores >= tied)
    fewer_is_nearer = expected - fewer <= more - expected + 1e-7
    if 2 * more > len(scores) or (fewer > 0 and fewer_is_nearer):
        return float(tied)
    if warns and more > 2 * expected + 1e-7:
        warn(
            f"{more} rows are flagged where contamination asks for {expected:.6g}, because rows "
            "with tied scores share a label."
        )
    return float(scores[scores < tied].max())


def _threshold_from_tail(scores: np.ndarray) -> float:
    """Flag the scores that are too many and too high for an exponential tail of the bulk.

    That is Benjamini and Hochberg's procedure, on p-values from such a tail.
    """
    falling = np.sort(scores)[::-1]
    n_tail, n_bulk = int(_TAIL * len(scores)), int(_BULK * len(scores))
    if not n_tail:
        return float(falling[0])
    start, ranks = falling[n_tail], np.arange(1, n_tail + 1)
    scale = (start - falling[n_bulk]) / np.log(_BULK / _TAIL) * (1 + 1 / np.sqrt(n_tail))
    limits = start + scale * np.log(n_tail / (_FALSE_SHARE * ranks))
    return float(limits[np.flatnonzero(falling[:n_tail] > limits).max(initial=0)])


def _threshold_from_pythresh(scores: np.ndarray, thresholder: Any) -> float:
    """The highest score that it leaves unflagged; its own `thresh_` is on another scale."""
    if scores.min() == scores.max():
        return float(scores[0])
    flagged = np.asarray(deepcopy(thresholder).fit(scores.copy()).labels_, dtype=bool)
    return float(scores[~flagged].max(initial=scores.min()))
