"""A table full of tied distances."""

import numpy as np
import pandas as pd


def long_tails(n_rows, seed=0):
    """Two columns of mostly rare categories, beside two of few values."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "vendor": [f"v{code}" for code in rng.zipf(1.2, n_rows) % 500],
            "product": [f"p{code}" for code in rng.integers(0, n_rows // 3, n_rows)],
            "paid": rng.choice(["card", "cash", None], n_rows),
            "items": rng.choice([1, 2, np.nan], n_rows),
        }
    )
