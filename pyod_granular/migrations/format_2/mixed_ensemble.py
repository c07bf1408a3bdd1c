"""MixedEnsemble kept a list for each thing that it knew of its members."""

from ...saving.migration import State
from ...saving.records import TAG
from ..steps import FROM_FORMAT_2


@FROM_FORMAT_2.of_estimator("MixedEnsemble")
def _ensemble(state: State) -> None:
    if "_schema" not in state:
        return
    lists = {
        "detector": state["detectors_"],
        "columns": state.pop("_columns"),
        "encoder": state.pop("_encoders"),
        "features": state.pop("_features"),
        "is_blind": state.pop("_is_blind"),
        "date_gain": state.pop("_stray_gains"),
    }
    state["_members"] = [
        {TAG: "ensemble member", **dict(zip(lists, fields, strict=True))}
        for fields in zip(*lists.values(), strict=True)
    ]
    fields = {name: state.pop(f"_{name}") for name in ("means", "factors", "buckets")}
    state["_combination"] = {TAG: "combination", "name": state["_combination"], **fields}
    state["_dates"] = state.pop("_moments")
