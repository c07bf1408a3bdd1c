import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from tqdm import tqdm

from pyod_granular import HFSC, HKFD, AdaptiveHFSC, MixedOD
from pyod_granular.cli import main
from pyod_granular.cli.arguments import parse
from pyod_granular.cli.columns import model_input

from .tables import people
from .test_context import takings

TABLE = people(120).drop(columns="hours").round(2).replace("cook", "pâtissier")
TABLE["pay"] = (TABLE.age * 37.5).round(2)
TABLE["hired"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(120) * 7 % 400, "D")
CSV = TABLE.to_csv(index=False, lineterminator="\n")
GERMAN = TABLE.to_csv(
    index=False, sep=";", decimal=",", date_format="%d.%m.%Y", lineterminator="\n"
)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(content, name="in.csv"):
    with open(name, "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return name


def detect(name, *options):
    assert main(["detect", name, "--output", "out.csv", *options]) == 0
    return pd.read_csv("out.csv")


def with_pay(template):
    return TABLE.assign(pay=TABLE.pay.map(template.format)).to_csv(index=False)


SAVED_AS = {
    "clean": CSV,
    "tabs": CSV.replace(",", "\t"),
    "typed with spaces": CSV.replace(",", ", "),
    "semicolons": GERMAN,
    "bom": CSV.encode("utf-8-sig"),
    "windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CSV.replace(",", "\t").encode("utf-16"),
    "old mac": CSV.replace("\n", "\r"),
    "blank rows": CSV.replace("\n", "\n\n,,,,,\n", 9) + "\n\n",
    "title": "Staff, 2024\n\n" + GERMAN,
    "title from a spreadsheet": "Staff;;;;;\n;;;;;\n" + GERMAN,
    "title as wide as the table": "Staff, north, south, east, west, 2024 to date\n\n" + CSV,
    "preamble": "Report:,Staff,by,Bob\nDate:,2024-01-01\n" + CSV,
    "footer": CSV + "\nSource: payroll\nAll rights reserved\n",
    "money, but for the first cell": with_pay("${}").replace("$", "", 1),
    "totals": CSV + ",Total,,,180000,\n",
    "saved index": TABLE.to_csv(),
    "trailing delimiters": CSV.replace("\n", ",\n"),
    "missing words": TABLE.to_csv(index=False, na_rep="#N/A"),
    "money": with_pay("${:,.2f}"),
    "units": with_pay("{} EUR"),
    "american dates": TABLE.to_csv(index=False, date_format="%m/%d/%Y"),
    "month names": TABLE.to_csv(index=False, date_format="%d %b %Y"),
    "other spelling": CSV.replace("True", "ja").replace("False", "nein"),
    "other column order": TABLE.iloc[:, ::-1].to_csv(index=False),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_to_save_gives_the_librarys_scores(form):
    assert_allclose(
        detect(write(SAVED_AS[form])).score, MixedOD().fit(TABLE).decision_scores_, atol=1e-9
    )


def test_only_numbers_with_decimal_commas():
    numbers = TABLE[["age", "pay"]]
    found = detect(write(numbers.to_csv(index=False, sep=";", decimal=",")))
    assert_allclose(found.score, MixedOD().fit(numbers).decision_scores_, atol=1e-9)


def test_parquet_and_workbooks(capsys):
    TABLE.to_parquet("in.parquet")
    with pd.ExcelWriter("in.xlsx", engine="openpyxl") as book:
        pd.DataFrame({"Read me": ["notes"]}).to_excel(book, sheet_name="notes", index=False)
        TABLE.to_excel(book, sheet_name="staff", index=False, startrow=2, startcol=1)
        book.sheets["staff"]["A1"] = "Staff"
        book.sheets["staff"]["F5"] = str(TABLE.pay[1])
    for name in ("in.parquet", "in.xlsx"):
        assert_allclose(detect(name).score, MixedOD().fit(TABLE).decision_scores_, atol=1e-9)
    assert "Skipped 1 line(s) above the header, which is line 3" in capsys.readouterr().err


def test_output_and_options(capsys, tmp_path):
    X = TABLE.assign(top=TABLE.age + 1, span="[1, 2]", code=["007", "7"] * 60)
    options = "--method hkfd --count 4 --ignore hired,owner --categorical pay --interval age:top"
    name = write(X.to_csv(index=False))
    assert (
        main(
            [
                "detect",
                name,
                *options.split(),
                "--interval",
                "span",
                "-o",
                "out.parquet",
                "--plot",
                "p.png",
            ]
        )
        == 0
    )
    model = HKFD(
        categorical_features=["pay"], interval_features={"x": ("age", "top")}, contamination=4 / 120
    )
    model.fit(X := X.drop(columns=["hired", "owner"]))
    found, top = pd.read_parquet("out.parquet"), model.top_outliers(X, 4)
    assert found.row.tolist() == list(range(1, 121))
    assert_allclose(found.score, model.decision_scores_)
    assert found.label.tolist() == model.labels_.tolist()
    assert found.reason.dropna().to_dict() == top.reason.to_dict()
    printed = capsys.readouterr().out
    assert "interval: age, top, span\n  ignored: owner, hired" in printed
    assert printed.splitlines()[-4].split()[0] == str(top.index[0] + 1)
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_cell_text_stays_text(capsys):
    X = TABLE.rename(columns={"job": "=cmd()\x07"})
    X.iloc[3, 1] = "\x1b[2J[bold]\u202e"
    reason = detect(write(X.to_csv(index=False))).reason[3]
    assert r"\x1b[2J[bold]\u202e" in reason
    assert not reason.startswith("=")
    assert capsys.readouterr().out.replace("\n", "").isprintable()


def test_a_failed_write_leaves_the_old_file(monkeypatch, tmp_path):
    def fail(path, _):
        path.write_text("half")
        raise OSError("No space left on device")

    write("old", "out.csv")
    monkeypatch.setattr(Path, "write_bytes", fail)
    assert main(["detect", write(CSV), "-o", "out.csv"]) == 1
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", "out.csv"}
    assert (tmp_path / "out.csv").read_text() == "old"


@pytest.mark.parametrize(
    ("content", "option", "same_as"),
    [
        ('a,b\n"1,234",x\n950,y\n"2,100",x\n', ["--decimal", "."], [1234, 950, 2100]),
        ("a;b\n1.234;x\n950;y\n2.100;x\n", ["--decimal", ","], [1234, 950, 2100]),
        ("1,x\n2,y\n7,x\n", ["--header-row", "0"], [1, 2, 7]),
    ],
)
def test_an_ambiguous_file_names_the_option(content, option, same_as, capsys):
    assert main(["detect", write(content), "--reference", "in.csv"]) == 1
    assert option[0] in capsys.readouterr().err
    expected = HKFD().fit(pd.DataFrame({"a": same_as, "b": list("xyx")})).decision_scores_
    assert_allclose(detect("in.csv", "--method", "HKFD", *option).score, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("order", "span"), [("dmy", "2024-02-01 to 2024-03-01"), ("mdy", "2024-01-02 to 2024-02-02")]
)
def test_ambiguous_dates_name_the_option(order, span, capsys):
    write("a,b\n01/02/2024,x\n02/02/2024,y\n01/03/2024,x\n")
    assert main(["classify", "in.csv", "--target", "b"]) == 1
    assert "--dates" in capsys.readouterr().err
    detect("in.csv", "--dates", order)
    assert f"dates: a ({span})" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (CSV, "detect absent.csv", "absent.csv does not exist"),
        ("", "detect in.csv", "is empty"),
        ("a,b\n", "detect in.csv", "no rows"),
        (bytes(range(256)), "detect in.csv", "in.csv"),
        (GERMAN, "detect in.csv --decimal .", "against --decimal '.'"),
        (CSV, "detect in.csv --keep wage -o out.csv", "--keep names 'wage'"),
        (GERMAN, "detect in.csv --dates mdy", "check --dates"),
        ("a\tb\n950\tx\n1.020\ty\n", "classify in.csv --target b", "--decimal"),
        (CSV, "detect in.csv --ignore wage", "--ignore names 'wage'"),
        (CSV, "detect in.csv --count 61", "--count must be from 1 to 60"),
        (CSV, "detect in.csv --encoding klingon", "klingon is unknown. Try --encoding cp1252"),
        (CSV, "detect in.csv --encoding ascii", "is not ascii text"),
        (CSV, "detect in.csv -o in.csv", "would overwrite the input"),
        (CSV, "detect in.csv -o out.txt", "--output must end in"),
        (CSV, "detect in.csv -o nowhere/out.csv", "Cannot write"),
        (CSV, "classify in.csv --target wage", "--target names 'wage'"),
        (CSV, "classify in.csv --target income", "is missing in"),
        (CSV, "classify in.csv --target age", "distinct value(s)"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_bad_input_gets_one_line(content, arguments, message, capsys):
    write(content)
    assert main(arguments.split()) == 1
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert message in printed.err


@pytest.mark.parametrize("name", ["in.xlsx", "in.parquet"])
def test_a_damaged_file(name, capsys):
    assert main(["detect", write(CSV, name)]) == 1
    assert "is damaged" in capsys.readouterr().err


def test_a_file_too_large_for_memory(monkeypatch, capsys):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=len(CSV)))
    assert main(["detect", write(CSV)]) == 1
    assert "docs/large-data.md" in capsys.readouterr().err


def test_classify(capsys):
    train = TABLE.assign(group=np.where(TABLE.age > 40, "=old", "-1"))
    write(train.to_csv(index=False))
    assert main(["classify", "in.csv", "--target", "group"]) == 0
    assert 0.9 < float(capsys.readouterr().out.split("accuracy: ")[1][:5]) <= 1
    write(GERMAN, "new.csv")
    assert (
        main(
            [
                "classify",
                "in.csv",
                "--target",
                "group",
                "new.csv",
                "--method",
                "HFSC",
                "-o",
                "out.csv",
            ]
        )
        == 0
    )
    expected = HFSC().fit(TABLE, train.group).predict(TABLE)
    assert pd.read_csv("out.csv").prediction.tolist() == [
        label.replace("=", "'=") for label in expected
    ]


@pytest.mark.parametrize("weight", [None, "balanced"])
def test_classify_reports_each_class(weight, capsys):
    X = TABLE[["age", "income"]]
    y = np.where(np.arange(120) % 6 + (X.age < 35) == 0, "rare", "usual")
    write(X.assign(group=y).to_csv(index=False))
    options = ["--method=hfsc", *["--balanced"] * bool(weight)]
    assert main(["classify", "in.csv", "--target=group", *options]) == 0
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    shares = cross_val_predict(HFSC(class_weight=weight), X, y, cv=folds, method="predict_proba")
    is_rare, said_rare = y == "rare", shares.argmax(axis=1) == 0
    hits, lead = (is_rare & said_rare).sum(), shares[is_rare, :1] - shares[~is_rare, 0]
    auc = f"{(np.sign(lead).mean() + 1) / 2:.3f}"
    precision = f"{hits / said_rare.sum():.3f}" if said_rare.any() else "-"
    printed = capsys.readouterr().out
    assert f"AUC: {auc}\n" in printed
    expected = [str(is_rare.sum()), precision, f"{hits / is_rare.sum():.3f}", auc, "rare"]
    assert printed.splitlines()[-2].split() == expected


@pytest.mark.parametrize("new", [[], ["in.csv"]])
def test_classify_writes_reasons_and_prints_suspect_labels(new, capsys):
    X = pd.DataFrame({"size": np.r_[0:150, 300:450] + 0.5}, index=range(1, 301))
    y = np.where((X["size"] > 200) | (X.index == 21), "big", "small")
    write(X.assign(group=y).to_csv(index=False))
    assert main(["classify", "in.csv", *new, "--target=group", "-o", "a.csv", "-o", "b.csv"]) == 0
    found = AdaptiveHFSC().fit(X, y).suspect_labels(X, y).squeeze()
    printed = capsys.readouterr().out
    assert "1 label in in.csv may be wrong." in printed
    assert f" 21   {found.score:.2f}    big  {found.reason}\n" in printed
    results = pd.read_csv("a.csv", index_col="row")
    assert results.equals(pd.read_csv("b.csv", index_col="row"))
    assert (results.reason.str.split().str[0] == results.prediction).all()
    nearest = results.reason[100].split("Nearest rows: ")[1].split(" (")[0].split(", ")
    assert ("100" in nearest) == bool(new)
    assert all(abs(int(row) - 100) < 6 for row in nearest)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "pyod_granular", "detect", "--help"]
    result = subprocess.run(
        command, capture_output=True, text=True, check=True, cwd=Path(__file__).parents[1]
    )
    assert "--contamination" in result.stdout
    assert "numpy" not in result.stderr


@pytest.mark.parametrize("n_rows", [100, 3000])
def test_reasons_land_on_their_rows(n_rows, capsys):
    X = people(n_rows)[["age", "income"]]
    X.loc[80, "age"] = 500
    found = detect(write(X.to_csv(index=False)), "--contamination", "0.1")
    assert found.reason.notna().equals(found.label == 1)
    assert "500" in found.reason[80]
    assert capsys.readouterr().out.split("reason\n")[1].split()[0] == "81"


def test_a_workbooks_own_numbers_keep_their_values():
    values = [1.234, 1.345, 1.456] * 9
    pd.DataFrame({"x": [*values, "1,5"]}).to_excel("in.xlsx", index=False)
    expected = HKFD().fit(np.c_[[*values, 1.5]]).decision_scores_
    assert_allclose(detect("in.xlsx", "--method", "hkfd").score, expected)


def test_two_digit_years_stay_in_one_run():
    days = pd.DataFrame({"born": pd.date_range("1955-06-15", "2004-06-15", periods=40).normalize()})
    found = detect(write(days.to_csv(index=False, date_format="%d/%m/%y")))
    assert_allclose(found.score, MixedOD().fit(days).decision_scores_, atol=1e-9)


def test_new_rows_follow_the_training_files_spelling(capsys):
    write("x;day;class\n" + "1.401,5;13/01/2024;high\n3,5;13/01/2024;low\n" * 6)
    write("x;day\n1.500;01/02/2024\n", "new.csv")
    assert main(["classify", "in.csv", "new.csv", "--target", "class"]) == 0
    assert capsys.readouterr().out.split()[-1] == "high"


@pytest.mark.parametrize(
    "content",
    [
        '"first\nname",city\nann,Oslo\nbob,Rome\ncy,Rome\ndi,Bonn\n',
        'name,note,x\na,ok,1\nb,ok,2\nc,"two\nlines",3\nd,,\ne,,\n',
        ",colour,size\nann,red,S\nbob,blue,M\ncy,green,L\ndi,blue,L\n",
        "x,loss\n1,none\n2,partial\n3,none\n4,total\n",
        "len,spam\n10,spam\n20,ham\n30,ham\n15,spam\n",
        "sex,age\nm,Under 18\nf,18-24\nm,25-34\nf,18-24\n",
        "street,phone\n1 Main,+44 580 831\n2 Main,+44 100 200\n9 Main,+44 100 200\n",
    ],
    ids=range(7),
)
def test_clean_files_are_read_as_pandas_reads_them(content):
    found = detect(write(content), "--method", "hkfd")
    expected = HKFD().fit(pd.read_csv("in.csv"))
    assert_allclose(found.score, expected.decision_scores_)


def test_last_rows_of_empty_cells_are_noted(capsys):
    assert len(detect(write("name,x\na,1\nb,2\nc,3\n,\n,\n"))) == 3
    assert "Skipped 2 blank row(s)" in capsys.readouterr().err


def test_leading_zeros_as_numbers():
    found = detect(write("month\n01\n02\n12\n"), "--numeric", "month", "--method", "hkfd")
    assert_allclose(found.score, HKFD().fit([[1], [2], [12]]).decision_scores_)


def test_new_rows_in_another_unit_are_refused(capsys):
    write("w,class\n" + "1 kg,light\n30 kg,heavy\n" * 5)
    assert main(["classify", "in.csv", write("w\n500 g\n", "new.csv"), "--target", "class"]) == 1
    assert "'kg' in one file and in 'g'" in capsys.readouterr().err


def test_the_summary_shows_how_dates_were_read(capsys):
    detect(write("iso;local;n\n2024-01-05;13.02.24;1\n2024-03-01;01.03.24;2\n?;01.03.24;4\n"))
    dates = "iso (2024-01-05 to 2024-03-01), local (2024-02-13 to 2024-03-01)"
    assert f"  numeric: n\n  dates: {dates}\n" in capsys.readouterr().out


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
@pytest.mark.parametrize("source", ["in.csv", "in.xlsx", "in.parquet"])
def test_keep(source, output):
    table = pd.DataFrame({"id": ["007", "NA", "=1+1"], "label": ["-1,5", "2,5", "9,0"]})
    table.to_csv("in.csv", index=False)
    table.to_excel("in.xlsx", index=False, engine="openpyxl")
    table.set_index("id").to_parquet("in.parquet")
    assert main(["detect", source, "--keep", "id,label", "-o", output]) == 0
    is_csv = output == "out.csv"
    found = pd.read_csv(output, dtype=str, na_filter=False) if is_csv else pd.read_parquet(output)
    assert list(found) == ["row", "score", "label", "reason", "id", "input_label"]
    assert found.input_label.tolist() == table.label.tolist()
    assert found.id.tolist()[:2] == ["007", "NA"]
    if source != "in.xlsx":  # where it was saved as a formula
        assert found.id[2] == "'" * is_csv + "=1+1"


def test_classify_keeps_columns_of_the_rows_it_predicts():
    write("x,region\n" + "1,EU\n9,NA\n" * 5)
    write("@id,x\nb,8\na,2\n", "new.csv")
    assert (
        main(["classify", "in.csv", "new.csv", "--target=region", "--keep=@id", "-o", "out.csv"])
        == 0
    )
    found = pd.read_csv("out.csv", na_filter=False)
    assert found[["prediction", "'@id"]].to_numpy().tolist() == [["NA", "b"], ["EU", "a"]]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_overwriting_keeps_permissions_and_links():
    private = Path(write("old", "private.csv"))
    private.chmod(0o600)
    Path("out.csv").symlink_to(private)
    detect(write(CSV))
    assert (private.stat().st_mode & 0o777, len(pd.read_csv(private))) == (0o600, 120)


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_shows_only_on_a_terminal(is_terminal, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr("pyod_granular.cli.columns._ROWS_WORTH_PROGRESS", 1)
    start = tqdm.__init__
    monkeypatch.setattr(tqdm, "__init__", lambda *args, **kw: start(*args, **kw | {"delay": 0}))
    assert main(["classify", write(CSV), "--target", "owner", "--method", "hfsc"]) == 0
    assert bool(capsys.readouterr().err) == is_terminal


@pytest.mark.parametrize(("place", "word"), [(4, "1o4,5"), (4, "#DIV/0!"), (5, "31.02.2020")])
def test_a_word_among_spelled_values_stays_in_its_column(place, word, capsys):
    rows = [line.split(";") for line in GERMAN.splitlines()]
    rows[30][place] = word
    assert len(detect(write("\n".join(map(";".join, rows))))) == 120
    printed = capsys.readouterr()
    assert "numeric: age, income, pay\n  dates: hired" in printed.out
    assert word in printed.out + printed.err


def test_numeric_keeps_whole_numbers_from_being_taken_for_row_numbers():
    options = parse(["detect", "in.csv", "--numeric", "year"])
    X, _ = model_input(pd.DataFrame({"id": [1, 2], "year": [2001, 2002]}), options)
    assert [dtype.kind for dtype in X.dtypes] == ["i", "f"]


def test_context_judges_a_row_against_its_group(capsys):
    X = takings()
    X.loc[3, "bill"] *= 3
    scores = detect(write(X.to_csv(index=False)), "--context", "shop")
    assert scores.score.idxmax() == 3
    assert f"for shop = {X.shop[3]}" in scores.reason[3]
    with pytest.raises(SystemExit):
        main(["detect", "in.csv", "--context", "shop", "--method", "hkfd"])
    assert "--context needs --method MixedOD" in capsys.readouterr().err
