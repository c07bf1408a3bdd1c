"""The short cuts for plain cells give what patterns and copies of every cell give."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from pyod_granular.reading import Reader, plain, reader, text

PLAIN_NUMBER = r"[+-]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
COLUMNS = [
    lambda rng: str(rng.integers(-20, 20)),
    lambda rng: str(rng.integers(2**62)),
    lambda rng: f"{rng.normal():.2f}",
    lambda rng: f"{rng.uniform(1, 9):.3f}",
    lambda rng: repr(rng.lognormal(0, 9)),
    lambda rng: f"2024-01-{rng.integers(1, 29):02}",
    lambda rng: rng.choice(["red", "New York", "nine"]),
    lambda rng: rng.choice(["EU", "US", "NA"]),
]
GAPS = ["", "NA", "n/a", "?", "null", "-nan", "NaT", " NA", " "]
NEAR_MISSES = [
    *["007", "-01.5", "+00", "0x1F", "inf", "-Infinity", "nan(1)", "1e999", "0e3", "0E3", "-0"],
    *["+5", ".5", "5.", "-", ".", "1/2", "1e", "--1", " 4", "4 ", "\t4", "4\xa0", "\u3000", "---"],
    *["9" * 20, "0." + "123" * 9, "2024-02-30", "e\u0301", "\u0661", "Nan", '"1,5"', '""'],
]


def drawn_file(rng: np.random.Generator) -> str:
    n_rows, columns = rng.choice([3, 40, 1300]), {}
    for place, kind in enumerate(rng.choice(len(COLUMNS), 5)):
        cells = columns[f"c{place}"] = [COLUMNS[kind](rng) for _ in range(n_rows)]
        for others, share in ((GAPS, 0.5), (NEAR_MISSES, 0.6)):
            if rng.random() < share:
                cells[rng.choice([0, -1, rng.integers(n_rows)])] = rng.choice(others)
    lines = [",".join(row) for row in [columns, *zip(*columns.values(), strict=True)]]
    if rng.random() < 0.3:
        lines.insert(rng.integers(1, n_rows), rng.choice(["", ",,,,", "1,2"]))
    return "\n".join(lines) + "\n" * rng.integers(2)


def without_short_cuts(monkeypatch):
    def refuse(*_):
        raise pa.ArrowInvalid

    monkeypatch.setattr(text, "_split_by_arrow", refuse)
    for name, slowly in {
        "is_ascii": lambda cells: False,
        "stripped": lambda cells: cells.str.strip(),
        "may_start_with": lambda cells, _: np.ones(len(cells), bool),
        "masked": pd.Series.mask,
        "start_as_numbers": lambda cells: cells.dropna().str.fullmatch(PLAIN_NUMBER).all(),
    }.items():
        monkeypatch.setattr(plain, name, slowly)


@pytest.mark.parametrize("seed", range(100))
def test_short_cuts_change_nothing(seed, tmp_path, monkeypatch):
    path = tmp_path / "in.csv"
    path.write_text(drawn_file(np.random.default_rng(seed)), encoding="utf-8")
    with monkeypatch.context() as threaded:
        threaded.setattr(reader, "_ROWS_WORTH_THREADS", 0)
        quick = Reader(encoding="utf-8").read(path)
    without_short_cuts(monkeypatch)
    slow = Reader(encoding="utf-8").read(path)
    pd.testing.assert_frame_equal(quick.values, slow.values, check_exact=True)
    assert (quick.notes, quick.unchecked) == (slow.notes, slow.unchecked)
    assert (quick.ragged, quick.lines.tolist()) == (slow.ragged, slow.lines.tolist())
    pd.testing.assert_frame_equal(quick.cells, slow.cells)
