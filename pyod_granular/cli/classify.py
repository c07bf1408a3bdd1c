"""`pyod-granular classify`."""

import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from tqdm import tqdm

import pyod_granular

from ..reading import Reader
from ..table.values import category_name
from ..utils.text import counted
from .arguments import CLASSIFIERS
from .columns import model_input, named_columns, new_input, require_column
from .output import write_results
from .reading import read_aloud, reading_options
from .summary import say_kinds
from .terminal import say, say_table

_MOST_FOLDS = 10
_MOST_SUSPECTS = 10


def run(options: Namespace) -> None:
    reader = Reader(**reading_options(options))
    train = read_aloud(reader, options.file, [options.target])
    require_column("--target", options.target, train.values)
    y = _classes(train.values.pop(options.target))
    _check_classes(y)
    predicted = read_aloud(reader, options.new, [options.target]) if options.new else train
    kept = predicted.cells[named_columns("--keep", options.keep, predicted.cells)]
    X, parameters = model_input(train.values, options)
    X, y = _numbered(X), _numbered(y)
    parameters["class_weight"] = "balanced" if options.balanced else None
    model = getattr(pyod_granular, CLASSIFIERS[options.method])(**parameters).fit(X, y)
    kinds = model.feature_kinds_
    categorical = [name for name in kinds if kinds[name] == "categorical"]
    used = [name for name in kinds if kinds[name] != "ignored"]
    if options.new:
        new = _numbered(new_input(predicted.values, options.new, X, kinds))
        shares, reasons = _predict(model, new, bool(options.outputs))
    else:  # every fold gets the kinds of the whole table
        folded = clone(model).set_params(categorical_features=categorical, verbose=False)
        shares, reasons, n_folds = _cross_validate(folded, X[used], y, bool(options.outputs))
    results = pd.DataFrame({"prediction": shares.idxmax(axis=1), "probability": shares.max(axis=1)})
    for path in options.outputs:
        write_results(results.round(6).assign(reason=reasons), kept, path)

    say_kinds(train, kinds)
    _say_suspects(model.suspect_labels(X, y), options.file)
    if not options.new:
        accuracy, baseline = (results.prediction == y).mean(), y.value_counts(normalize=True).max()
        say(f"{type(model).__name__} accuracy: {accuracy:.3f} ({n_folds}-fold cross-validation)")
        say(f"Always guessing the commonest class gives {baseline:.3f}.")
        _say_classes(y, results.prediction, shares)
    elif options.outputs:
        say(f"Wrote {len(results):,} predictions to {', '.join(map(str, options.outputs))}.")
    else:
        rows = [(str(row), f"{share:.3f}", label) for row, label, share in results.itertuples()]
        say_table(("row", "probability", "prediction"), rows)


def _numbered(rows: Any) -> Any:
    """From 1, since reasons name the training rows by their index."""
    return rows.set_axis(pd.RangeIndex(1, len(rows) + 1))


def _classes(cells: pd.Series) -> pd.Series:
    return cells.astype(object).map(lambda cell: category_name(cell).strip(), na_action="ignore")


def _check_classes(y: pd.Series) -> None:
    if y.isna().any():
        raise ValueError(
            f"--target {y.name!r} is missing in {y.isna().sum():,} row(s), first in row "
            f"{y.isna().argmax() + 1}. Fill those in, or move them to a file of new rows."
        )
    if y.nunique() < 2 or y.nunique() > len(y) / 2:
        raise ValueError(
            f"--target {y.name!r} has {y.nunique():,} distinct value(s) in {len(y):,} rows. "
            "It needs two classes or more, with several rows each."
        )


def _say_classes(y: pd.Series, predictions: pd.Series, shares: pd.DataFrame) -> None:
    names = shares.columns
    precisions, recalls, _, counts = precision_recall_fscore_support(
        y, predictions, labels=names, zero_division=np.nan
    )
    aucs = [roc_auc_score(y == name, shares[name]) for name in names]
    say(
        f"AUC: {np.mean(aucs):.3f}"
        + " (the mean of each class against the rest)" * (len(names) > 2)
    )
    say()
    rows = [
        (f"{count:,}", *("-" if np.isnan(share) else f"{share:.3f}" for share in figures), name)
        for name, count, *figures in zip(names, counts, precisions, recalls, aucs, strict=True)
    ]
    say_table(("rows", "precision", "recall", "AUC", "class"), rows)


def _say_suspects(suspects: pd.DataFrame, path: Path) -> None:
    if suspects.empty:
        return
    shown = suspects.head(_MOST_SUSPECTS)
    worst = f" The worst {len(shown)}:" * (len(shown) < len(suspects))
    say(f"{counted(len(suspects), 'label')} in {path} may be wrong.{worst}")
    rows = [(str(s.row), f"{s.score:.2f}", s.label, s.reason) for s in shown.itertuples()]
    say_table(("row", "score", "label", "looks like"), rows)
    say()


def _predict(model: Any, X: pd.DataFrame, explained: bool) -> tuple[pd.DataFrame, pd.Series]:
    """Each class's probability, and the reasons if they are asked for."""
    table = model.read(X)
    reasons = model.reasons(table) if explained else pd.Series("", X.index)
    return pd.DataFrame(model.predict_proba(table), X.index, model.classes_), reasons


def _cross_validate(
    model: Any, X: pd.DataFrame, y: pd.Series, explained: bool
) -> tuple[pd.DataFrame, pd.Series, int]:
    n_folds = min(_MOST_FOLDS, y.value_counts().max())
    with warnings.catch_warnings(action="ignore"):  # a rare class is absent from some folds
        folds = list(
            StratifiedKFold(n_folds, shuffle=True, random_state=0).split(np.zeros(len(y)), y)
        )
    parts = [
        _predict(model.fit(X.iloc[train], y.iloc[train]), X.iloc[test], explained)
        for train, test in tqdm(folds, "Cross-validating", delay=1, leave=False, disable=None)
    ]
    shares, reasons = (pd.concat(each).sort_index() for each in zip(*parts, strict=True))
    return shares.fillna(0).sort_index(axis=1), reasons, n_folds
