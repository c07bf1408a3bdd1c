"""Parameters and attributes that came after release 0.3.0."""

from ...saving.migration import State
from ..steps import FROM_FORMAT_3


@FROM_FORMAT_3.of_estimator("MixedOD")
def _no_context(model: State) -> None:
    model["context_features"] = None


@FROM_FORMAT_3.of_estimator("Detector")
def _no_telling_rows(model: State) -> None:
    if "_schema" in model:
        model["_telling_rows"] = []
