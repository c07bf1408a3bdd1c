"""Format 1 knew nothing of strays or of plausible dates. Its models go on without them."""

import numpy as np

from ...saving.migration import State
from ...saving.records import TAG
from ...table.dates import YEAR
from ..steps import FROM_FORMAT_1


def _no_dates() -> State:
    return {TAG: "plausible moments", "attributes": np.empty(0, int), "limits": np.empty((0, 2))}


@FROM_FORMAT_1.of_record("column")
def _column(column: State) -> None:
    column["missing_words"] = "", "<na>", "?", "n/a", "na", "nan", "nat"


@FROM_FORMAT_1.of_record("ranges")
def _ranges(ranges: State) -> None:
    shape = len(ranges["low"]), 0
    ranges["extremes"] = {
        TAG: "extremes",
        "values": np.empty(shape),
        "counts": np.empty(shape, np.int64),
    }


@FROM_FORMAT_1.of_record("kernel summary")
def _kernel_summary(kernel_summary: State) -> None:
    """For a stream that goes on, the old dates count as lying at the two ends of their range."""
    summary = kernel_summary["columns"]
    ranges, attribute = summary["ranges"], 0
    year_counts: dict[int, dict[int, int]] = {}
    for position, column in enumerate(summary["schema"]["columns"]):
        n_ends = 2 if column["end"] is None else 1
        for _ in range({"numeric": 1, "interval": n_ends}.get(column["kind"], 0)):
            if column["unit"] == "date" and not column["empty"]:
                n_present = summary["n_rows"] - int(ranges["n_missing"][attribute])
                ends = (ranges[end][attribute] for end in ("low", "high"))
                years = {int(seconds / YEAR + 1970): (n_present + 1) // 2 for seconds in ends}
                year_counts[position] = year_counts.get(position, {}) | years
            attribute += 1
    summary["year_counts"] = year_counts


@FROM_FORMAT_1.of_record("densities")
def _densities(densities: State) -> None:
    n_numbers = len(densities["polynomials"])
    densities["strays"] = {
        TAG: "strays",
        "limits": np.tile([-np.inf, np.inf], (n_numbers, 1)),
        "gaps": np.zeros(n_numbers, bool),
        "by_code": [np.zeros(len(density), bool) for density in densities["by_code"]],
        "shares": np.zeros(len(densities["means"])),
    }


@FROM_FORMAT_1.of_estimator("MREOD")
def _mreod(state: State) -> None:
    if "_schema" in state:
        state["_moments"] = _no_dates()


@FROM_FORMAT_1.of_estimator("MixedEnsemble")
def _ensemble(state: State) -> None:
    if "_schema" in state:
        state["_moments"], state["_stray_gains"] = _no_dates(), np.zeros(len(state["_means"]))
        state["_is_blind"] = np.zeros(len(state["_means"]), bool)
        state["_features"] = [slice(None)] * len(state["_means"])
