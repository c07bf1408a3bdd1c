"""Format 1 kept nothing for `p_values`, which makes do with what its models do hold."""

import numpy as np

from ...saving.migration import State
from ..steps import FROM_FORMAT_1


@FROM_FORMAT_1.of_estimator("HKFD")
def _hkfd(state: State) -> None:
    if "_schema" in state:
        state["_masked_strays"] = np.empty(0, np.intp)


@FROM_FORMAT_1.of_estimator("MixedEnsemble")
def _ensemble(state: State) -> None:
    if "_schema" in state:
        state["_training_rows"] = None
