"""The audit on errors that maintainers really fixed, in the tables as they were before."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from pyod_granular import audit
from pyod_granular.auditing import AuditResult

from .datasets import DataUnavailableError, locate
from .run import Run

INDEX = {"file": "real_errors/errors.json", "source": "git histories; see docs/benchmarks.md"}
_BY_ROW = ("repeated key", "copied row", "shifted cells")


def rank_of(error: dict, result: AuditResult) -> int | None:
    """The place, from 1, of the first issue that lists one of the error's cells.

    For a copy, a repeated key or shifted cells, the row or its twin will do.
    """
    cells, wrong = result.cells, {(cell["row"], cell["column"]) for cell in error["cells"]}
    rows = {row for row, column in wrong if column is None or error["kind"] in _BY_ROW}
    rows |= set(error["twin_rows"] if error["kind"] in _BY_ROW else ())
    holds = [
        row in rows or (row, name) in wrong
        for row, name in zip(cells.row, cells.column, strict=True)
    ]
    issues = cells.issue[holds] if any(holds) else []
    return min((result.issues.index.get_loc(issue) + 1 for issue in set(issues)), default=None)


def known_errors(run: Run) -> Iterator[tuple[dict, Path]]:
    """Each error, and the table that holds it."""
    try:
        index = locate(INDEX)
    except DataUnavailableError as error:
        print(f"Skipped the real errors: {error}")
        return
    for error in json.loads(index.read_text(encoding="utf-8")):
        if run.wants(error["file"]):
            yield error, index.parent / error["file"]


def real_errors(run: Run) -> None:
    """How many of 40 real errors the audit finds, and how long its lists are."""
    rows = {}
    for error, path in known_errors(run):
        result = audit(path)
        rows[error["file"]] = {
            "kind": error["kind"],
            "rank": rank_of(error, result),
            "issues": len(result.issues),
            "errors": (result.issues.level == "error").sum(),
            "share of rows": result.cells.row.nunique() / result.subject.n_rows,
        }
    if rows:
        tables = pd.DataFrame(rows).T.infer_objects().astype({"rank": float})
        run.table("real_errors_by_table", tables, show=False)
        figures = {
            "found": tables["rank"].notna().mean(),
            "within the first ten issues": (tables["rank"] <= 10).mean(),
            "median issues": tables.issues.median(),
            "median share of rows": tables["share of rows"].median(),
        }
        run.table("real_errors", pd.DataFrame({f"{len(tables)} tables": figures}))
