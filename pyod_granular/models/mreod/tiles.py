"""Rows in tiles of 64, rounded to small integers so that one instruction serves many of them."""

from typing import NamedTuple

import numpy as np

from ...utils.jit import loose_kernel
from ...utils.simd.lanes import LANES

_MOST_16_BIT_NUMBERS = 100  # rounding errors add up, and with more they leave too much in doubt


class Tiles(NamedTuple):
    """Rounded rows. The first three fields are levels by tiles by lanes."""

    steps: np.ndarray  # on a grid over [0, 1]
    surely_below: np.ndarray  # a point at a smaller rounded distance is a neighbour
    maybe_below: np.ndarray  # and one at this distance or more is not
    origin: int  # where rounded distances start, so that they have the signed type's whole range
    margins: np.ndarray  # of each level: the most that rounding has moved a row, in steps
    strays: np.ndarray  # levels by tiles: the rows that have a value off the grid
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
            dtype, farthest = "int16", radii[-1]  # greater distances saturate
        else:
            dtype, farthest = "int32", max(radii[-1], n_numbers)
        limits = np.iinfo(dtype)
        # A whole number, so that columns of zeros and ones need no rounding.
        scale = float(min(limits.max, 2 * (limits.max - n_numbers - 2) // farthest))
        values = _numbers(columns, matched)
        padded = in_tiles(values)
        rows = cls(
            steps=np.empty(padded.shape, dtype),
            surely_below=np.empty(padded.shape, dtype),
            maybe_below=np.empty(padded.shape, dtype),
            origin=limits.min,
            margins=points.margins.copy() if points else np.zeros(len(radii)),
            strays=np.bitwise_or.accumulate(as_words((padded < 0) | (padded > 1))),
            exact=values.T.copy(),
            radii=radii,
            first_level=max(int(matched.argmin()), 1),
        )
        _round(padded, scale, rows)
        return rows


def in_tiles(values: np.ndarray) -> np.ndarray:
    """From levels by rows to levels by tiles by lanes. Spare lanes repeat the last row."""
    spare = values[:, -1:].repeat(-values.shape[1] % LANES, axis=1)
    return np.concatenate([values, spare], axis=1).reshape(len(values), -1, LANES)


def as_words(flags: np.ndarray) -> np.ndarray:
    """From a flag in each lane to a word for each tile."""
    return np.packbits(flags, axis=-1, bitorder="little").view("<u8")[..., 0]


def tile_order(columns: np.ndarray, matched: np.ndarray) -> np.ndarray:
    """The leaves of a k-d tree. Many neighbourhoods then hold all of a tile or none of it."""
    values, order = _numbers(columns, matched), np.arange(columns.shape[1])

    def split(members: np.ndarray) -> None:
        if len(members) > 2 * LANES:
            sample = values[:, members[:: len(members) // 32]]
            widest = np.abs(sample[:, :16] - sample[:, -16:]).sum(axis=1).argmax()
            half = (len(members) // LANES + 1) // 2 * LANES
            members[:] = members[np.argpartition(values[widest, members], half)]
            split(members[:half])
            split(members[half:])

    if not matched.all():
        split(order)
    return order


def _numbers(columns: np.ndarray, matched: np.ndarray) -> np.ndarray:
    """Categories and gaps add nothing to a distance: blocks deal with them."""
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
