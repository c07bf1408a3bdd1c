"""Write each row's results as CSV or Parquet."""

from pathlib import Path

import pandas as pd
from pandas.api.types import infer_dtype

from ..utils.files import PARQUET, replacing
from ..writing.export import inert_csv


def write_results(results: pd.DataFrame, kept: pd.DataFrame, path: Path) -> None:
    """With rows numbered from 1, and the input's `kept` columns last."""
    results = results.set_axis(pd.RangeIndex(1, len(results) + 1, name="row")).reset_index()
    for name, cells in kept.items():
        while name in results:
            name = f"input_{name}"
        if cells.dtype == object:  # from a workbook, where a column may mix types
            cells = cells.mask(cells.isin([""]))
            is_mixed = infer_dtype(cells) in ("mixed", "mixed-integer")
            cells = cells.map(str, na_action="ignore") if is_mixed else cells.convert_dtypes()
        results[name] = cells
    with replacing(path) as draft:
        if path.suffix.lower() in PARQUET:
            results.to_parquet(draft, index=False)
        else:
            draft.write_bytes(inert_csv(results))
