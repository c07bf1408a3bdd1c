"""The page's plots, as images that are part of it."""

import io
import warnings
from base64 import b64encode
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...rules.field import Field
from ...table.dates import DAY

_USUAL, _SUSPECT, _EXPECTED = "#8fa3b8", "#b42318", "#15803d"
_WIDTH, _LETTER = 3.8, 0.08  # inches
_STYLE: Any = {
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}

_Arguments = ParamSpec("_Arguments")


def _as_image(draw: Callable[_Arguments, Axes]) -> Callable[_Arguments, str]:
    """A function that returns a data URL."""

    @wraps(draw)
    def image(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> str:
        with rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # of missing glyphs
            figure: Any = draw(*arguments, **options).figure
            figure.savefig(content := io.BytesIO(), format="svg", dpi=200, metadata={"Date": None})
        return "data:image/svg+xml;base64," + b64encode(content.getvalue()).decode()

    return image


@_as_image
def histogram(
    counts: np.ndarray, edges: np.ndarray, marks: np.ndarray, field: Field | None
) -> Axes:
    """Without a field, of the hours of the day."""
    ax = _flat_axes()
    ax.stairs(counts, edges, fill=True, color=_USUAL)
    heights = np.full(len(marks), 0.08)  # of the picture
    ax.scatter(marks, heights, 50, _SUSPECT, marker="v", transform=ax.get_xaxis_transform())
    if field:
        _label(ax.xaxis, field)
    else:
        ax.set_xticks(range(0, 25, 6), [f"{hour:02}:00" for hour in range(0, 25, 6)])
    return ax


@_as_image
def two_histograms(old: np.ndarray, new: np.ndarray, field: Field) -> Axes:
    ax, ends = _flat_axes(), [np.percentile(values, [1, 99]) for values in (old, new)]
    edges = np.linspace(np.min(ends), np.max(ends), 41)
    shares = [np.histogram(values, edges)[0] for values in (old, new)]
    ax.stairs(shares[0] / max(shares[0].max(), 1), edges, fill=True, color=_USUAL)
    ax.stairs(shares[1] / max(shares[1].max(), 1), edges, color=_SUSPECT, linewidth=1.5)
    _label(ax.xaxis, field)
    return ax


@_as_image
def scatter(
    usual: np.ndarray,
    marks: np.ndarray,
    expected: float,
    x: Field | None,
    y: Field,
    joined: bool = False,
) -> Axes:
    """The points are rows of x and y. `expected` is the y that the first mark should have."""
    ax = _axes()
    form, size = (".-", 4) if joined else (".", 3)
    ax.plot(*usual.T, form, color=_USUAL, markersize=size, rasterized=not joined)
    ax.plot([marks[0, 0]] * 2, [marks[0, 1], expected], ":", color=_EXPECTED)
    ax.plot(marks[0, 0], expected, "o", color=_EXPECTED, fillstyle="none")
    ax.plot(*marks.T, "o", color=_SUSPECT, markersize=5)
    _label(ax.xaxis, x)
    left = min((_label(ax.yaxis, y) + 1.5) * _LETTER / _WIDTH, 0.45)
    ax.set_position((left, 0.17, 0.9 - left, 0.79))
    return ax


def _axes() -> Axes:
    return Figure(figsize=(_WIDTH, 1.6)).add_axes((0.1, 0.17, 0.8, 0.79))


def _flat_axes() -> Axes:
    ax = _axes()
    ax.set_yticks([])
    ax.spines.left.set_visible(False)
    return ax


def _label(axis: Any, field: Field | None) -> int:
    """In the column's own notation. Returns the length of the longest label."""
    low, high = axis.get_view_interval()
    step = DAY if field and field.kind == "date" and high - low > 3 * DAY else 1
    is_whole = field is None or field.kind != "number"
    for n_bins in (4, 3, 2):
        steps = MaxNLocator(n_bins, integer=is_whole).tick_values(low / step, high / step)
        ticks = [float(f"{step * each:.12g}") for each in steps if low <= step * each <= high]
        labels = [field.show_number(tick) if field else f"{tick:.0f}" for tick in ticks]
        if sum(len(label) + 2 for label in labels) * _LETTER < 0.8 * _WIDTH:
            break
    axis.set_ticks(ticks, labels)
    return max(map(len, labels), default=0)
