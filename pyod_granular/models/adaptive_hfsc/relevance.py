"""Learn from class labels how much each attribute should count in a distance."""

import numpy as np
from scipy.optimize import minimize

from ...metric.distance import difference
from ...metric.duplicates import line_order
from ...neighbours import TIE, Pairs
from ...table import Table
from ...table.table import ALL
from ...utils.jit import kernel
from ...utils.parallel import Workers
from ..examples import Examples

_N_CANDIDATES = 40  # neighbours per anchor
_MOST_ANCHORS = 2000
_MOST_CELLS = 8_000_000  # anchors times candidates times attributes
_PULL = 3.0  # of the prior on each log weight
_NOISE = 0.05  # added to a row's chance of being right, so that hopeless rows do not steer


def mutual_information(table: Table, labels: np.ndarray) -> np.ndarray:
    """Of each attribute with the class, less the Miller-Madow bias, and at least 0."""
    n_rows, n_classes = table.n_rows, labels.max() + 1
    n_bins = int(np.clip(round(n_rows ** (1 / 3)), 2, 16))

    def binned(attribute: int) -> np.ndarray:
        values = table.numbers(ALL, slice(attribute, attribute + 1))[:, 0]
        present = np.sort(values[values == values])
        ranks = np.arange(1, n_bins) * (len(present) - 1) // n_bins
        edges = present[ranks] if len(present) else present
        return np.where(values == values, np.searchsorted(edges, values), n_bins)

    def entropy(codes: np.ndarray) -> tuple[float, int]:
        counts = (
            np.bincount(codes) if codes.max() < n_rows else np.unique(codes, return_counts=True)[1]
        )
        shares = counts[counts > 0] / n_rows
        return -(shares * np.log(shares)).sum(), len(shares)

    of_class = entropy(labels)[0]

    def information(codes: np.ndarray) -> float:
        own, n_values = entropy(codes)
        joint = entropy(codes.astype(np.int64) * n_classes + labels)[0]
        return own + of_class - joint - (n_values - 1) * (n_classes - 1) / (2 * n_rows)

    numeric = [information(binned(attribute)) for attribute in range(table.n_numbers)]
    return np.maximum(np.round([*numeric, *map(information, table.stored_codes)], 12), 0)


def anchors(examples: Examples, most: int = _MOST_ANCHORS) -> np.ndarray:
    """The examples of up to `most` rows, spread evenly along a line, so row order cannot matter."""
    order = line_order(examples.neighbours.points[examples.points], examples.labels)
    rows = np.repeat(order, examples.counts[order])
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(np.intp)]


def refined_weights(examples: Examples, workers: Workers) -> np.ndarray:
    """Weights under which a row's near neighbours share its class.

    This is neighbourhood components analysis with one weight per attribute, held near the space's
    own weights by a prior. Unlike mutual information, it sees attributes that only matter together.
    """
    metric, points = examples.neighbours.space.metric, examples.neighbours.points[examples.points]
    most = np.clip(_MOST_CELLS // (_N_CANDIDATES * points.shape[1]), 50, _MOST_ANCHORS)
    chosen = anchors(examples, int(most))

    def candidates(pairs: Pairs, batch: np.ndarray) -> np.ndarray:
        """Points and counts, padded with count 0. Ties at the edge are left out together."""
        pairs = pairs.without_one_row_of(chosen[batch])
        pairs = pairs.take(
            pairs.distances < pairs.kth_distance(_N_CANDIDATES + 1)[pairs.queries] - TIE
        )
        dense = np.zeros((len(batch), 2, _N_CANDIDATES), dtype=np.int64)
        slots = np.arange(len(pairs.queries)) - np.searchsorted(pairs.queries, pairs.queries)
        dense[pairs.queries, :, slots] = np.column_stack([pairs.points, pairs.counts])
        return dense

    dense = examples.search(points[chosen], _N_CANDIDATES + 2, candidates, workers)
    usable = dense[:, 1].any(axis=1)
    chosen, others, counts = chosen[usable], dense[usable, 0], dense[usable, 1]
    gaps = _differences(points, chosen, others, metric.by_equality)
    agrees = examples.labels[others] == examples.labels[chosen, None]

    def excess_distances(weights: np.ndarray) -> np.ndarray:
        distances = np.where(counts > 0, np.einsum("ack,k", gaps, weights), np.inf)
        return distances - distances.min(axis=1, keepdims=True)

    reach = (np.nan_to_num(excess_distances(metric.weights), posinf=0)).max(axis=1)
    if reach.sum() <= TIE * len(reach):
        return metric.weights
    start = metric.weights * 2 / reach.mean()

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        """`logs` holds a common log factor, which is nearly free, then one per attribute."""
        weights = start * np.exp(logs[0] + logs[1:])
        votes = counts * np.exp(-excess_distances(weights))
        votes /= votes.sum(axis=1, keepdims=True)
        right = (votes * agrees).sum(axis=1, keepdims=True)
        slopes = np.einsum("ac,ack", votes * (agrees - right) / (right + _NOISE), gaps) * weights
        pull = np.r_[0.1, np.full(len(slopes), _PULL)]
        value = (pull * logs**2).sum() - np.log(right + _NOISE).sum()
        return value, np.r_[slopes.sum(), slopes] + 2 * pull * logs

    first = np.zeros(len(start) + 1)
    bounds = [(-10, 10)] * len(first)
    best = minimize(
        loss, first, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 20}
    )
    return metric.weights * np.exp(best.x[1:])


@kernel
def _differences(
    points: np.ndarray, rows: np.ndarray, others: np.ndarray, by_equality: np.ndarray
) -> np.ndarray:
    gaps = np.empty((len(rows), others.shape[1], len(by_equality)))
    for row in range(len(rows)):
        for slot in range(others.shape[1]):
            for place in range(len(by_equality)):
                a, b = points[rows[row], place], points[others[row, slot], place]
                gaps[row, slot, place] = difference(a, b, by_equality[place])
    return gaps
