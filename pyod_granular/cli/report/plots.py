"""Small pictures of a suspect cell, against its column or its context."""

import io
import warnings
from base64 import b64encode
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...models.reasons import show_number, show_text
from ...table import Column
from ...table.values import category_name, read_value
from ...utils.text import printable
from .causes import Cause
from .findings import Findings

_USUAL, _SUSPECT, _EXPECTED = "#8fa3b8", "#c2410c", "#15803d"
_MOST_POINTS, _MOST_VALUES, _MOST_MARKS, _MOST_BARS = 1500, 20_000, 30, 5
_FEW_VALUES = 12  # a column of numbers with no more is drawn as categories
_STYLE: Any = {
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


class Bar(NamedTuple):
    label: str
    n_rows: int
    role: str  # "suspect", "expected" or "usual"


@dataclass(frozen=True)
class Picture:
    """Either bars, which the page draws so that long labels wrap, or an image."""

    caption: str
    bars: tuple[Bar, ...] = ()
    image: str = ""  # a data URL


class Illustrator:
    """Draws the file's suspect cells among the training rows."""

    def __init__(self, findings: Findings) -> None:
        self.rows, self.training = findings.file.values, findings.training.values
        self.columns = {column.name: column for column in findings.table.schema.columns}

    def picture(self, cause: Cause) -> Picture | None:
        with rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # of missing glyphs
            return self._picture(cause)

    def _picture(self, cause: Cause) -> Picture | None:
        cell = cause.worst
        name, row = cell.column, self.rows.iloc[cell.row - 1]
        if any(self.columns[each].kind == "interval" for each in (name, *cell.context[:1])):
            return None
        marked = self.rows.iloc[cause.cells.row[:_MOST_MARKS] - 1]
        is_number = self._is_measured(name) and np.isfinite(_number(cell.value))
        is_number |= cell.check == "Far" and np.isfinite(_number(cell.value))
        peers, among = self.training, "all rows"
        if cell.context and self._is_measured(other := cell.context[0]):
            if is_number and np.isfinite(_number(row[other])):
                return self._scatter(marked, name, other, cell.expected)
            if np.isfinite(_number(row[other])):
                return self._beside_expected(marked[:1], name, other, cell.expected)
        if shared := [n for n in cell.context if pd.isna(row[n]) or not self._is_measured(n)]:
            for other in shared:
                peers = peers[_equal(peers[other], row[other])]
            conditions = [f"{printable(other)} = {_label(row[other])}" for other in shared]
            marked, among = marked[:1], f"rows with {' and '.join(conditions)}"
        caption = f"{printable(name)} in {among}"
        if is_number:
            return self._histogram(peers, marked, name, caption, cell.check == "Hours")
        return Picture(caption, self._bars(peers[name], cause))

    def _is_measured(self, name: str) -> bool:
        is_numeric = self.columns[name].kind == "numeric"
        return is_numeric and _sample(self.training[name], _MOST_VALUES).nunique() > _FEW_VALUES

    def _bars(self, values: pd.Series, cause: Cause) -> tuple[Bar, ...]:
        cell = cause.worst
        by_value = values.value_counts(dropna=False)
        labels = by_value.index.astype(object).map(_label)
        if self._is_measured(cell.column):
            is_value = np.isfinite(_numbers(by_value.index))
            labels = labels.where(~is_value, f"a {self.columns[cell.column].unit}")
        counts = by_value.groupby(labels).sum().sort_values(ascending=False, kind="stable")
        roles = {} if cell.expected is None else {_label(cell.expected): "expected"}
        roles = {label: role for label, role in roles.items() if label in counts}
        suspects = cause.cells.value[: 1 if cell.context else _MOST_BARS - 2]
        roles |= {_label(value): "suspect" for value in suspects}
        shown = list(dict.fromkeys([*roles, *counts.index[:_MOST_BARS]]))[:_MOST_BARS]
        bars = (Bar(label, int(counts.get(label, 0)), roles.get(label, "usual")) for label in shown)
        return tuple(sorted(bars, key=lambda bar: -bar.n_rows))

    def _beside_expected(
        self, marked: pd.DataFrame, name: str, other: str, expected: Any
    ) -> Picture | None:
        """For a category at odds with a number: where that number lies for the rows like it."""
        value = marked[name].iloc[0]
        peers = self.training[_equal(self.training[name], value)]
        if len(peers) <= _FEW_VALUES and expected is not None:
            value, peers = expected, self.training[_equal(self.training[name], expected)]
        caption = f"{printable(other)} in rows with {printable(name)} = {_label(value)}"
        return self._histogram(peers, marked, other, caption)

    def _histogram(
        self,
        peers: pd.DataFrame,
        marked: pd.DataFrame,
        name: str,
        caption: str,
        hours: bool = False,
    ) -> Picture | None:
        usual, marks = _numbers(_sample(peers[name], _MOST_VALUES)), _numbers(marked[name])
        if hours:
            usual, marks = usual / 3600 % 24, marks / 3600 % 24
        usual, marks = usual[np.isfinite(usual)], marks[np.isfinite(marks)]
        # Other far cells have pictures of their own, and would squeeze this one.
        bulk = np.percentile(usual, [0.5, 99.5]) if len(usual) else usual
        both, ax = np.append(bulk, marks), _axes(left=0.1)
        edges = np.arange(25) if hours else np.linspace(both.min(), both.max(), 41)
        ax.stairs(np.histogram(usual, edges)[0], edges, fill=True, color=_USUAL)
        height = np.full(len(marks), 0.08)
        ax.scatter(marks, height, 50, _SUSPECT, marker="v", transform=ax.get_xaxis_transform())
        ax.set_yticks([])
        ax.spines.left.set_visible(False)
        if hours:
            ax.set_xticks(range(0, 25, 6), [f"{hour:02}:00" for hour in range(0, 25, 6)])
        else:
            _label_axis(ax.xaxis, self.columns[name])
        return Picture(caption, image=_data_url(ax))

    def _scatter(self, marked: pd.DataFrame, name: str, other: str, expected: Any) -> Picture:
        ax, some = _axes(left=0.2), _sample(self.training, _MOST_POINTS)
        usual = _numbers(some[other]), _numbers(some[name])
        ax.plot(*usual, ".", color=_USUAL, markersize=3, rasterized=True)
        x, y = _numbers(marked[other]), _numbers(marked[name])
        ax.plot([x[0]] * 2, [y[0], _number(expected)], ":", color=_EXPECTED)
        ax.plot(x[0], _number(expected), "o", color=_EXPECTED, fillstyle="none")
        ax.plot(x, y, "o", color=_SUSPECT, markersize=5)
        _label_axis(ax.xaxis, self.columns[other])
        _label_axis(ax.yaxis, self.columns[name])
        return Picture(f"{printable(name)} (up) against {printable(other)}", image=_data_url(ax))


def _sample(rows: Any, most: int) -> Any:
    return rows if len(rows) <= most else rows.sample(most, random_state=0)


def _number(value: Any) -> float:
    return np.nan if pd.isna(value) else read_value(value).low


def _numbers(values: Any) -> np.ndarray:
    """Dates and times in seconds, and NaN for words."""
    if values.dtype.kind in "iuf":
        return values.to_numpy(float, na_value=np.nan)
    return np.array([_number(value) for value in values], float)


def _equal(values: pd.Series, value: Any) -> pd.Series:
    distinct = values.drop_duplicates()
    return values.isin(distinct[[_label(each) == _label(value) for each in distinct]])


def _label(value: Any) -> str:
    return "(missing)" if pd.isna(value) else show_text(category_name(value))


def _axes(left: float) -> Axes:
    margins = {"left": left, "right": 0.9, "bottom": 0.17, "top": 0.96}
    return Figure(figsize=(3.8, 1.6)).subplots(gridspec_kw=margins)


def _label_axis(axis: Any, column: Column) -> None:
    def label(value: float, _: int) -> str:
        if column.unit == "number":
            return f"{value:,.0f}" if 1e4 <= abs(value) < 1e10 else f"{value:.6g}"
        return show_number(column, round(value))[: 10 if column.unit == "date" else None]

    axis.set_major_locator(MaxNLocator(4 if column.unit == "number" else 3))
    axis.set_major_formatter(label)


def _data_url(ax: Any) -> str:
    ax.figure.savefig(content := io.BytesIO(), format="svg", dpi=200, metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(content.getvalue()).decode()
