"""The papers' ways to evaluate methods, where no other library has them."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import stats

from .utils.checks import is_number, require

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def coverage_curve(y_true: Any, scores: Any) -> pd.DataFrame:
    """The share of the outliers among the t highest scores, for each t.

    Rows with tied scores count in proportion, so their order cannot matter.

    Returns
    -------
    DataFrame
        Indexed by t from 1 to n, with `top_ratio` (t / n), `outliers` and `coverage`.

    Examples
    --------
    >>> coverage_curve([0, 1, 0, 1], [0.1, 0.9, 0.5, 0.4]).coverage.tolist()
    [0.5, 0.5, 1.0, 1.0]
    """
    labels, scores = np.asarray(y_true, dtype=float), np.asarray(scores, dtype=float)
    if labels.ndim != 1 or labels.shape != scores.shape or not np.isfinite(scores).all():
        raise ValueError("Give one label and one finite score for each row.")
    if not (np.isin(labels, [0, 1]).all() and labels.any()):
        raise ValueError("y_true must be 1 for outliers and 0 for other rows, with at least one 1.")
    groups = np.unique(-scores, return_inverse=True)[1]
    ends, caught = (np.cumsum(np.bincount(groups, weights)) for weights in (None, labels))
    top = pd.RangeIndex(1, len(scores) + 1, name="t")
    found = np.interp(top, np.append(0, ends), np.append(0, caught))
    columns = {"top_ratio": top / len(top), "outliers": found, "coverage": found / caught[-1]}
    return pd.DataFrame(columns, index=top)


def make_intervals(
    X: Any, alpha: float = 0.1, columns: Iterable[Hashable] | None = None
) -> pd.DataFrame:
    """X as a pandas frame, with each number x as the interval [x - alpha |x|, x + alpha |x|].

    `columns` defaults to all numeric ones. Missing cells stay missing.

    Examples
    --------
    >>> make_intervals([[-10.0]], alpha=0.5).iloc[0, 0]
    Interval(-15.0, -5.0, closed='both')
    """
    require(is_number(alpha) and 0 <= alpha <= 0.5, "alpha", "in [0, 0.5]", alpha)
    table = nw.from_native(X, eager_only=True, pass_through=True)
    frame = (
        pd.DataFrame(table.to_pandas() if isinstance(table, nw.DataFrame) else X)
        .infer_objects()
        .copy()
    )
    numeric = frame.select_dtypes("number", exclude="timedelta").columns
    for name in numeric if columns is None else columns:
        require(name in numeric, "Each of columns", "a numeric column of X", name)
        centre = frame[name].to_numpy(dtype=float, na_value=np.nan)
        radius = alpha * np.abs(centre)
        frame[name] = pd.arrays.IntervalArray.from_arrays(centre - radius, centre + radius, "both")
    return frame


@dataclass(frozen=True)
class Comparison:
    """The Friedman test in its F form, and Nemenyi's test."""

    mean_ranks: pd.Series  # best first; the best possible is 1
    f_statistic: float
    critical_value: float  # the methods differ if f_statistic is above this
    p_value: float
    critical_difference: float  # two methods differ if their mean ranks are this far apart
    pairwise_p_values: pd.DataFrame
    alpha: float

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The critical-difference diagram. A bar joins methods that the test cannot tell apart."""
        import matplotlib.pyplot as plt

        ax = (
            ax or plt.subplots(figsize=(8, 1.5 + len(self.mean_ranks) / 6), layout="constrained")[1]
        )
        _posthocs().critical_difference_diagram(
            self.mean_ranks,
            self.pairwise_p_values,
            alpha=self.alpha,
            ax=ax,
            label_props={"parse_math": False},
        )
        ax.set_title(f"Mean rank (CD = {self.critical_difference:.3f} at alpha = {self.alpha:g})")
        return ax


def compare_methods(results: Any, alpha: float = 0.05, higher_is_better: bool = True) -> Comparison:
    """Compare methods (the columns of `results`) over data sets (its rows).

    Ties get the mean rank. As in the papers, the statistic has no correction for ties.
    Needs the `evaluation` extra.
    """
    require(is_number(alpha) and 0 < alpha < 1, "alpha", "between 0 and 1", alpha)
    table = pd.DataFrame(results).astype(float)
    n, k = table.shape
    require(min(n, k) >= 2, "The shape of results", "at least 2 data sets by 2 methods", (n, k))
    if gaps := table.columns[table.isna().any()].tolist():
        raise ValueError(
            f"Methods {gaps} lack a result on some data sets. Drop those rows or columns."
        )
    ranks = table.rank(axis=1, ascending=not higher_is_better).mean().sort_values()
    chi_squared = 12 * n / (k * (k + 1)) * ((ranks - (k + 1) / 2) ** 2).sum()
    remainder = n * (k - 1) - chi_squared  # 0 when every data set gives the same order
    statistic = (n - 1) * chi_squared / remainder if remainder > 1e-9 else np.inf
    null = stats.f(k - 1, (k - 1) * (n - 1))
    spread = stats.studentized_range.isf(alpha, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))
    pairwise = _posthocs().posthoc_nemenyi_friedman(table.to_numpy())
    pairwise = pd.DataFrame(pairwise.to_numpy(), table.columns, table.columns)
    figures = statistic, null.isf(alpha), null.sf(statistic), spread
    f_statistic, critical_value, p_value, difference = map(float, figures)
    return Comparison(ranks, f_statistic, critical_value, p_value, difference, pairwise, alpha)


def _posthocs() -> Any:
    try:
        import scikit_posthocs
    except ImportError as error:
        raise ImportError("This needs scikit-posthocs: install the `evaluation` extra.") from error
    return scikit_posthocs
