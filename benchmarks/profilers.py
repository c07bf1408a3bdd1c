"""The audit beside the profilers that a user would run instead, on the tables with real errors.

A profiler points at no cell, so it is judged more kindly: it shows an error if the wrong value is
printed anywhere in its column's part of the report.
"""

import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pyod_granular import audit

from .real_errors import known_errors, rank_of
from .run import Run


class Profiler(NamedTuple):
    package: str
    page: Callable[[pd.DataFrame], str]
    columns: str  # the XPath of the columns' parts, in their order


def _ydata(X: pd.DataFrame) -> str:
    from ydata_profiling import ProfileReport

    return ProfileReport(X, progress_bar=False).to_html()


def _skrub(X: pd.DataFrame) -> str:
    from skrub import TableReport

    return TableReport(X, verbose=0, plot_distributions=True).html()  # also beyond 30 columns


PROFILERS = {
    "ydata-profiling": Profiler("ydata_profiling", _ydata, "//div[@class='variable']"),
    "skrub": Profiler("skrub", _skrub, "//div[@data-role='selectable-column']"),
}


def shows(error: dict, X: pd.DataFrame, page: str, columns: str) -> bool:
    """Every column's count of gaps shows a gap, and a list of duplicates shows an exact copy."""
    import lxml.html  # of the `cli` extra, which other benchmarks do without

    root = lxml.html.fromstring(page)
    parts = dict(zip(X.columns.str.strip(), root.xpath(columns), strict=True))

    def shows_cell(row: int, column: str | None, wrong: str, right: str | None) -> bool:
        if column is None:
            return bool(root.xpath("//*[@id='duplicate']")) and X.duplicated(keep=False)[row - 1]
        if pd.isna(X.iloc[row - 1, list(parts).index(column)]):
            return True
        texts = pd.Series(parts[column].xpath(".//text() | .//@title"), dtype=object).str.strip()
        if pd.notna(number := pd.to_numeric(wrong, errors="coerce")):
            rounded = {float(f"{number:.{n_digits}g}") for n_digits in range(3, 18)}
            return pd.to_numeric(texts.str.replace(",", ""), errors="coerce").isin(rounded).any()
        is_case = wrong.lower() == str(right).lower()  # otherwise lower case will do
        return texts.isin(
            {wrong.strip(), (wrong if is_case else wrong.lower()).strip()} - {""}
        ).any()

    return any(shows_cell(**cell) for cell in error["cells"])


def _judged(name: str, error: dict, path: Path) -> dict[str, float]:
    """The time is from the file to an HTML page."""
    start = time.perf_counter()
    if name == "audit":
        result = audit(path)
        with tempfile.TemporaryDirectory() as folder:
            result.to_html(Path(folder, "report.html"))
        return {"seconds": time.perf_counter() - start, "shown": bool(rank_of(error, result))}
    X = pd.read_csv(path, sep=None, engine="python", encoding_errors="replace")
    page = PROFILERS[name].page(X)
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "shown": shows(error, X, page, PROFILERS[name].columns)}


def profilers(run: Run) -> None:
    """Time and real errors shown, beside ydata-profiling and skrub if they are installed."""
    names = ["audit", *(name for name, each in PROFILERS.items() if find_spec(each.package))]
    rows = {}
    for error, path in known_errors(run):
        for name in names:
            if len(rows) < len(names):  # so that importing and compiling are not timed
                _judged(name, error, path)
            rows[error["file"], name] = _judged(name, error, path)
    if rows:
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["table", "tool"])
        run.table("profilers_by_table", table.unstack(), show=False)
        figures = {"shown": "sum", "seconds": ["median", "max", "sum"]}
        run.table("profilers", table.groupby("tool").agg(figures))
