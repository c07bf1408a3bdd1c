"""The time of each feature, from Python and through the command, on a small and a large table."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from pyod_granular import HFSC, AdaptiveHFSC, MixedOD, audit, read_table

from . import real_tables
from .run import Run
from .synthetic import categories, numbers
from .timing import seconds

_AUDITED = {"gapminder": "dslabs", "flights": "nycflights13"}
_LONG = {"flights": "nycflights13", "military": "openintro", "Fertility": "AER"}


def feature_speed(run: Run) -> None:
    """Seconds for reading, the audit, its reports and the classifiers' explanations."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        audited = {
            item: _audit_times(real_tables.load(_AUDITED[item], item, None), folder)
            for item in filter(run.wants, _AUDITED)
        }
        classified = {
            data.name: _classifier_times(data.X, data.y, folder)
            for data in run.datasets("classification", ["credit_g", "adult"])
        }
        read = _reading_times(folder) if run.wants("reading") else {}
    for title, times in {"audit": audited, "classify": classified, "reading": read}.items():
        if times:
            run.table(f"feature_speed_{title}", pd.DataFrame(times))


def _command(*arguments: object) -> Callable:
    words = [sys.executable, "-m", "pyod_granular", *map(str, arguments)]
    return partial(subprocess.run, words, check=True, capture_output=True)


def _audit_times(X: pd.DataFrame, folder: Path) -> dict[str, float]:
    path, new, old = (folder / f"{name}.csv" for name in ("whole", "new", "old"))
    for table, target in ((X, path), (X[::2], new), (X[1::2], old)):
        table.to_csv(target, index=False)
    result, model = audit(path), MixedOD().fit(X)
    calls = {
        "read_table": partial(read_table, path),
        "audit": partial(audit, path),
        "detect": _command("detect", path),
        "audit, with a reference": partial(audit, new, reference=old),
        "detect --reference": _command("detect", new, "--reference", old),
        "MixedOD.explain": partial(model.explain, X),
        "MixedOD.suspect_cells": partial(model.suspect_cells, X),
    }
    for method, suffix in {"to_html": "html", "to_excel": "xlsx", "to_json": "json"}.items():
        report = folder / f"{len(X)}.{suffix}"
        calls[method] = partial(getattr(result, method), report)
        calls[f"detect -o {suffix}"] = _command("detect", path, "-o", report)
    return {name: seconds(call) for name, call in calls.items()}


def _classifier_times(X: pd.DataFrame, y: np.ndarray, folder: Path) -> dict[str, float]:
    path, calls = folder / "labelled.csv", {}
    X.assign(label=y).to_csv(path, index=False)
    for model in (AdaptiveHFSC().fit(X, y), HFSC().fit(X, y)):
        name = type(model).__name__
        for method in ("predict", "explain", "reasons"):
            calls[f"{name}.{method}"] = partial(getattr(model, method), X)
        calls[f"{name}.suspect_labels"] = partial(model.suspect_labels, X, y)
    calls["classify -o"] = _command("classify", path, "--target", "label", "-o", folder / "out.csv")
    return {name: seconds(call) for name, call in calls.items()}


def _reading_times(folder: Path) -> dict[str, dict[str, float]]:
    """pandas is told the layout, the decimal mark and the dates, which `read_table` finds out.

    The real tables, cut or repeated to 500,000 rows, it reads with no options.
    """
    X = pd.DataFrame(numbers(1_000_000, 5).round(2)).add_prefix("x").join(categories(1_000_000, 3))
    X["date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(X.index % 1000, "D")
    short, long, local, book = (folder / name for name in ("a.csv", "b.csv", "c.csv", "d.xlsx"))
    X[:1000].to_csv(short, index=False)
    X.to_csv(long, index=False)
    notation = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"}
    local.write_text("Sales\n\n" + X.to_csv(index=False, **notation))
    X[:50_000].to_excel(book, index=False)
    read_csv = partial(pd.read_csv, parse_dates=["date"])
    files = {
        "CSV, 1,000 rows": (short, read_csv),
        "CSV, a million rows": (long, read_csv),
        "the same, in German notation": (local, partial(read_csv, skiprows=2, **notation)),
        "xlsx, 50,000 rows": (book, pd.read_excel),
    }
    for item, package in _LONG.items():
        table = real_tables.load(package, item, None)
        table.iloc[np.arange(500_000) % len(table)].to_csv(folder / f"{item}.csv", index=False)
        files[item] = folder / f"{item}.csv", pd.read_csv
    return {
        name: {
            "read_table": seconds(partial(read_table, path)),
            "pandas": seconds(partial(peer, path)),
        }
        for name, (path, peer) in files.items()
    }
