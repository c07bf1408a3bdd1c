"""Learn from class labels how much each attribute should count in a distance."""

import numpy as np
from scipy.optimize import minimize

from ...metric.distance import difference
from ...neighbours import TIE, Pairs
from ...utils.jit import kernel
from ...utils.parallel import Workers
from .examples import Examples

_N_CANDIDATES = 40  # neighbours per anchor
_MOST_ANCHORS = 2000
_MOST_CELLS = 8_000_000  # anchors times candidates times attributes
_PULL = 3.0  # of the prior on each log weight
_NOISE = 0.05  # added to a row's chance of being right, so that hopeless rows do not steer


def mutual_information(examples: Examples) -> np.ndarray:
    """Of each coordinate with the class, less the Miller-Madow bias, and at least 0."""
    voters, neighbours = examples.voters, examples.voters.neighbours
    n_points, n_classes = len(neighbours.points), voters.n_classes
    n_bins = int(np.clip(round(n_points ** (1 / 3)), 2, 16))

    def binned(values: np.ndarray) -> np.ndarray:
        present = np.sort(values[~np.isnan(values)])
        ranks = np.arange(1, n_bins) * (len(present) - 1) // n_bins
        edges = present[ranks] if len(present) else present
        return np.where(np.isnan(values), n_bins, np.searchsorted(edges, values))

    def entropy(codes: np.ndarray) -> tuple[float, int]:
        if codes.max() >= len(codes):
            codes = np.unique(codes, return_inverse=True)[1]
        totals = np.bincount(codes, examples.weights)
        shares = totals[totals > 0] / n_points
        return -(shares * np.log(shares)).sum(), len(shares)

    of_class, n_present = entropy(voters.labels)

    def information(by_point: np.ndarray) -> float:
        codes = by_point.astype(np.int64)[voters.points]
        own, n_values = entropy(codes)
        joint = entropy(codes * n_classes + voters.labels)[0]
        return own + of_class - joint - (n_values - 1) * (n_present - 1) / (2 * n_points)

    numbers, categories = np.split(neighbours.points.T, [neighbours.space.n_numbers])
    found = [*(information(binned(values)) for values in numbers), *map(information, categories)]
    return np.maximum(np.round(found, 12), 0)


def refined_weights(examples: Examples, workers: Workers) -> np.ndarray:
    """Weights under which a row's near neighbours share its class.

    This is neighbourhood components analysis with one weight per attribute, held near the space's
    own weights by a prior. Unlike mutual information, it sees attributes that only matter together.
    """
    neighbours = examples.voters.neighbours
    metric, points = neighbours.space.metric, neighbours.points
    most = np.clip(_MOST_CELLS // (_N_CANDIDATES * points.shape[1]), 50, _MOST_ANCHORS)
    anchors = examples.sample(int(most))

    def candidates(pairs: Pairs, queries: np.ndarray) -> np.ndarray:
        """Other points, padded with -1. Pools, and ties at the edge, are left out."""
        pairs = pairs.without_matches()
        inside = pairs.distances < pairs.kth_distance(_N_CANDIDATES + 1) - TIE
        pairs = pairs.take(inside & (pairs.counts > 0) & (pairs.points < len(points)))
        padded = np.full((len(queries), _N_CANDIDATES), -1)
        slots = np.arange(len(pairs.queries)) - np.searchsorted(pairs.queries, pairs.queries)
        padded[pairs.queries, slots] = pairs.points
        return padded

    others = neighbours.search(points[anchors.points], _N_CANDIDATES + 2, candidates, workers)
    usable = others[:, 0] >= 0
    if not usable.any():
        return metric.weights
    is_real, others = others[usable] >= 0, others[usable].clip(0)
    gaps = _differences(points, anchors.points[usable], others, metric.by_equality)
    by_class, importance = examples.voters.by_point(examples.weights), anchors.weights[usable, None]
    sizes = by_class.sum(axis=1)[others]
    agreeing = by_class[others.ravel(), anchors.labels[usable].repeat(_N_CANDIDATES)]
    agrees = agreeing.reshape(others.shape) / sizes

    def excess_distances(weights: np.ndarray) -> np.ndarray:
        distances = np.where(is_real, np.einsum("ack,k", gaps, weights), np.inf)
        return distances - distances.min(axis=1, keepdims=True)

    reach = (np.nan_to_num(excess_distances(metric.weights), posinf=0)).max(axis=1)
    if reach.sum() <= TIE * len(reach):
        return metric.weights
    start = metric.weights * 2 / reach.mean()

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        """`logs` holds a common log factor, which is nearly free, then one per attribute."""
        weights = start * np.exp(logs[0] + logs[1:])
        votes = sizes * np.exp(-excess_distances(weights))
        votes /= votes.sum(axis=1, keepdims=True)
        right = (votes * agrees).sum(axis=1, keepdims=True)
        pushes = importance * votes * (agrees - right) / (right + _NOISE)
        slopes = np.einsum("ac,ack", pushes, gaps) * weights
        pull = np.r_[0.1, np.full(len(slopes), _PULL)]
        value = (pull * logs**2).sum() - (importance * np.log(right + _NOISE)).sum()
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
