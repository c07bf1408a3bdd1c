"""The audit's issues in real tables, so that every change to them shows as a diff.

`UPDATE_SNAPSHOTS=1 pytest tests/test_snapshots.py` writes them again. Read the diff before you
commit it: a snapshot holds what the audit says, which need not be right.
"""

import json
import os
from pathlib import Path

import pytest

from benchmarks import findings, real_errors
from benchmarks.datasets import DataUnavailableError, data_folder, locate
from pyod_granular import audit

SNAPSHOTS = Path(__file__).parent / "snapshots"


def judged(folder):
    tables = findings.judged_tables()
    return {name: findings.path_of(entry, folder) for name, entry in tables if entry["findings"]}


def fixed_later(_):
    index = locate(real_errors.INDEX)
    names = [error["file"] for error in json.loads(index.read_text(encoding="utf-8"))]
    dirty = {"hospital_dirty.csv": data_folder() / "dirty/hospital_dirty.csv"}
    return {name: index.parent / name for name in names} | dirty


@pytest.mark.parametrize("tables", [judged, fixed_later])
def test_the_issues_are_those_of_the_snapshot(tables, tmp_path):
    try:
        paths = tables(tmp_path)
    except DataUnavailableError:
        pytest.skip("needs the data sets; set PYOD_GRANULAR_DATA")
    lines = []
    for name, path in sorted(paths.items()):
        issues = audit(path).issues.sort_index().itertuples()
        lines += [name, *(f"  {i.level:5} {i.n_rows:5} {i.Index[:70]!a}" for i in issues)]
    snapshot = SNAPSHOTS / f"{tables.__name__}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text("\n".join(lines) + "\n")
    assert lines == snapshot.read_text().splitlines()
