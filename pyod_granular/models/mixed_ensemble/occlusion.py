"""Explain any score by how far it falls when one cell is replaced by a typical value."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...table import Table
from ...table.summary import Summary
from ...utils.parallel import spans

_MOST_CALLS = 32


def typical_row(summary: Summary, sample: Table) -> np.ndarray:
    """Each attribute's median or commonest code."""
    medians = np.ma.median(np.ma.masked_invalid(sample.numbers()), axis=0)
    modes = [counts.argmax() for counts in summary.category_counts]
    return np.append(np.ma.filled(medians, np.nan), modes)


def falls_in_score(
    score: Callable[[Table], np.ndarray], table: Table, typical: np.ndarray
) -> np.ndarray:
    """Input columns by rows."""
    schema, scores = table.schema, score(table)
    falls = np.zeros((len(schema.columns), table.n_rows))
    used = np.unique(schema.attribute_columns)
    # A call costs time per column, so a few rows of a wide table are tried in stacks.
    step = min(-(-len(used) // _MOST_CALLS), 2**22 // (table.n_rows * table.n_attributes))
    for group in spans(len(used), step):
        positions = used[group]
        stack = table.take(np.tile(np.arange(table.n_rows), len(positions)))
        replaced = np.repeat(positions, table.n_rows)[:, None] == schema.attribute_columns
        cells = np.where(replaced, typical, np.hstack([stack.numbers(), stack.codes()]))
        numbers, codes = np.hsplit(cells, [table.n_numbers])
        words = [
            replace(own, codes=own.codes * (np.repeat(positions, table.n_rows) != own.position))
            for own in stack.stored_words
        ]
        stack = Table(
            schema, stack.n_rows, numbers, list(codes.T.astype(np.int32)), stored_words=words
        )
        falls[positions] = scores - score(stack).reshape(len(positions), -1)
    return falls
