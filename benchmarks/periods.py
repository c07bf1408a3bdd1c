"""Real periods of real tables, each checked against the one before it and the six before it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyod_granular import audit

from .changes import FAULTS, broken_batches, candidates
from .real_tables import load
from .run import Run, with_mean

_MOST_ROWS, _N_BATCHES = 4000, 5  # of one period, and of one table


def _by(column: str, unit: str) -> Callable:
    return lambda X: pd.to_datetime(X[column]).dt.tz_localize(None).dt.to_period(unit)


TABLES: dict[str, Callable] = {
    "nycflights13/flights": lambda X: X.month,
    "nycflights13/weather": lambda X: X.month,
    "carData/MplsStops": _by("date", "M"),
    "modeldata/hotel_rates": _by("arrival_date", "M"),
    "modeldata/Chicago": _by("date", "Y"),
    "gt/pizzaplace": _by("date", "W"),
    "openintro/birds": _by("date", "Q"),
    "plyr/baseball": lambda X: X.year,
    "dslabs/gapminder": lambda X: X.year,
    "medicaldata/covid_testing": lambda X: X.pan_day // 7,
}


class Task(NamedTuple):
    table: str
    n_periods: int  # in the reference
    batch: pd.DataFrame
    reference: pd.DataFrame
    latest: pd.DataFrame  # the reference's last period


def _junk(cells: pd.Series, rng: np.random.Generator) -> list[str]:
    return ["".join(each) for each in rng.choice(list("abcxyz#@!%"), (len(cells), 6))]


def _placeholders(cells: pd.Series, rng: np.random.Generator) -> pd.Series:
    return cells.mask(rng.random(len(cells)) < 0.5, -999 if cells.dtype.kind in "if" else "unknown")


def broken(task: Task, rng: np.random.Generator) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each kind of breakage, in a column that varies in both tables."""
    X, columns, earlier = task.batch, candidates(task.batch), candidates(task.reference)
    spoils = {name: FAULTS[name] for name in ("empty", "stuck", "times 100")}
    for fault, change in (("junk", _junk), ("placeholders", _placeholders)):
        spoils[fault] = "varied", lambda X, name, rng, f=change: X.assign(**{name: f(X[name], rng)})
    for fault, (needs, spoil) in spoils.items():
        if names := [name for name in columns[needs] if name in earlier[needs]]:
            name = str(rng.choice(names))
            yield fault, name, spoil(X, name, rng)
    yield "doubled", "", pd.concat([X, X]).sort_index().reset_index(drop=True)
    yield "sent again", "", task.latest


def tasks(run: Run) -> Iterator[Task]:
    for name, period_of in TABLES.items():
        if run.wants(name):
            X = load(*name.split("/"), most_rows=None)
            periods = [part for _, part in X.groupby(period_of(X))]
            share = min(_MOST_ROWS / np.median(list(map(len, periods))), 1)
            periods = [part.sample(frac=share, random_state=0).sort_index() for part in periods]
            for at in np.linspace(max(6, len(periods) // 3), len(periods) - 2, _N_BATCHES).astype(
                int
            ):
                for n_periods in (1, 6):
                    reference = pd.concat(periods[at - n_periods : at], ignore_index=True)
                    yield Task(name, n_periods, periods[at], reference, periods[at - 1])


def real_periods(run: Run) -> None:
    """The share of fair periods that fail or list many rows, and of broken ones that fail."""
    rows, rng = [], np.random.default_rng(0)
    for task in tasks(run):
        result = audit(task.batch, task.reference)
        row = {"table": task.table, "periods": task.n_periods, "fair, fails": not result.ok}
        row["fair, over a quarter listed"] = result.cells.row.nunique() > len(task.batch) / 4
        row["fair, doubtful changes"] = (result.changes.level == "doubt").sum()
        row |= {
            f"{fault}, fails": not audit(X, task.reference).ok for fault, _, X in broken(task, rng)
        }
        rows.append(row)
    if rows:
        results = pd.DataFrame(rows).set_index(["table", "periods"]).astype(float)
        run.table("periods_by_table", results.groupby("table").mean(), show=False)
        run.table("periods", with_mean(results.groupby("periods").mean()).T)


def periods_and_splits(run: Run) -> None:
    """Whether fair batches pass and broken ones fail: real periods, and then random splits."""
    real_periods(run)
    broken_batches(run)
