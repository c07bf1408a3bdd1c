"""Rows in tiles of 64, rounded to small integers so that one instruction serves many of them."""

from typing import NamedTuple

import numpy as np

from ...utils.jit import loose_kernel
from ...utils.simd.lanes import LANES
from .blocks import has_blocks

_MOST_16_BIT_NUMBERS = 100  # rounding errors add up, and with more they leave too much in doubt
_CELLS_WORTH_ORDER = 5000
_INT16: np.iinfo = np.iinfo(np.int16)
_INT32: np.iinfo = np.iinfo(np.int32)


class Tiles(NamedTuple):
    """Rounded rows. The first three fields are levels by tiles by lanes."""

    steps: np.ndarray  # on a grid over [0, 1]
    surely_below: np.ndarray  # a point at a smaller rounded distance is a neighbour
    maybe_below: np.ndarray  # and one at this distance or more is not
    origin: int  # where rounded distances start, so that they have the signed type's whole range
    margins: np.ndarray  # of each level: the most that rounding has moved a row, in steps
    off_grid: np.ndarray  # levels by tiles: the rows that have a value off the grid
    exact: np.ndarray  # rows by levels
    radii: np.ndarray  # of each level
    first_level: int  # the first that needs pairs: earlier ones are windows on an axis

    @classmethod
    def of(
        cls,
        columns: np.ndarray,
        matched: np.ndarray,
        radii: np.ndarray,
        points: "Tiles | None" = None,
    ) -> "Tiles":
        """Rows that will be compared with `points`, or else with each other."""
        n_numbers = np.count_nonzero(~matched)
        if n_numbers <= _MOST_16_BIT_NUMBERS:
            limits, farthest = _INT16, radii[-1]  # greater distances saturate
        else:
            limits, farthest = _INT32, max(radii[-1], n_numbers)
        # A whole number, so that columns of zeros and ones need no rounding.
        scale = float(min(limits.max, 2 * (limits.max - n_numbers - 2) // farthest))
        values = _numbers(columns, matched)
        padded = in_tiles(values)
        off_grid = np.zeros(padded.shape[:2], np.uint64)
        if values.min() < 0 or values.max() > 1:
            off_grid = np.bitwise_or.accumulate(as_words((padded < 0) | (padded > 1)))
        rows = cls(
            steps=np.empty(padded.shape, limits.dtype),
            surely_below=np.empty(padded.shape, limits.dtype),
            maybe_below=np.empty(padded.shape, limits.dtype),
            origin=limits.min,
            margins=points.margins.copy() if points else np.zeros(len(radii)),
            off_grid=off_grid,
            exact=values.T.copy(),
            radii=radii,
            first_level=max(int(matched.argmin()), 1),
        )
        _round(padded, scale, rows)
        return rows


def in_tiles(values: np.ndarray) -> np.ndarray:
    """From levels by rows to levels by tiles by lanes. Spare lanes repeat the last row."""
    n_levels, n_rows = values.shape
    tiles = np.empty((n_levels, -(-n_rows // LANES) * LANES), values.dtype)
    tiles[:, :n_rows], tiles[:, n_rows:] = values, values[:, -1:]
    return tiles.reshape(n_levels, -1, LANES)


def as_words(flags: np.ndarray) -> np.ndarray:
    """From a flag in each lane to a word for each tile."""
    return np.packbits(flags, axis=-1, bitorder="little").view("<u8")[..., 0]


def tile_order(columns: np.ndarray, matched: np.ndarray, n_others: int) -> np.ndarray:
    """The leaves of a k-d tree. Many neighbourhoods then hold all of a tile or none of it.

    One more coordinate is the distance from the centre, which in skewed columns says most about
    a row's neighbours. With few other rows to compare them with, the order would not pay.
    """
    order = np.arange(columns.shape[1])
    if matched.all() or len(order) <= 2 * LANES or n_others * len(columns) < _CELLS_WORTH_ORDER:
        return order
    values = np.empty((len(columns) + 1, len(order)))
    numbers = _numbers(columns, matched).clip(0, 1, out=values[:-1])
    sample = np.sort(numbers[:, :: len(order) // 32])
    values[-1] = np.abs(numbers - sample[:, sample.shape[1] // 2, None]).sum(axis=0) / 2

    nodes = [order]
    while nodes:
        if len(members := nodes.pop()) > 2 * LANES:
            sample = values.take(members[:: len(members) // 32], axis=1)
            widest = np.add.reduce(abs(sample[:, :16] - sample[:, -16:]), axis=1).argmax()
            half = (len(members) // LANES + 1) // 2 * LANES
            members[:] = members.take(values[widest].take(members).argpartition(half))
            nodes += members[:half], members[half:]
    return order


def _numbers(columns: np.ndarray, matched: np.ndarray) -> np.ndarray:
    """Categories and gaps add nothing to a distance: blocks deal with them."""
    if not has_blocks(columns, matched):
        return columns
    return np.where(np.isnan(columns) | matched[:, None], 0.0, columns)


@loose_kernel
def _round(values: np.ndarray, scale: float, out: Tiles) -> None:
    """How far a row overhangs the grid adds to its distance from every row on the grid."""
    overhangs, errors = np.zeros(values.shape[1:]), np.zeros(values.shape[1:])
    for level in range(len(values)):
        radius, margin = out.radii[level], int(out.margins[level])
        for tile in range(values.shape[1]):
            for lane in range(LANES):
                on_grid = min(max(values[level, tile, lane], 0.0), 1.0)
                out.steps[level, tile, lane] = step = np.rint(on_grid * scale)
                overhangs[tile, lane] += abs(values[level, tile, lane] - on_grid)
                errors[tile, lane] += abs(on_grid * scale - step)
                margin = max(margin, int(np.ceil(errors[tile, lane])))
        out.margins[level] = margin
        for tile in range(values.shape[1]):
            for lane in range(LANES):
                reach, error = (radius - overhangs[tile, lane]) * scale, errors[tile, lane] + margin
                out.surely_below[level, tile, lane] = out.origin + int(max(reach - error, 0.0))
                out.maybe_below[level, tile, lane] = out.origin + int(max(reach + error + 2, 0.0))
