"""What changed in `HybridMetric` and the classifiers."""

import numpy as np

from ..migration import FROM_FORMAT_1, State
from ..records import TAG


@FROM_FORMAT_1.of_estimator("HybridMetric")
def _metric(state: State) -> None:
    if "_neighbours" in state:
        del state["_neighbours"]["labels"]


@FROM_FORMAT_1.of_estimator("NeighbourClassifier")
def _classifier(state: State) -> None:
    """Equal rows of different classes were separate points. They may stay so."""
    if "_neighbours" in state:
        neighbours = state.pop("_neighbours")
        labels = neighbours.pop("labels")
        state["_examples"] = {
            TAG: "examples",
            "neighbours": neighbours,
            "points": np.arange(len(labels)),
            "labels": labels,
            "counts": np.bincount(neighbours["point_of_row"]),
        }
