"""The audit on ten errors of each of its kinds, planted in real tables that suit the kind."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pandas as pd

from pyod_granular import MixedOD, audit

from . import real_tables
from .run import Run, with_mean

N_ERRORS = 10


@cache
def table(name: str) -> pd.DataFrame:
    """One of the 13 real tables. None has a running total or a count of flags, so two get one."""
    package = next(key for key, items in real_tables.DEVELOPED_ON.items() if name in items)
    if name == "weather":
        X = real_tables.load(package, name, None).query("month <= 3").reset_index(drop=True)
        X["wind"] = X.wind_speed.fillna(0).clip(upper=50).round()
        return X.assign(wind_run=X.groupby("origin").wind.cumsum())
    X = real_tables.load(package, name)
    if name == "wa_churn":
        X["n_flags"] = X[["partner", "dependents", "phone_service", "paperless_billing"]].sum(
            axis=1
        )
    if name == "hotel_rates":
        nights = X.stays_in_week_nights + X.stays_in_weekend_nights
        left = pd.to_datetime(X.arrival_date) + pd.to_timedelta(nights, "D")
        X["departure_date"] = left.dt.strftime("%Y-%m-%d")
    return X


def changed(column: str, change: Callable, suits: Callable = pd.notna) -> Callable:
    """`change` takes a cell, its row and a generator. `suits` takes the column."""

    def plant(X: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
        rows = rng.choice(np.flatnonzero(suits(X[column]) & X[column].notna()), N_ERRORS, False)
        cells = X[column].astype(object)
        cells[rows] = [change(X.at[row, column], X.loc[row], rng) for row in rows]
        return X.assign(**{column: cells.infer_objects()}), rows

    return plant


def borrowed(column: str) -> Callable:
    """Another row's value, which differs."""

    def plant(X: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
        cells = X[column].dropna()
        return changed(column, lambda own, *_: rng.choice(cells[cells != own].to_numpy()))(X, rng)

    return plant


def inserted(make: Callable) -> Callable:
    def plant(X: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
        places = rng.choice(len(X), N_ERRORS, False)
        added = make(X, places).set_axis(places + 0.5)
        whole = pd.concat([X, added]).sort_index()
        return whole.reset_index(drop=True), np.flatnonzero(whole.index % 1)

    return plant


def moved(source: str, target: str) -> Callable:
    def plant(X: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
        dirty, rows = changed(target, lambda _, row, __: row[source])(X, rng)
        return dirty.assign(**{source: dirty[source].mask(dirty.index.isin(rows))}), rows

    return plant


def _off(value: float, _: pd.Series, rng: np.random.Generator) -> float:
    return round(value * rng.choice([0.8, 0.9, 1.1, 1.2]) + rng.choice([-2, 2]), 2)


def _misspelt(text: str, _: pd.Series, rng: np.random.Generator) -> str:
    word = max(text.split(), key=len)
    at = rng.integers(1, len(word) - 2)
    slips = word[at + 1 :], word[at] + word[at:], word[at + 1] + word[at] + word[at + 2 :]
    return text.replace(word, word[:at] + slips[rng.integers(3 - (word[at] == word[at + 1]))])


def _has_long_word(cells: pd.Series) -> pd.Series:
    return cells.str.contains(r"(?:^| )[A-Za-z]{6,}(?: |$)") & cells.str.contains(" ")


def _earlier(_: str, row: pd.Series, rng: np.random.Generator) -> str:
    return f"{pd.Timestamp(row.arrival_date) - pd.Timedelta(days=rng.integers(1, 9)):%Y-%m-%d}"


def _is_positive(cells: pd.Series) -> pd.Series:
    return cells > 0


def _each(make: Callable, **columns: str) -> list[tuple[str, Callable]]:
    return [(name, make(column)) for name, column in columns.items()]


def _changing(change: Callable, suits: Callable = pd.notna, **columns: str) -> list:
    return _each(partial(changed, change=change, suits=suits), **columns)


_COPY = inserted(lambda X, places: X.loc[places])
_HEADER = inserted(lambda X, places: pd.DataFrame([X.columns] * len(places), columns=X.columns))
KINDS: dict[str, list[tuple[str, Callable]]] = {
    "copied row": [(name, _COPY) for name in ("ames", "flights", "birds")],
    "header row": [(name, _HEADER) for name in ("planes", "gapminder")],
    "repeated key": _each(borrowed, planes="tailnum", MplsStops="idNum", gapminder="year"),
    "missing key": _changing(lambda *_: None, planes="tailnum", MplsStops="idNum"),
    "respelt key": _changing(lambda key, *_: key.replace("-", ""), MplsStops="idNum"),
    "sum": _changing(_off, loans_full_schema="paid_total", flights="minute"),
    "product": _changing(_off, mlc_churn="total_day_charge"),
    "count of flags": _changing(lambda count, *_: (count + 1) % 5, wa_churn="n_flags"),
    "step": _changing(lambda wind, *_: wind + 3, weather="wind"),
    "order": _changing(_earlier, hotel_rates="departure_date"),
    "sign": _changing(
        lambda value, *_: -value, _is_positive, ames="Lot_Area", diamonds="price", birds="speed"
    ),
    "placeholder": _changing(lambda *_: -999, covid_testing="age", flights="dep_delay"),
    "dependency": _each(borrowed, gapminder="region", planes="type", birds="operator"),
    "running total": _changing(lambda total, *_: total - 200, weather="wind_run"),
    "spike": _changing(
        lambda value, *_: value + 25, weather="pressure", gapminder="life_expectancy"
    ),
    "date out of sequence": _changing(
        lambda date, *_: f"{int(date[:4]) + 1}{date[4:]}", weather="time_hour", MplsStops="date"
    ),
    "misspelt word": _changing(
        _misspelt,
        _has_long_word,
        birds="operator",
        loans_full_schema="emp_title",
        MplsStops="neighborhood",
    ),
    "slip of case": _changing(
        lambda text, *_: text.lower(), gapminder="country", planes="manufacturer"
    ),
    "stray space": _changing(lambda text, *_: text + " ", planes="tailnum", gapminder="region"),
    "garbled letters": _changing(
        lambda text, *_: text[:2] + "Ã©" + text[3:], birds="remarks", ames="Neighborhood"
    ),
    "shifted": [("planes", moved("type", "year")), ("gapminder", moved("continent", "region"))],
}


def rule_breaks(run: Run) -> None:
    """Of ten errors of each kind, how many the audit lists, and how many MixedOD alone."""
    rows = []
    for kind, tasks in KINDS.items():
        for name, plant in tasks if run.wants(kind) else ():
            for seed in range(run.seeds):
                X, wrong = plant(table(name), np.random.default_rng(seed))
                result = audit(X)
                lists = result.cells, MixedOD().fit(X).suspect_cells(X)
                rows.append((kind, name, *(np.isin(wrong, each.row).sum() for each in lists)))
    if rows:
        results = pd.DataFrame(rows, columns=["kind", "table", "audit", "MixedOD alone"])
        results = results.groupby(["kind", "table"], sort=False).mean()
        run.table("rule_breaks_by_table", results, show=False)
        run.table("rule_breaks", with_mean(results.groupby("kind", sort=False).mean()))
