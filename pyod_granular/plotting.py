"""Plots of a fitted detector. Each takes and returns a matplotlib `Axes`."""

import warnings
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

from .models.detector import Detector
from .models.reasons import show_cells
from .utils.checks import COUNT
from .utils.text import printable

_USUAL, _UNUSUAL = "tab:blue", "tab:orange"
_N_BINS = 50
_LONGEST_LABEL = 48
_PLAIN = (400, "normal")  # a font's weight and style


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
    name, score = printable(labels[positions].tolist()[0]), detector.decision_function(one)[0]
    (*cells, name), fonts = _drawable([*cells, _shortened(name)])
    ax.set_yticks(range(len(shown)), cells, parse_math=False, fontfamily=fonts)
    ax.set_title(f"Row {name}: score {score:.3g}", parse_math=False, fontfamily=fonts)
    ax.set_xlabel("contribution (higher is more unusual)")
    ax.axvline(0, color="black", linewidth=0.8)
    return ax


def _drawable(texts: list[str]) -> tuple[list[str], list[str]]:
    """The texts, and installed fonts that have their letters between them."""
    families, lacking = list(plt.rcParams["font.family"]), set("".join(texts))

    def letters_in(family: str) -> set[str]:
        font = get_font(findfont(FontProperties(family=[family])))
        return {letter for letter in lacking if font.get_char_index(ord(letter))}

    for family in families:
        lacking -= letters_in(family)
    plain = {font.name for font in fontManager.ttflist if (font.weight, font.style) == _PLAIN}
    for family in sorted(plain, key=lambda name: ("Sans" not in name, name)):
        # "Last Resort" has a placeholder for every letter.
        if lacking and "lastresort" not in family.lower().replace(" ", ""):
            with suppress(OSError, RuntimeError):  # a font that cannot be loaded or scaled
                families += [family] if (found := letters_in(family)) else []
                lacking -= found
    if lacking:  # matplotlib would warn once for each
        message = f"No installed font has {''.join(sorted(lacking))[:10]!r}, so the plot shows '?'."
        warnings.warn(message, stacklevel=3)
    return [text.translate(dict.fromkeys(map(ord, lacking), "?")) for text in texts], families


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 3] + "..."


def _new_axes() -> Axes:
    return plt.subplots(figsize=(7, 4), layout="constrained")[1]
