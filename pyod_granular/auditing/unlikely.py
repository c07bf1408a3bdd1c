"""MixedOD's suspect cells, as violations."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import partial
from numbers import Real

import numpy as np
import pandas as pd

from ..rules.field import Field, present
from ..rules.fields import Fields
from ..rules.repairs import number_between
from ..rules.rule import FORM, SLIP, TENDENCY, UNCLEAR, Plot, Suspect, Violations
from .findings import Observed

_SLIPPED, _CLOSE = "wrong by its sign or a power of ten", 0.03  # of the predicted value
_BY_CHANCE = 0.25  # of a column's suspect cells; up to so many may fit that way by accident
_REMOTE = 3  # times as far from the median as any other value, or as small
_LEARNED = re.compile(r"; (typical|about |only |rare, |in \d|an odd |not an? |\d[\d,]* of )")


def observations(suspects: pd.DataFrame, fields: Fields, usual: Fields) -> Iterator[Observed]:
    """From `suspect_cells(causes=True)` by position. It was fitted on the `usual` rows."""
    n_suspects = Counter(suspects.column)
    for (name, check, context), cells in suspects.groupby(
        ["column", "check", "context"], sort=False
    ):
        field, fault = fields[name], "far out" if check == "Far" else cells.fault.iloc[0]
        if fields is not usual:
            reasons = list(map(by_the_reference, cells.reason))
            if check == "CategoryContext":
                reasons = _with_own_counts(reasons, cells.row.to_numpy(int), field, context, fields)
            cells = cells.assign(reason=reasons)
        # A regression's estimate is in the reason, but is no value to write into a cell.
        mended = (
            cells.expected if check == "CategoryContext" else pd.Series(None, cells.index, object)
        )
        looks = np.full(len(cells), SLIP if check == "Hours" else UNCLEAR)
        if check == "Far":
            looks[_are_remote(field, usual[name], cells.row.to_numpy(int))] = SLIP
        if check in ("Far", "NumberContext") and not field.is_named_as_key:
            mended[:] = list(map(partial(_with_point_moved, field), cells.value, cells.expected))
            if mended.count() < _BY_CHANCE * n_suspects[name]:
                mended[looks != SLIP] = None
            slips = mended.notna().to_numpy()
            yield _observed(
                field, _SLIPPED, context, cells.assign(expected=mended)[slips], looks[slips]
            )
        yield _observed(field, fault, context, cells.assign(expected=mended), looks)


def by_the_reference(reason: str) -> str:
    """A detector's reason for one cell of a batch, saying whose counts and ranges it gives."""
    if reason.endswith("never seen in training"):
        return reason.removesuffix("training") + "the reference"
    if reason.endswith((" rows)?", " row)?")):
        return reason.removesuffix(")?") + " of the reference)?"
    return f"{reason} in the reference" if _LEARNED.search(reason) else reason


def _with_own_counts(
    reasons: list[str],
    rows: np.ndarray,
    field: Field,
    context: tuple[Hashable, ...],
    fields: Fields,
) -> list[str]:
    """What the reference never had may be common in the batch, as on a new route."""
    given = [fields[name] for name in context]
    codes = pd.DataFrame(dict(enumerate(each.codes for each in (*given, field))))
    n_like, n_same = (
        codes.groupby(list(names))[0].transform("size").to_numpy()[rows]
        for names in (codes.columns[:-1], codes.columns)
    )
    return [
        f"{why}; in this batch, {same:,} of {like:,} such rows have this value"
        if same > 1 and all(f" {each.state(row)} " in why for each in given)  # not for a range
        else why
        for why, row, like, same in zip(reasons, rows, n_like, n_same, strict=True)
    ]


def _observed(
    field: Field,
    fault: str,
    context: tuple[Hashable, ...],
    cells: pd.DataFrame,
    looks: np.ndarray | int,
) -> Observed:
    repairs = [None if pd.isna(each) is True else each for each in cells.expected]
    reasons = cells.reason.tolist()
    if fault == _SLIPPED:
        reasons = [
            f"{why}; {field.show_number(right)} would fit its row"
            for why, right in zip(reasons, cells.expected, strict=True)
        ]
    plot = Plot("scatter", field.name, context[0]) if context else Plot("values", field.name)
    plot = plot._replace(form="hours") if fault == "at an odd hour" else plot
    suspects, details = [Suspect(field.name, repairs)], None
    if fault == "far out" and field.kind != "interval":  # a verdict on one end is none on the other
        numbers = field.numbers[cells.row.to_numpy(int)]
        details = np.where(numbers > np.nanmedian(field.numbers), "high", "low").tolist()
    found = Violations(
        cells.row.to_numpy(int),
        field.n_present,
        lambda case: reasons[case.at],
        suspects,
        looks,
        details,
        plot,
    )
    return Observed(
        (field.name,), fault, context, found, strength=FORM if fault == _SLIPPED else TENDENCY
    )


def _with_point_moved(field: Field, value: object, predicted: object) -> float | None:
    """What a far value's row predicts, if the two differ only by a sign or a power of ten."""
    if not (isinstance(value, Real) and isinstance(predicted, Real) and predicted):
        return None
    low, high = sorted(float(predicted) * (1 + side * _CLOSE) for side in (-1, 1))
    mended = number_between(float(value), low, high)
    return None if mended and field.is_whole and mended % 1 else mended


def _are_remote(field: Field, usual: Field, rows: np.ndarray) -> np.ndarray:
    """Whether a gap parts each from the other values that is several times their whole reach."""
    values, others = field.numbers[rows], present(usual.numbers)
    if field.is_named_as_key or not len(others) or field.kind == "interval":
        return np.zeros(len(rows), bool)
    if field.kind == "date":  # outside its plausible period
        return np.ones(len(rows), bool)
    middle, is_remote = np.median(others), np.zeros(len(rows), bool)
    others = others[~np.isin(others, values)]
    scales = [(np.abs(values - middle), np.abs(others - middle).max(initial=0))]
    # A value may also be in too large a unit.
    if not field.is_label and 0 < others.min(initial=np.inf) > others.max(initial=0) / 1000:
        scales.append((1 / np.where(values > 0, values, np.inf), 10 / others.min()))
    for sizes, reach in scales:
        ladder = np.unique(np.append(sizes[sizes > reach], reach))
        if reach and len(beyond := ladder[1:][ladder[1:] > _REMOTE * ladder[:-1]]):
            is_remote |= sizes >= beyond[0]
    return is_remote
