"""A lone other value in the midst of a block of equal ones, in a column that comes in blocks."""

import numpy as np

from ..fields import MISSING, Field
from ..findings import DOUBT, Findings, Issue, cell_list
from ..subject import Subject

_PROBED_ROWS, _FEWEST_BLOCKS, _SHORTEST_BLOCK = 2000, 3, 4
_MOST_LONE, _MOST_SHARE = 3, 0.002  # rows, or of the rows
_MOST_SPLIT = 0.2  # of the blocks repeat an earlier block's value


def check(subject: Subject, found: Findings) -> None:
    for field in subject.fields:
        probe = field.codes_of(slice(_PROBED_ROWS))
        if _SHORTEST_BLOCK * np.count_nonzero(np.diff(probe)) < len(probe) and len(
            rows := _lone(field)
        ):
            reasons = [
                f"{field.state(row)}; the rows above and below it have {field.show(row - 1)}, and "
                "the column comes in blocks"
                for row in rows.tolist()
            ]
            expected = field.values_in(rows - 1, np.ones(len(rows), bool))
            cells = cell_list(rows, field.name, reasons, expected)
            title = f"{field.label}: breaks its block"
            found.issues.append(Issue("broken block", DOUBT, (field.name,), title, cells, 0.55))


def _lone(field: Field) -> np.ndarray:
    codes = field.codes
    starts = np.flatnonzero(np.diff(codes, prepend=codes[0] - 1))
    values, lengths = codes[starts], np.diff(starts, append=len(codes))
    is_lone = (lengths[1:-1] == 1) & (values[:-2] == values[2:]) & (values[2:] != MISSING)
    is_lone &= lengths[:-2] + lengths[2:] >= _SHORTEST_BLOCK
    n_blocks = np.count_nonzero(values != MISSING) - 2 * is_lone.sum()
    if (
        not 0 < is_lone.sum() <= max(_MOST_SHARE * len(codes), _MOST_LONE)
        or n_blocks < _FEWEST_BLOCKS
    ):
        return starts[:0]
    # Either each value has one block, or blocks of one row are all but unknown.
    is_grouped = (
        n_blocks - len(field.counts) <= _MOST_SPLIT * n_blocks and is_lone.sum() < n_blocks / 2
    )
    is_steady = np.count_nonzero(lengths == 1) <= n_blocks / 10 and field.kind == "text"
    return starts[1:-1][is_lone] if is_grouped or is_steady else starts[:0]
