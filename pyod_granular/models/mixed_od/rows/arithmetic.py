"""Sums whose last bits do not depend on the other rows in the batch, as BLAS's and NumPy's do."""

import numpy as np

from ....utils.jit import kernel


def product(matrix: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`matrix @ values`."""
    return _product(*(np.require(each, float, ["C", "W"]) for each in (matrix, values)))


def total(parts: np.ndarray) -> np.ndarray:
    """From attributes by rows, each row's sum."""
    return product(np.ones((1, len(parts))), parts)[0]


def shared(amounts: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Each row's amount, divided among its attributes in proportion to their parts."""
    return parts * (amounts / np.maximum(total(parts), 1e-300))


@kernel
def _product(matrix: np.ndarray, values: np.ndarray) -> np.ndarray:
    found = np.zeros((len(matrix), values.shape[1]))
    for first in range(0, values.shape[1], 128):
        for a in range(len(matrix)):
            part = found[a, first : first + 128]
            for b in range(len(values)):
                weight, other = matrix[a, b], values[b, first:]
                for row in range(len(part)):
                    part[row] += weight * other[row]
    return found
