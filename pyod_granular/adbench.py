"""An adapter for ADBench's runner."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone


def adbench_model(detector: Any) -> type:
    """A class for ``RunPipeline.run(clf=...)`` that fits a clone of `detector` with each seed.

    ADBench pads small data sets with copies before it splits them, which leaks test rows into
    training. With ``generate_duplicates=False`` its pipeline skips those data sets instead.

    Examples
    --------
    >>> from pyod_granular import MixedOD
    >>> model = adbench_model(MixedOD())(seed=1, model_name="Customized")
    >>> scores = model.fit(X_train=[[1], [2], [3]], y_train=[0, 0, 0]).predict_score([[2], [50]])
    >>> bool(scores[1] > scores[0])
    True
    """

    class Model:
        def __init__(self, seed: int, model_name: str | None = None) -> None:
            self.model_name, self.detector = model_name, clone(detector)
            if "random_state" in self.detector.get_params():
                self.detector.set_params(random_state=seed)

        def fit(self, X_train: Any, y_train: Any = None) -> Self:
            self.detector.fit(X_train)  # the labels never reach the detector
            return self

        def predict_score(self, X: Any) -> np.ndarray:
            return self.detector.decision_function(X)

    return Model
