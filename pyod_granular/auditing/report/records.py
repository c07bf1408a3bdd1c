"""A result as JSON, for other programs."""

import json
import math
from typing import Any

import numpy as np
import pandas as pd

from ..audited import Audited


def as_json(result: Audited) -> str:
    cells = result.cells
    if (lines := result.source.lines) is not None:
        cells = cells.assign(line=lines[cells.row.to_numpy(int) - 1])
    content = {
        "ok": result.ok,
        "issues": _records(result.issues.reset_index()),
        "cells": _records(cells),
        "changes": _records(result.changes),
        "rules": _records(result.rules),
        "notes": list(map(str, result.notes)),
    }
    # One record a line is easy to read and to search, and `indent` would be ten times slower.
    encode = json.JSONEncoder(allow_nan=False).encode
    parts = []
    for key, value in content.items():
        if isinstance(value, list) and value:
            parts.append(f'"{key}": [\n    ' + ",\n    ".join(map(encode, value)) + "\n  ]")
        else:
            parts.append(f'"{key}": {encode(value)}')
    return "{\n  " + ",\n  ".join(parts) + "\n}\n"


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    columns = [map(_plain, frame[name].tolist()) for name in frame]
    return [dict(zip(frame.columns, row, strict=True)) for row in zip(*columns, strict=True)]


def _plain(value: Any) -> Any:
    """JSON has no dates, NaN or infinity."""
    if isinstance(value, str | int) or value is None:
        return value
    if isinstance(value, tuple | list | np.ndarray):
        return list(map(_plain, value))
    if pd.isna(value) is True:
        return None
    if isinstance(value, np.number | np.bool_) and not isinstance(value, np.timedelta64):
        value = value.item()
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
