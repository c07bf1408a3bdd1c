"""Text that several estimators' docstrings share, so that each `help()` stands alone."""

import re
from textwrap import indent

_SHARED = {
    "contamination": """\
contamination : float in (0, 0.5], "auto" or PyThresh object, default=0.1
    The share of training rows to flag. "auto" flags those that score far above the bulk, which
    may be none, and is at most 15%.""",
    "metric parameters": """\
scaling : {"minmax", "standard"} or None, default="minmax"
    What a numeric difference is divided by: the training range, the standard deviation, or 1.
interval_metric : {"aligned", "sliced"}, default="aligned"
    For the "hfsc" distance. "sliced", the paper's form, first sorts each row's ends across its
    interval columns, and cannot take missing intervals.""",
    "table parameters": """\
categorical_features : "auto", or names, positions or a mask, default="auto"
    Columns to treat as categorical, besides those found to be.
interval_features : list or dict, default=None
    Interval columns, or ``{"temp": ("t_min", "t_max")}`` for intervals held in two columns.
ignore_features : names, positions or a mask, default=None
    Columns to leave out. New data need not have them.
n_jobs : int, default=-1
    The most threads to use; -1 is one per core.
verbose : bool, default=False
    Show progress bars.""",
    "detector attributes": """\
decision_scores_, labels_ : ndarray of shape (n_samples,)
    The training rows' scores and 0/1 labels. After a stream or a Dask fit, those of a sample.
threshold_ : float
    Scores above this are outliers.
feature_importances_ : ndarray of shape (n_features,)
    Each column's share in what sets the flagged training rows apart. They add up to 1.""",
    "table attributes": """\
feature_kinds_ : dict
    Each input column's kind: "numeric", "categorical", "interval" or "ignored".""",
}


def with_shared_text(docstring: str) -> str:
    """Replace each line of the form {name}."""
    return re.sub(
        r"^( *)\{([a-z ]+)\}$",
        lambda line: indent(_SHARED[line[2]], line[1]) if line[2] in _SHARED else line[0],
        docstring,
        flags=re.MULTILINE,
    )
