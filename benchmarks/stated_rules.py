"""Rules files: whether drafts last, whether their contracts agree, and how fast they run."""

import json
import shutil
import subprocess
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from pyod_granular import audit
from pyod_granular.auditing.stated.enforcing import enforce
from pyod_granular.auditing.stated.parsing import read_rules
from pyod_granular.auditing.subject import Subject
from pyod_granular.table.declarations import Declaration

from .periods import broken, tasks
from .real_tables import load
from .run import Run, with_mean
from .timing import seconds

_N_ROWS = 1_000_000
_FLIGHTS = {
    "key": ["id"],
    "columns": {
        "origin": {"values": ["EWR", "JFK", "LGA"], "required": True},
        "carrier": {"required": True},
        "tailnum": {"pattern": "[A-Z][0-9A-Z]{4,5}"},
        "distance": {"min": 0, "required": True},
        "minute": {"min": 0, "max": 59},
    },
    "rules": ["sched_dep_time = 100 * hour + minute", "air_time <= distance", "flight -> flight2"],
}


def _n_broken(X: pd.DataFrame, rules: dict) -> int:
    """Of the stated rules alone, those that fail a batch. Encoding the columns is part of it."""
    stated = read_rules(rules, X.columns)
    subject = Subject(X[[name for name in stated.places if name in X]], Declaration())
    with warnings.catch_warnings(action="ignore"):
        found = [each for each in enforce(stated, subject) if each.stated == "error"]
    return sum(len(each.violations.rows) > 0 for each in found) + len(stated.places.keys() - set(X))


def drafts(run: Run) -> None:
    """The share of the tables that pass the rules drafted from themselves, or from earlier ones."""
    rows = []
    for task in tasks(run):
        text = audit(task.reference).to_rules()
        rules = yaml.safe_load(text)
        row = {"table": task.table, "lines": len(text.splitlines())}
        for name, X in (("own table", task.reference), ("next period", task.batch)):
            row[f"{name} keeps them"] = not _n_broken(X, rules)
        row["next period passes the whole audit"] = audit(task.batch, rules=rules).ok
        rows.append(row)
    if rows:
        run.table("drafts", with_mean(pd.DataFrame(rows).groupby("table").mean()))


def _tested(contract: dict, X: pd.DataFrame) -> bool:
    """Whether `datacontract test` passes the rows. It validates the contract first."""
    with tempfile.TemporaryDirectory() as folder:
        data, file, output = (Path(folder, name) for name in ("x.parquet", "c.yaml", "out.json"))
        X.to_parquet(data, index=False)
        server = {"server": "local", "type": "local", "format": "parquet", "path": str(data)}
        file.write_text(yaml.safe_dump(contract | {"servers": [server]}))
        command = ["datacontract", "test", file, "--output-format", "json", "--output", output]
        subprocess.run(command, capture_output=True, check=False)
        return json.loads(output.read_text())["result"] in ("passed", "warning")


def contracts(run: Run) -> None:
    """Whether `datacontract test` passes and fails the batches that the rules do."""
    if not shutil.which("datacontract"):
        print("Skipped contracts: install datacontract-cli[duckdb], in an environment of its own.")
        return
    rows, rng = [], np.random.default_rng(0)
    for task in {task.table: task for task in tasks(run)}.values():
        result = audit(task.reference)
        with warnings.catch_warnings(action="ignore"):
            rules, contract = map(yaml.safe_load, (result.to_rules(), result.to_contract()))
        spoilt = [(fault, X) for fault, _, X in broken(task, rng)]
        for batch, X in [("own", task.reference), ("next", task.batch), *spoilt]:
            mixed = [name for name in X if pd.api.types.infer_dtype(X[name]).startswith("mixed")]
            X = X.astype(dict.fromkeys(mixed, "string"))
            ours, theirs = not _n_broken(X, rules), _tested(contract, X)
            rows.append((task.table, batch, ours, theirs, ours == theirs))
    if rows:
        results = pd.DataFrame(rows, columns=["table", "batch", "rules", "contract", "agree"])
        run.table("contracts_by_batch", results, show=False)
        run.table("contracts", with_mean(results.groupby("table").mean(numeric_only=True)))


def _pandera(X: pd.DataFrame) -> int:
    import pandera.pandas as pa

    pattern = _FLIGHTS["columns"]["tailnum"]["pattern"] + "$"
    columns = {
        "id": pa.Column(unique=True),
        "origin": pa.Column(checks=pa.Check.isin(_FLIGHTS["columns"]["origin"]["values"])),
        "carrier": pa.Column(),
        "tailnum": pa.Column(checks=pa.Check.str_matches(pattern), nullable=True),
        "distance": pa.Column(checks=pa.Check.ge(0)),
        "minute": pa.Column(checks=pa.Check.in_range(0, 59), nullable=True),
    }
    across = [
        lambda X: X.sched_dep_time == 100 * X.hour + X.minute,
        lambda X: ~(X.air_time > X.distance),
        lambda X: X.groupby("flight").flight2.transform("nunique") <= 1,
    ]
    try:
        pa.DataFrameSchema(columns, list(map(pa.Check, across))).validate(X, lazy=True)
    except pa.errors.SchemaErrors as errors:
        return len(errors.schema_errors)
    return 0


def rules_speed(run: Run) -> None:
    """A million flights, as they are and with a broken cell in one row of a thousand."""
    X = load("nycflights13", "flights", most_rows=None).sample(
        _N_ROWS, replace=True, random_state=0
    )
    X = X.reset_index(drop=True).assign(id=range(_N_ROWS), flight2=lambda X: X.flight % 100)
    spoilt = X.assign(minute=X.minute.mask(X.index % 1000 == 0, 60))
    rows = {}
    for name, table in {"clean": X, "broken": spoilt}.items():
        calls = {"ours": partial(_n_broken, table, _FLIGHTS), "pandera": partial(_pandera, table)}
        rows[name] = {f"{who}, rules broken": call() for who, call in calls.items()}
        rows[name] |= {who: min(seconds(call) for _ in range(3)) for who, call in calls.items()}
    run.table("rules_speed", pd.DataFrame(rows).T.eval("speedup = pandera / ours"))
