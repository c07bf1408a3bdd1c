"""Small pictures of why a cell stands out. One that would not show it is left out."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...rules.field import MISSING, Field
from ...rules.rule import Plot
from ...table.display import show_text
from ...table.values import read_value
from ..audited import Audited
from ..changes import Difference
from ..findings import Change, Issue
from .markup import excerpt
from .overview import percent

_MOST_POINTS, _MOST_VALUES, _MOST_MARKS, _MOST_BARS = 1500, 20_000, 30, 5
_FEW_VALUES = 12  # a column of numbers with no more is drawn as categories
_LONG_LABEL = 30  # letters; such bars get no others beside them
_NEIGHBOURS = 15  # on each side, in a series
_NEAREST = 200  # rows, for a look at those that are most like the marked one
_CLEARANCE = 0.04  # of an axis; a mark with ordinary points within this is hidden among them
_RARE = 0.25  # of the tallest bar
_OLD = "the reference"
_ROLES = ("suspect", "listed here"), ("expected", "expected"), ("usual", "other values")


class Bar(NamedTuple):
    label: str
    role: str  # "suspect", "expected" or "usual"
    widths: list[tuple[float, str]]  # shares of the room, with their roles
    figure: str


@dataclass(frozen=True)
class Picture:
    """Either bars, which the page draws so that long labels wrap, or an image."""

    caption: str
    bars: tuple[Bar, ...] = ()
    image: str = ""  # a data URL
    key: tuple[tuple[str, str], ...] = ()  # the roles of its marks, with what they stand for


class Illustrator:
    """Draws listed cells among the table's other rows, and among the reference's."""

    def __init__(self, result: Audited) -> None:
        subject = self.subject = result.subject
        self.source = result.source
        self.fields = {field.name: field for field in subject.fields}
        self.drawable = {field.name for field in subject.fields if field.kind != "interval"}
        self.old = {f.name: f for f in subject.reference.fields} if subject.reference else {}
        self.own = "this batch" if subject.reference else "the table"

    def of(self, found: Issue | Difference) -> Picture | None:
        return self.of_issue(found) if isinstance(found, Issue) else self.of_change(found.change)

    def of_issue(self, issue: Issue) -> Picture | None:
        plot = issue.plot
        if plot is None or not self.drawable >= {plot.column, plot.against, *plot.within} - {None}:
            return None
        field, other = self.fields[plot.column], self.fields.get(plot.against)
        cells = issue.cells[issue.cells.column == plot.column]
        cells = cells if len(cells) else issue.cells
        rows, expected = cells.row.to_numpy(), cells.expected.iloc[0]
        is_number = not np.isnan(field.numbers[rows[0]])
        if other and plot.form != "series" and not self._is_placed(other, rows[0]):
            plot, other = plot._replace(within=(*plot.within, other.name)), None
        peers, among = self._peers(plot, rows[0])
        marked = rows[peers[rows]][:_MOST_MARKS]
        if plot.form == "series":
            return self._series(field, other, peers, rows[0], among, expected)
        is_measured = is_number and (self._is_measured(field) or not (other or plot.within))
        if not (other or is_measured):
            return self._bars(field, peers, marked, expected, among)
        peers[rows] = False
        if other is None:
            picture = self._values(field, peers, marked, among, hours=plot.form == "hours")
            return picture or self._bars(
                field, self._peers(plot, rows[0])[0], marked, expected, among
            )
        if is_measured:
            return self._scatter(field, other, peers, marked, among, expected) or self._nearby(
                field, other, peers, rows[0]
            )
        # A category at odds with a number: where that number lies in the rows like it.
        peers &= field.codes == field.codes[rows[0]]
        return self._values(other, peers, marked[:1], f" in other rows with {field.state(rows[0])}")

    def of_change(self, change: Change) -> Picture | None:
        before, now = self.old.get(change.column), self.fields.get(change.column)
        if not (before and now and before.kind == now.kind != "interval"):
            return None
        if change.kind in ("gaps", "filled", "type"):
            return None
        caption, key = f"{now.label}, before and now", (("usual", _OLD), ("suspect", self.own))
        if not self._is_measured(before):
            old, new = (self._counts(f, np.ones(len(f.cells), bool)) for f in (before, now))
            shares = pd.DataFrame({"usual": old / old.sum(), "suspect": new / new.sum()}).fillna(0)
            shares = shares.loc[(shares.usual - shares.suspect).abs().nlargest(_MOST_BARS).index]
            widest = shares.to_numpy().max()
            bars = (
                Bar(
                    excerpt(label),
                    "",
                    [(was / widest, "usual"), (is_now / widest, "suspect")],
                    f"{percent(was)} \u2192 {percent(is_now)}",
                )
                for label, was, is_now in shares.itertuples()
            )
            return Picture(caption, tuple(bars), key=key)
        from .drawing import two_histograms

        old, new = (_sample(each.numbers) for each in (before, now))
        if not (len(old) and len(new)):
            return None
        return Picture(caption, image=two_histograms(old, new, now), key=key)

    def _is_measured(self, field: Field) -> bool:
        return len(np.unique(_sample(field.numbers))) > _FEW_VALUES

    def _is_placed(self, field: Field, row: int) -> bool:
        """Whether a row has a place on that column's axis."""
        return self._is_measured(field) and not np.isnan(field.numbers[row])

    def _peers(self, plot: Plot, row: int) -> tuple[np.ndarray, str]:
        """A mask of the rows to draw, and the words for them."""
        peers, within = np.ones(self.subject.n_rows, bool), [self.fields[n] for n in plot.within]
        for field in within:
            peers &= field.codes == field.codes[row]
        states = " and ".join(excerpt(field.state(row)) for field in within)
        return peers, f" in rows with {states}" if within else ""

    def _usual(self, field: Field, peers: np.ndarray, among: str) -> tuple[np.ndarray, str]:
        """Numbers, and whose. A batch may be too short, so its reference serves where it can."""
        old = self.old.get(field.name)
        if old and not among and old.kind == field.kind:
            return _sample(old.numbers), _OLD
        return _sample(field.numbers[peers]), self.own

    def _key(self, mark: str, expected: Any = None, whose: str = "") -> tuple[tuple[str, str], ...]:
        key = ("usual", f"rows of {whose or self.own}"), (f"suspect {mark}", "listed here")
        return key if np.isnan(_number(expected)) else (*key, ("expected ring", "expected"))

    def _values(
        self, field: Field, peers: np.ndarray, marked: np.ndarray, among: str, hours: bool = False
    ) -> Picture | None:
        from .drawing import histogram

        (usual, whose), marks = self._usual(field, peers, among), _finite(field.numbers[marked])
        if hours:
            usual, marks = usual / 3600 % 24, marks / 3600 % 24
        if len(usual) < _MOST_BARS or not len(marks):
            return None
        # Other far cells have pictures of their own, and would squeeze this one.
        both = np.append(np.percentile(usual, [0.5, 99.5]), marks)
        edges = np.arange(25) if hours else np.linspace(both.min(), both.max(), 41)
        counts = np.histogram(usual, edges)[0]
        heights = np.convolve(counts, np.ones(3), "same")[np.digitize(marks, edges[1:-1])]
        is_apart = heights <= 0.01 * len(usual)
        if not is_apart[0]:
            return None
        caption = f"{field.label}, by the hour{among}" if hours else f"{field.label}{among}"
        image = histogram(counts, edges, marks[is_apart], None if hours else field)
        return Picture(caption, image=image, key=self._key("wedge", whose=whose))

    def _nearby(self, field: Field, other: Field, peers: np.ndarray, row: int) -> Picture | None:
        """A closer look than a scatter gives."""
        rows = np.flatnonzero(peers & ~np.isnan(other.numbers))
        count = min(_NEAREST, len(rows) // 5)
        nearest = rows[np.argsort(np.abs(other.numbers[rows] - other.numbers[row]))[:count]]
        among = f" in the {count} rows nearest to {other.state(row)}"
        return self._values(field, np.isin(np.arange(len(peers)), nearest), np.array([row]), among)

    def _scatter(
        self,
        field: Field,
        other: Field,
        peers: np.ndarray,
        marked: np.ndarray,
        among: str,
        expected: Any,
    ) -> Picture | None:
        from .drawing import scatter

        points = np.column_stack([other.numbers, field.numbers])
        usual, marks = _thinned(points[peers], _MOST_POINTS), points[marked]
        usual, marks = (each[~np.isnan(each).any(axis=1)] for each in (usual, marks))
        if len(usual) < _FEW_VALUES:
            return None
        both = np.vstack([np.percentile(usual, [0.2, 99.8], axis=0), marks])
        usual = usual[((both.min(axis=0) <= usual) & (usual <= both.max(axis=0))).all(axis=1)]
        reach = _CLEARANCE * np.ptp(both, axis=0) * [0.5, 1]  # the picture is twice as wide as high
        is_apart = ~(np.abs(usual - marks[:, None]) <= reach).all(axis=2).any(axis=1)
        if not is_apart[0]:
            return None
        image = scatter(usual, marks[is_apart], _number(expected), other, field)
        caption = f"{field.label} (up) against {other.label}{among}"
        return Picture(caption, image=image, key=self._key("dot", expected))

    def _series(
        self,
        field: Field,
        time: Field | None,
        peers: np.ndarray,
        row: int,
        among: str,
        expected: Any,
    ) -> Picture | None:
        from .drawing import scatter

        time = time if time and time.kind != "text" else None
        steps = time.numbers if time else np.arange(1.0, len(peers) + 1)
        rows = np.flatnonzero(peers & ~np.isnan(field.numbers) & ~np.isnan(steps))
        rows = rows[np.argsort(steps[rows], kind="stable")]
        if row not in rows or len(rows) < 3:
            return None
        place = np.flatnonzero(rows == row)[0]
        rows = rows[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS + 1]
        points = np.column_stack([steps[rows], field.numbers[rows]])
        image = scatter(points, points[rows == row], _number(expected), time, field, joined=True)
        caption = f"{field.label} by {time.label if time else 'row'}{among}"
        return Picture(caption, image=image, key=self._key("dot", expected))

    def _counts(self, field: Field, rows: np.ndarray) -> pd.Series:
        """By the text to show. Numbers that are measured count as one value."""
        codes, words = field.words
        counts = np.bincount(codes[rows & (codes != MISSING)], minlength=len(words))
        found = pd.Series(counts, words, int).nlargest(_MOST_VALUES).rename(show_text)
        numbers = _finite(field.numbers[rows])
        if self._is_measured(field):
            found[f"a {field.kind}"] = len(numbers)
        else:
            for number, count in pd.Series(numbers).value_counts().iloc[: 4 * _FEW_VALUES].items():
                found[field.show_number(number)] = count
        found["(empty)"] = np.count_nonzero(field.gaps[rows])
        return found[found > 0].groupby(level=0).sum().sort_values(ascending=False, kind="stable")

    def _bars(
        self, field: Field, peers: np.ndarray, marked: np.ndarray, expected: Any, among: str
    ) -> Picture | None:
        counts = self._counts(field, peers)
        labels = dict.fromkeys("(empty)" if field.gaps[row] else field.show(row) for row in marked)
        suspects = [label for label in labels if label in counts][
            : 1 if among or expected is not None else _MOST_BARS - 2
        ]
        if not suspects or counts[suspects[0]] > _RARE * counts.iloc[0]:
            return None
        wanted = "" if expected is None else show_text(self.source.written(field.name, expected))
        roles = {wanted: "expected"} if wanted in counts else {}
        roles |= dict.fromkeys(suspects, "suspect")
        n_bars = _MOST_BARS if len(suspects[0]) < _LONG_LABEL else len(roles) + (len(roles) < 2)
        shown = counts[list(dict.fromkeys([*roles, *counts.index[:n_bars]]))[:n_bars]]
        bars = []
        for label, count in shown.sort_values(ascending=False, kind="stable").items():
            role = roles.get(label, "usual")
            other = suspects[0] if role == "expected" else wanted
            bars.append(
                Bar(excerpt(label, other), role, [(count / shown.max(), role)], f"{count:,}")
            )
        key = tuple(each for each in _ROLES if any(bar.role == each[0] for bar in bars))
        return Picture(f"{field.label}{among}, counted in {self.own}", tuple(bars), key=key)


def _thinned(values: np.ndarray, most: int) -> np.ndarray:
    if len(values) <= most:
        return values
    return values[np.random.default_rng(0).choice(len(values), most, replace=False)]


def _sample(numbers: np.ndarray) -> np.ndarray:
    return _finite(_thinned(numbers, _MOST_VALUES))


def _finite(numbers: np.ndarray) -> np.ndarray:
    return numbers[np.isfinite(numbers)]


def _number(value: Any) -> float:
    return np.nan if pd.isna(value) else read_value(value).low
