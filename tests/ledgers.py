"""Clean tables that keep rules: a key, formulas, an order of dates, series and names."""

import numpy as np
import pandas as pd

DEPOTS = {"Harrowgate": "North", "Lindenberg": "North", "Maplewood": "South", "Stonebridge": "West"}


def deliveries(n_rows=600, seed=0):
    rng = np.random.default_rng(seed)
    crates, each = 1 + rng.poisson(4, n_rows), rng.gamma(4, 3, n_rows).round(1) + 0.5
    load, tare = (crates * each).round(1), rng.integers(20, 60, n_rows)
    booked = pd.Timestamp("2023-02-01") + pd.to_timedelta(np.arange(n_rows) // 2, "D")
    depot, customer = rng.choice(list(DEPOTS), n_rows), rng.integers(0, n_rows // 3, n_rows)
    return pd.DataFrame(
        {
            "ticket": [f"DL-{2000 + 7 * row}" for row in range(n_rows)],
            "booked": booked,
            "month": booked.month,
            "arrived": booked + pd.to_timedelta(rng.geometric(0.15, n_rows) - 1, "D"),
            "crates": crates,
            "each": each,
            "load": load,
            "tare": tare,
            "gross": (load + tare).round(1),
            "depot": depot,
            "distance": rng.exponential(40, n_rows).round(1),
            "gate": [f"{name} Loading Gate {row + 100}" for row, name in enumerate(depot)],
            "customer": [f"C{number:04}" for number in customer],
            "account": [f"A{number * 37 % 9973:04}" for number in customer],
        }
    )


def gauges(n_days=90, seed=0):
    """Four rivers, in the order of the days."""
    rng = np.random.default_rng(seed)
    rivers = {"Aire": 30, "Calder": 70, "Ouse": 150, "Wharfe": 260}
    X = pd.MultiIndex.from_product([pd.date_range("2022-01-01", periods=n_days), rivers])
    X = X.to_frame(index=False, name=["day", "river"])
    X["flow"] = rng.poisson(X.river.map(rivers))
    X["passed"] = 5000 + X.groupby("river").flow.cumsum()
    X["boats"] = pd.Series(rng.poisson(40, len(X))).groupby(X.river).cumsum()
    drift = pd.Series(rng.normal(0, 2, len(X))).groupby(X.river).cumsum()
    X["height"] = (300 + X.river.map(rivers) + drift).round(1)
    return X


def statement(n_rows=200, seed=0):
    """A bank's, with the newest row first."""
    rng = np.random.default_rng(seed)
    amounts, is_in = rng.lognormal(3, 1, n_rows).round(2), rng.random(n_rows) < 0.4
    X = pd.DataFrame(
        {"in": np.where(is_in, amounts, np.nan), "out": np.where(is_in, np.nan, amounts)}
    )
    X["balance"] = (5000 + (X["in"].fillna(0) - X.out.fillna(0)).cumsum()).round(2)
    return X[::-1].reset_index(drop=True)
