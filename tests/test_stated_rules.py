"""Rules files: drafting them, enforcing them, and writing them as data contracts."""

import sqlite3
import warnings

import numpy as np
import pandas as pd
import pytest
import yaml

from pyod_granular import audit
from pyod_granular.cli import main

RULES = """\
time: placed
key: [order_id]
columns:
  region: {values: [north, NO, 01, 1e3], required: true}
  qty: {min: 1, max: 20}
  sku: {pattern: '[A-Z]{2}-\\d{4}'}
rules:
  - total = qty * price
  - zip -> state
  - {rule: placed <= paid, level: doubt}
  - "`net weight` <= gross"
"""


def orders(n_rows=600, first=0, seed=0):
    rng = np.random.default_rng(seed)
    qty, price = rng.integers(1, 10, n_rows), rng.lognormal(3, 0.8, n_rows).round(2)
    placed = pd.Timestamp("2025-01-01") + pd.to_timedelta((first + np.arange(n_rows)) // 6, "D")
    zips, net = rng.integers(0, 30, n_rows), rng.lognormal(1, 0.5, n_rows).round(1)
    return pd.DataFrame(
        {
            "order_id": first + 1000 + np.arange(n_rows),
            "placed": placed,
            "paid": placed + pd.to_timedelta(rng.integers(0, 20, n_rows), "D"),
            "region": rng.choice(["north", "NO", "01", "1e3"], n_rows),
            "sku": [f"{'ABC'[each % 3]}X-{each:04}" for each in rng.integers(0, 9999, n_rows)],
            "qty": qty,
            "price": price,
            "total": (qty * price).round(2),
            "zip": [f"Z{each:03}" for each in zips],
            "state": np.take(["Ohio", "Iowa", "Utah"], zips % 3),
            "net weight": net,
            "gross": (net + rng.exponential(0.5, n_rows)).round(1),
        }
    )


def with_cell(X, column, value, row=0):
    X = X.copy()
    X[column] = X[column].astype(object)
    X.loc[row, column] = value
    return X.infer_objects()


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "rules.yaml").write_text(RULES)
    return tmp_path / "rules.yaml"


def errors(result):
    return result.issues.query("level == 'error'").kind.tolist()


BREAKS = [
    ("region", "nowhere", "not one of the usual values"),
    ("region", "1", "not one of the usual values"),
    ("region", None, "gap"),
    ("qty", 21, "out of bounds"),
    ("sku", "AX-12345", "odd form"),
    ("total", 9999.0, "broken formula"),
    ("gross", 0.0, "out of order"),
    ("order_id", None, "missing key"),
]


@pytest.mark.parametrize("n_rows", [1, 3, 300])
def test_a_batch_that_keeps_the_rules_passes(rules, n_rows):
    assert errors(audit(orders(n_rows), rules=rules)) == []


@pytest.mark.parametrize("n_rows", [1, 300])
@pytest.mark.parametrize(("column", "value", "kind"), [*BREAKS, ("price", "ten", "not a number")])
def test_a_stated_rule_holds_for_any_number_of_rows(rules, n_rows, column, value, kind):
    result = audit(with_cell(orders(n_rows), column, value), rules=rules)
    assert kind in errors(result)
    assert 0 in result.cells.row.tolist()


def test_rules_across_rows_hold_for_two(rules):
    X = orders(2).assign(zip="Z001", state=["Ohio", "Iowa"], order_id=7)
    assert not audit(X.assign(state="Ohio"), rules=rules).ok
    assert errors(audit(X.assign(order_id=[7, 8]), rules=rules)) == ["contradiction"]


@pytest.mark.parametrize("reference", [None, orders(first=-600, seed=1)])
def test_a_rule_that_every_row_breaks_is_an_issue_still(rules, reference):
    result = audit(orders().eval("total = total + 1"), reference, rules=rules)
    assert result.issues.set_index("kind").n_rows["broken formula"] == 600


def test_a_stated_level_replaces_the_learned_one(rules):
    X = with_cell(orders(), "paid", pd.Timestamp("2025-01-01"), row=500)
    assert errors(audit(X)) == ["out of order"]
    result = audit(X, rules=rules)
    assert result.ok
    assert not result.passes("doubt")


def test_a_listed_value_is_no_misspelling_and_other_checks_still_run():
    X = with_cell(with_cell(orders(), "region", "norht"), "price", -999.0, row=5)
    stated = {"columns": {"region": {"values": ["north", "norht", "NO", "01", "1e3"]}}}
    assert set(audit(X).cells.row) >= {0, 5}
    result = audit(X, rules=stated)
    assert set(result.cells.row[result.cells.issue.map(result.issues.level) == "error"]) == {5}


def test_listed_numbers_and_flags_go_by_value(tmp_path):
    (tmp_path / "x.csv").write_text("size,ok\n1.50,TRUE\n2.0,false\n")
    stated = {"columns": {"size": {"values": [1.5, "2.00"]}, "ok": {"values": [True, False]}}}
    assert audit(tmp_path / "x.csv", rules=stated).ok
    assert not audit(pd.DataFrame({"size": [3], "ok": True}), rules=stated).ok


def test_an_ignored_issue_is_only_noted():
    X = with_cell(orders(), "state", "Ohio ", row=int(orders().state.eq("Ohio").argmax()))
    (name,) = audit(X).issues.query("kind == 'stray spaces'").index
    for ignored in (name, "stray spaces"):
        result = audit(X, rules={"ignore": [ignored]})
        assert "stray spaces" not in result.issues.kind.tolist()
        assert any(name in note for note in result.notes)
    assert not audit(with_cell(X, "total", 1e6), rules={"ignore": ["stray spaces"]}).ok


def test_ignored_spaces_break_no_stated_list():
    stated = {"columns": {"state": {"values": ["Ohio"]}}, "ignore": ["stray spaces: state"]}
    assert audit(pd.DataFrame({"state": ["Ohio ", "Ohio", None], "n": [3, 1, 2]}), rules=stated).ok
    assert not audit(pd.DataFrame({"state": ["Utah "], "n": 1}), rules=stated).ok


def test_a_change_is_ignored_by_its_id():
    old, X = orders(), orders(first=600, seed=1).drop(columns="sku")
    assert not audit(X, old).ok
    assert audit(X, old, rules={"ignore": ["absent: sku"]}).ok


def test_a_column_that_the_batch_lacks_fails_it(rules):
    result = audit(orders(5).drop(columns="price"), rules=rules)
    assert not result.ok
    assert "price is absent" in result.to_text()
    assert "price is absent" in result.to_html()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("key: [order_id]\ncolums: {}", "line 2 .*'colums'"),
        ("columns:\n  qty:\n    minimum: 3", "line 3 .*'minimum'"),
        ("columns:\n  qty: {min: few}", "line 2 .*neither a number"),
        ("columns:\n  sku: {pattern: '[A'}", "line 2 "),
        ("columns:\n  qty: {min: 1}\n  qty: {max: 2}", "line 3 repeats"),
        ("rules:\n  - qty > 0\n  - total = qty % price", "line 3 .*unknown operator"),
        ("rules:\n  - total != qty", "line 2 .*operators"),
        ("rules:\n  - total = qty * prise", "line 2 .*Did you mean 'price'"),
        ("rules:\n  - net weight <= gross", "line 2 .*backticks"),
        ("rules:\n  - {rule: qty > 0, level: fatal}", "line 2 .*level"),
        ("rules:\n  - total = print(qty)", "line 2 .*unknown operator"),
        ("rules:\n  - total = __import__('os').getpid()", "line 2 "),
        ("version: 2", "line 1 .*Upgrade"),
        ("rules: [", "cannot be read"),
        ("key: &a [*a]", "nested too deeply"),
    ],
)
def test_a_mistake_is_named_with_its_line(rules, text, message):
    rules.write_text(text)
    with pytest.raises(ValueError, match=message):
        audit(orders(5), rules=rules)


def test_a_draft_has_what_the_table_keeps_and_no_mere_extremes():
    drafted = yaml.safe_load(audit(orders()).to_rules())
    assert (drafted["version"], drafted["time"], drafted["key"]) == (1, "placed", ["order_id"])
    columns = drafted["columns"]
    assert sorted(columns["region"]["values"]) == ["01", "1e3", "NO", "north"]
    assert columns["price"] == {"required": True, "type": "number", "min": 0}
    assert columns["sku"]["pattern"] == r"[A-Z]{2}-\d{4}"
    assert "values" not in columns["zip"]
    assert {each.get(end, 0) for each in columns.values() for end in ("min", "max")} == {0}
    texts = {each if isinstance(each, str) else each["rule"] for each in drafted["rules"]}
    assert texts >= {"total = qty * price", "zip -> state", "placed <= paid"}


@pytest.mark.parametrize("seed", range(3))
def test_a_draft_passes_its_table_and_the_next_period(tmp_path, seed):
    X = orders(seed=seed).rename(columns={"price": "a `b`: #1", "qty": "no", "state": "é\n"})
    audit(X).to_rules(tmp_path / "draft.yaml")
    later = orders(first=600, seed=seed + 100).set_axis(X.columns, axis=1)
    for batch in (X, later, later[:1]):
        assert errors(audit(batch, rules=tmp_path / "draft.yaml")) == []
    assert not audit(with_cell(later[:1], "total", 0.5), rules=tmp_path / "draft.yaml").ok


def test_a_rule_with_exceptions_is_drafted_as_a_doubt():
    X = with_cell(with_cell(orders(), "total", 812.37), "price", "T", row=9)
    text = audit(X).to_rules()
    assert "{rule: total = qty * price, level: doubt}  # 598 of 599" in text
    result = audit(X, rules=yaml.safe_load(text))
    assert errors(result) == []


@pytest.mark.parametrize("write", ["to_rules", "to_contract"])
@pytest.mark.filterwarnings("ignore:The contract has no counterpart")
def test_a_file_that_exists_is_not_overwritten(rules, write):
    with pytest.raises(ValueError, match="exists"):
        getattr(audit(orders(30)), write)(rules)
    assert rules.read_text() == RULES


def contract_of(X, rules):
    with warnings.catch_warnings(action="ignore"):
        return yaml.safe_load(audit(X, rules=rules).to_contract())


def test_a_contract_has_the_stated_rules(rules):
    content = contract_of(orders(), rules)
    assert (content["apiVersion"], content["kind"]) == ("v3.1.0", "DataContract")
    assert "servers" not in content
    columns = {each["name"]: each for each in content["schema"][0]["properties"]}
    assert columns["order_id"]["primaryKey"]
    assert columns["qty"]["logicalTypeOptions"] == {"minimum": 1, "maximum": 20}
    assert columns["region"]["quality"][0]["arguments"]["validValues"] == [
        "north",
        "NO",
        "01",
        "1e3",
    ]
    assert columns["sku"]["quality"][0]["arguments"]["pattern"] == r"^(?:[A-Z]{2}-\d{4})$"
    severities = [each["severity"] for each in content["schema"][0]["quality"]]
    assert severities == ["error", "error", "warning", "error"]


@pytest.mark.parametrize(("column", "value"), [("qty", 1), *(each[:2] for each in BREAKS)])
def test_the_sql_of_a_contract_agrees_whatever_the_names(column, value):
    odd = 'net.w"; DROP TABLE data; --'
    stated = yaml.load(RULES.replace("`net weight` <= gross", "qty > 0"), yaml.BaseLoader)
    stated["rules"].append(f"`{odd}` <= gross")
    del stated["columns"]["sku"]
    clean = orders(50).assign(qty=1).eval("total = price").rename(columns={"net weight": odd})
    X, database = with_cell(clean, column, value), sqlite3.connect(":memory:")
    X.to_sql("data", database)
    queries = [each["query"] for each in contract_of(clean, stated)["schema"][0]["quality"]]
    counts = [database.execute(each.replace("{model}", "data")).fetchone()[0] for each in queries]
    database.close()
    assert any(counts) == (column != "sku" and (column, value) != ("qty", 1))


def test_a_contract_names_what_it_lacks():
    stated = {"rules": ["paid <= placed + 30"], "columns": {"state": {"values": ["${HOME}"]}}}
    with pytest.warns(
        UserWarning, match=r"no counterpart of: state is one .*; paid <= placed \+ 30"
    ):
        text = audit(orders(30), rules=stated).to_contract()
    assert "# No counterpart: 'paid <= placed + 30'" in text
    assert "HOME" not in str(yaml.safe_load(text))


def test_the_command_drafts_and_enforces(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    orders().to_csv("year.csv", index=False)
    for region in ("01", "1e3", "NO"):
        with_cell(orders(1, 600), "region", region).to_csv(f"{region}.csv", index=False)
    with_cell(orders(1, 600), "total", 0.5).to_csv("bad.csv", index=False)
    drafting = ["detect", "year.csv", "--write-rules", "r.yaml", "--write-contract", "c.yaml"]
    assert main(drafting) == 0
    assert yaml.safe_load((tmp_path / "c.yaml").read_text())["schema"][0]["name"] == "year"
    statuses = [
        main(["detect", f"{name}.csv", "--rules", "r.yaml", "--fail-on", "error"])
        for name in ("01", "1e3", "NO", "bad")
    ]
    assert statuses == [0, 0, 0, 3]
    capsys.readouterr()
    assert main(drafting) != 0
    assert "r.yaml exists" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("balance", [f"x#{'abc'[each % 3]}" for each in range(50)]),
        ("balance", pd.date_range("2025-01-01", periods=50)),
        ("paid", "soon"),
        ("paid", range(50)),
    ],
)
def test_a_draft_fails_a_column_that_is_of_another_type_throughout(column, values):
    def ledger(n_rows, seed):
        balance = np.random.default_rng(seed).normal(0, 50, n_rows).round(2)
        return orders(n_rows, seed=seed)[["paid", "region"]].assign(balance=balance)

    draft, batch = yaml.safe_load(audit(ledger(600, 0)).to_rules()), ledger(50, 1)
    assert audit(batch, rules=draft).ok
    assert audit(batch[:1], rules=draft).ok
    result = audit(batch.assign(**{column: values}), rules=draft)
    assert not result.ok
    assert column in {*result.cells.column, *result.changes.column}


def test_a_type_is_number_or_date():
    with pytest.raises(ValueError, match="the type is number or date"):
        audit(orders(), rules={"columns": {"qty": {"type": "integer"}}})
