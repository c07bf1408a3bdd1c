"""Tables for tests."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import strategies as st

EXPECTED = json.loads((Path(__file__).parent / "small_table.json").read_text())


def small_table(part):
    """The "train" or "new" rows of the table whose exact results are in `EXPECTED`."""
    rows = [
        [pd.Interval(*cell) if isinstance(cell, list) else cell for cell in row]
        for row in EXPECTED[part]
    ]
    return pd.DataFrame(rows, columns=EXPECTED["columns"])


def people(n_rows=200, seed=0):
    """Every kind of column, with some missing cells."""
    rng = np.random.default_rng(seed)
    start = rng.normal(30, 3, n_rows)
    frame = pd.DataFrame(
        {
            "age": rng.normal(40, 8, n_rows),
            "job": rng.choice(["clerk", "nurse", "cook"], n_rows, p=[0.6, 0.3, 0.1]),
            "income": rng.lognormal(4, 0.3, n_rows),
            "owner": rng.random(n_rows) < 0.7,
            "hours": pd.arrays.IntervalArray.from_arrays(start, start + rng.gamma(9, 1, n_rows)),
        }
    )
    frame.loc[rng.random(n_rows) < 0.04, "income"] = np.nan
    return frame


def _column(form, rng, n_rows, n_new):
    size = n_rows + n_new
    beyond = np.r_[np.ones(n_rows), rng.choice([1, 1, 1.5, -3, 40], n_new)]
    if form == "text":
        return np.r_[rng.choice(list("aabbc"), n_rows), rng.choice(list("abcyz"), n_new)]
    if form == "interval":
        left = rng.integers(0, 6, size) * beyond
        return pd.arrays.IntervalArray.from_arrays(left, left + rng.integers(0, 4, size))
    values = {
        "normal": rng.normal(size=size),
        "skewed": rng.lognormal(0, 3, size),
        "whole": rng.integers(-2, 3, size),
        "constant": np.full(size, 7),
    }[form]
    return values * beyond * 10.0 ** rng.integers(-3, 4)


@st.composite
def random_tables(draw, most_rows=40):
    """Training and new rows with duplicates, ties, gaps, unknown categories and far values."""
    forms = ["normal", "skewed", "whole", "constant", "text", "interval"]
    chosen = draw(st.lists(st.sampled_from(forms), min_size=1, max_size=5))
    n_rows, n_new = draw(st.integers(2, most_rows)), 8
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    frame = pd.DataFrame({f"{f}{i}": _column(f, rng, n_rows, n_new) for i, f in enumerate(chosen)})
    for name in frame:
        if rng.random() < 0.5:
            missing = rng.random(len(frame)) < 0.2
            missing[: rng.choice([1, n_rows], p=[0.8, 0.2])] = False
            frame[name] = frame[name].mask(missing)
    train = frame.iloc[[*range(n_rows), *rng.integers(0, n_rows, draw(st.integers(0, 5)))]]
    new = frame.iloc[[*range(n_rows, n_rows + n_new), 0]]
    return train.reset_index(drop=True), new.reset_index(drop=True)
