"""Plots of a fitted detector. Each takes and returns a matplotlib `Axes`."""

from collections.abc import Hashable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from .models.detector import Detector
from .models.reasons import show_cells
from .utils.checks import COUNT
from .utils.text import printable

_USUAL, _UNUSUAL = "tab:blue", "tab:orange"
_N_BINS = 50
_LONGEST_LABEL = 48


def plot_scores(detector: Any, X: Any = None, ax: Axes | None = None) -> Axes:
    """The distribution of scores, with the threshold. Counts are on a log scale, so one row shows.

    Parameters
    ----------
    detector : any fitted PyOD detector
    X : table, default=None
        The rows to score; the training rows if None.
    ax : Axes, default=None
        Where to draw; a new figure if None.
    """
    if isinstance(detector, Detector):
        detector.fitted_schema()
    scores = detector.decision_scores_ if X is None else detector.decision_function(X)
    threshold, ax = detector.threshold_, ax or _new_axes()
    low, high = min(scores.min(), threshold), max(scores.max(), threshold)
    width = (high - low or 1) / _N_BINS
    # The threshold is a bin edge, so that no bar holds rows of both labels.
    bins, counts = np.unique(np.ceil((scores - threshold) / width), return_counts=True)
    for chosen, colour, label in ((bins <= 0, _USUAL, "inliers"), (bins > 0, _UNUSUAL, "outliers")):
        if chosen.any():
            left, label = (
                threshold + (bins[chosen] - 1) * width,
                f"{counts[chosen].sum():,} {label}",
            )
            ax.bar(left, counts[chosen], width, align="edge", color=colour, label=label, log=True)
    ax.axvline(threshold, color="black", linestyle="--", label=f"threshold {threshold:.3g}")
    ax.set(
        xlabel="score", ylabel="rows", title=f"{type(detector).__name__} scores", ylim=(0.6, None)
    )
    ax.yaxis.set_major_formatter("{x:,.0f}")
    ax.tick_params(axis="y", which="minor", labelleft=False)
    ax.legend()
    return ax


def plot_explanation(
    detector: Detector,
    X: Any,
    row: Hashable = None,
    ax: Axes | None = None,
    *,
    max_columns: int = 10,
) -> Axes:
    """One row's `explain` values, as bars labelled with its cells.

    Parameters
    ----------
    detector : a fitted detector of this library
    X : table
    row : label, default=None
        As in the index of `top_outliers`: a label for pandas, else a position. None takes the most
        unusual row.
    ax : Axes, default=None
        Where to draw; a new figure if None.
    max_columns : int, default=10
        Only the columns with the highest values are drawn.
    """
    COUNT.check("max_columns", max_columns)
    table = detector.read(X)
    labels = table.row_labels()
    if row is None:
        positions = np.array([detector.decision_function(table).argmax()])
    else:
        positions = labels.get_indexer_for([row])
        if len(positions) > 1 or positions[0] < 0:
            raise ValueError(f"row must be the label of exactly one row of X; got {row!r}.")
    one, ax = table.take(positions), ax or _new_axes()
    values, used = detector.explain(one).to_numpy()[0], np.unique(table.schema.attribute_columns)
    shown = used[np.argsort(-values[used], kind="stable")][:max_columns][::-1]
    ax.barh(range(len(shown)), values[shown], color=np.where(values[shown] > 0, _UNUSUAL, _USUAL))
    # Without parse_math=False, a cell with two dollar signs would be typeset as a formula.
    cells = [_shortened(show_cells(one, np.array([0]), position)[0]) for position in shown]
    ax.set_yticks(range(len(shown)), cells, parse_math=False)
    name, score = (
        _shortened(printable(labels[positions].tolist()[0])),
        detector.decision_function(one)[0],
    )
    ax.set_title(f"Row {name}: score {score:.3g}", parse_math=False)
    ax.set_xlabel("contribution (higher is more unusual)")
    ax.axvline(0, color="black", linewidth=0.8)
    return ax


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 3] + "..."


def _new_axes() -> Axes:
    return plt.subplots(figsize=(7, 4), layout="constrained")[1]
