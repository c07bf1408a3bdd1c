"""Load the catalogue's data sets from the folder named by PYOD_GRANULAR_DATA."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pooch
from scipy.io import loadmat

HERE = Path(__file__).parent
CATALOG = json.loads((HERE / "catalog.json").read_text())


class DataUnavailableError(Exception):
    """A data set is neither on disk nor to be downloaded."""


@dataclass(frozen=True)
class Dataset:
    name: str
    X: pd.DataFrame
    y: np.ndarray
    categorical: list[str]

    def sampled(self, n_rows: int, seed: int = 0) -> "Dataset":
        if len(self.X) <= n_rows:
            return self
        rows = np.sort(np.random.default_rng(seed).choice(len(self.X), n_rows, replace=False))
        return replace(self, X=self.X.iloc[rows].reset_index(drop=True), y=self.y[rows])


def suite(task: str, *suites: str) -> list[str]:
    """The names in any of the suites. The task is "outliers" or "classification"."""
    return [name for name, entry in CATALOG[task].items() if set(suites) & set(entry["suites"])]


def published(table: str) -> pd.DataFrame:
    return pd.read_csv(HERE / "published" / f"{table}.csv", index_col="dataset")


def data_folder() -> Path:
    return Path(os.environ.get("PYOD_GRANULAR_DATA") or pooch.os_cache("pyod_granular"))


def locate(entry: dict, download: bool = True) -> Path:
    path = data_folder() / entry["file"]
    if path.exists():
        return path
    source = entry.get("url") or entry["source"]
    if not (download and "url" in entry):
        raise DataUnavailableError(f"{path} is absent (see PYOD_GRANULAR_DATA). Source: {source}")
    try:
        return Path(pooch.retrieve(source, "sha256:" + entry["sha256"], path.name, path.parent))
    except (OSError, ValueError) as error:  # no connection, or the wrong checksum
        raise DataUnavailableError(f"Could not fetch {path} from {source}: {error}") from error


def load(task: str, name: str, download: bool = True) -> Dataset:
    entry = CATALOG[task][name]
    path = locate(entry, download)
    if path.suffix == ".csv":
        frame = pd.read_csv(path)
        return Dataset(name, frame.iloc[:, :-1], frame.iloc[:, -1].to_numpy(), entry["categorical"])
    if path.suffix == ".npz":
        with np.load(path) as arrays:
            values, labels = arrays["X"], arrays["y"]
    else:
        matrix = loadmat(path)[entry["variable"]]
        values, labels = matrix[:, :-1], matrix[:, -1] == entry["outlier_label"]
    X = pd.DataFrame(values.astype(float)).add_prefix("x")
    return Dataset(name, X, labels.astype(int), list(X.columns[entry.get("categorical", [])]))
