"""Plant known errors in real tables."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

N_ERRORS = 20
_PROBED_ROWS = 2000
_MOST_CLASSES = 250
_NOTES = [
    *("tbd", "see note", "call back", "4", "cancel?", "ask", "xx", "free trial", "ok", "old one"),
    *("same", "check", "-", "later", "0", "as above", "pls fix", "moved", "dup", "test", "??"),
]


def is_number(cells: pd.Series) -> bool:
    return cells.dtype.kind in "fiu"


def _is_category(cells: pd.Series) -> bool:
    dates = cells.dropna().astype(str).str.match(r"\d{4}-\d\d-\d\d")
    return not is_number(cells) and not dates.all() and cells.nunique() <= 0.9 * cells.count()


def predictable_columns(X: pd.DataFrame) -> list[str]:
    """Those that a small forest predicts with R² of 0.9, or with an accuracy of 0.97."""
    X = X.sample(min(len(X), 2 * _PROBED_ROWS), random_state=0)
    codes = X.apply(lambda c: c if is_number(c) else pd.Series(pd.factorize(c, True)[0], c.index))
    found = []
    for name, cells in X.items():
        rows = np.flatnonzero(cells.notna())
        if len(rows) < 200 or cells.value_counts(normalize=True).iloc[0] >= 0.9:
            continue
        if is_number(cells):
            forest, least = RandomForestRegressor(max_features=0.5), 0.9
        elif _is_category(cells) and cells.nunique() <= _MOST_CLASSES:
            forest, least = RandomForestClassifier(max_features=0.5), 0.97
        else:
            continue
        features, target = codes.drop(columns=name).to_numpy(), codes[name].to_numpy()
        forest.set_params(n_estimators=12, random_state=0)
        forest.fit(features[rows[::2]], target[rows[::2]])
        if forest.score(features[rows[1::2]], target[rows[1::2]]) >= least:
            found.append(name)
    return found


def _unit(cells: pd.Series, rng: np.random.Generator) -> dict:
    """A number times 100, ending beyond twice the column's largest magnitude."""
    if not is_number(cells) or cells.nunique() < min(20, len(cells) / 2):
        return {}
    rows = np.flatnonzero(100 * cells.abs() > 2 * cells.abs().max())
    return {(row := rng.choice(rows)): 100 * cells.iloc[row]}


def _typo(cells: pd.Series, rng: np.random.Generator) -> dict:
    """A letter dropped, doubled or swapped in a common value, in one to four rows."""
    counts = cells.value_counts() if _is_category(cells) else pd.Series()
    words = [
        w
        for w, n in counts.items()
        if n >= min(20, len(cells) / 4) and sum(map(str.isalpha, str(w))) >= 5
    ]
    if not words:
        return {}
    word = words[rng.integers(len(words))]
    at = rng.choice([place for place, letter in enumerate(word[:-1]) if letter.isalpha()])
    dropped, doubled = word[:at] + word[at + 1 :], word[: at + 1] + word[at:]
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    typo = [dropped, doubled, swapped][rng.integers(3)]
    rows = rng.choice(np.flatnonzero(cells == word), rng.integers(1, 5), replace=False)
    return {} if typo in counts else dict.fromkeys(rows, typo)


def _number(cells: pd.Series, rng: np.random.Generator) -> dict:
    """Another row's value, a standard deviation or more away."""
    if not is_number(cells):
        return {}
    row, other = rng.choice(np.flatnonzero(cells.notna()), 2)
    is_far = abs(cells.iloc[row] - cells.iloc[other]) >= cells.std()
    return {row: cells.iloc[other]} if is_far else {}


def _category(cells: pd.Series, rng: np.random.Generator) -> dict:
    """Another row's value."""
    row, other = rng.choice(np.flatnonzero(cells.notna()), 2)
    differs = not is_number(cells) and cells.iloc[row] != cells.iloc[other]
    return {row: cells.iloc[other]} if differs else {}


def _slip(cells: pd.Series, rng: np.random.Generator) -> dict:
    """A note in a closed list: two to five texts, of which the rarest fills a tenth of the rows."""
    shares = cells.value_counts(normalize=True) if cells.dtype.kind == "O" else pd.Series()
    is_closed = 2 <= len(shares) <= 5 and shares.min() >= 0.1 and isinstance(shares.index[0], str)
    return {rng.integers(len(cells)): _NOTES[rng.integers(len(_NOTES))]} if is_closed else {}


def _placeholder(cells: pd.Series, rng: np.random.Generator) -> dict:
    """-999 among numbers that are never below 0."""
    suits = is_number(cells) and cells.nunique() >= 10 and cells.min() >= 0
    return {rng.integers(len(cells)): -999} if suits else {}


def _word(cells: pd.Series, rng: np.random.Generator) -> dict:
    """A spreadsheet's error among numbers."""
    return dict.fromkeys(_placeholder(cells, rng), "#DIV/0!")


KINDS: dict[str, Callable] = {
    "unit": _unit,
    "typo": _typo,
    "number": _number,
    "category": _category,
    "closed list": _slip,
}
ALL_KINDS = KINDS | {"placeholder": _placeholder, "word": _word}


def suitable_columns(X: pd.DataFrame, kind: str, predictable: list[str], rng) -> list[str]:
    names = predictable if kind in ("number", "category") else X
    return [name for name in names if any(ALL_KINDS[kind](X[name], rng) for _ in range(30))]


def plant_in(
    X: pd.DataFrame, kind: str, names: list[str], n_errors: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.Series]:
    """The table with up to so many wrong rows, and each one's column."""
    dirty, columns = X.astype(dict.fromkeys(names, object) if kind == "word" else {}), {}
    for _ in range(100 * n_errors):
        name = names[rng.integers(len(names))]
        for row, value in ALL_KINDS[kind](X[name], rng).items():
            if row not in columns and len(columns) < n_errors:
                dirty.loc[row, name], columns[row] = value, name
        if len(columns) == n_errors:
            break
    return dirty, pd.Series(columns)


def plant(
    X: pd.DataFrame, kind: str, predictable: list[str], seed: int
) -> tuple[pd.DataFrame, pd.Series] | None:
    """The table with 20 wrong rows, and each one's column. None if no column suits the kind."""
    rng = np.random.default_rng(seed)
    names = suitable_columns(X, kind, predictable, rng)
    return plant_in(X, kind, names, N_ERRORS, rng) if names else None
