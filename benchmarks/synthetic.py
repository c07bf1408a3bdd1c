"""Seeded tables for timing."""

import numpy as np
import pandas as pd


def numbers(n_rows: int, n_columns: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).normal(size=(n_rows, n_columns))


def lognormal(n_rows: int, n_columns: int, seed: int = 0) -> np.ndarray:
    return np.exp(numbers(n_rows, n_columns, seed))


def categories(n_rows: int, n_columns: int, n_values: int = 6, seed: int = 0) -> pd.DataFrame:
    rng, words = (
        np.random.default_rng(seed),
        np.array([f"value {i}" for i in range(n_values)], object),
    )
    shares = 1 / np.arange(1, n_values + 1)
    return pd.DataFrame(
        {f"c{i}": rng.choice(words, n_rows, p=shares / shares.sum()) for i in range(n_columns)}
    )


def mixed(n_rows: int, n_columns: int, n_values: int = 6, seed: int = 0) -> pd.DataFrame:
    """Half numbers and half text."""
    numeric = pd.DataFrame(numbers(n_rows, n_columns // 2, seed)).add_prefix("x")
    return numeric.join(categories(n_rows, n_columns - n_columns // 2, n_values, seed + 1))
