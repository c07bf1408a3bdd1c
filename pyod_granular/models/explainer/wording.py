"""Say why a row has its class, in the table's own names and units."""

from functools import partial
from itertools import groupby

import numpy as np

from ...metric.space import Space
from ...neighbours import TIE, Neighbours
from ...table import Schema, Table
from ...table.display import show_text
from ...table.values import category_name
from ..detector import leading_columns
from ..reasons import by_column, show_cells, show_name
from .margins import Choice
from .rows import TrainingRows

N_NEAREST = 3  # rows that a reason names
_MOST_SHARED = 3
_SLIGHT = 0.1  # of a row's largest part either way: a smaller one is no cause
_NEAR = 0.5  # of a number's mean absolute deviation


class Wording:
    """The reasons of one fitted classifier."""

    def __init__(self, neighbours: Neighbours, rows: TrainingRows, classes: np.ndarray) -> None:
        self._neighbours, self._rows = neighbours, rows
        self._classes = [show_text(category_name(label)) for label in classes.tolist()]
        points, space = neighbours.points, neighbours.space
        # A constant is in common with every row, and sliced ends no longer belong to one column.
        self._telling = (np.fmin.reduce(points) < np.fmax.reduce(points)) | (
            np.isnan(points).any(axis=0) & ~np.isnan(points).all(axis=0)
        )
        if space.sorted_ends.shape[1] > 1:
            self._telling &= ~np.isin(space.attributes, space.sorted_ends)
        present = np.ma.masked_invalid(points)
        deviations = abs(present - present.mean(axis=0)).mean(axis=0).filled(0)
        self._tolerances = np.where(space.metric.by_equality, 0, _NEAR * deviations) + TIE

    def reasons(
        self, table: Table, choice: Choice, parts: np.ndarray, nearest: np.ndarray
    ) -> list[str]:
        """`parts` is columns by rows, and `nearest` holds some training rows for each row."""
        leading = leading_columns(parts, table.schema)
        slight = _SLIGHT * np.abs(parts).max(axis=0)[:, None]
        leading[np.take_along_axis(parts.T, leading, axis=1) <= slight] = -1
        causes = by_column(partial(show_cells, table), leading).tolist()
        shared = self._shared_cells(table, parts, nearest).tolist()
        found = zip(
            choice.classes, choice.rivals, causes, self._nearest(nearest), shared, strict=True
        )
        return [
            self._classes[label]
            + (f" rather than {self._classes[rival]}" if rival != label else "")
            + _clause(", because of ", because)
            + (f". {rows}{_clause('. In common: ', alike)}" if rows else "")
            for label, rival, because, rows, alike in found
        ]

    def _nearest(self, nearest: np.ndarray) -> list[str]:
        """Such as "Nearest rows: 17, 230 (yes), 981 (no)"."""
        names, labels = self._rows.shown(nearest), self._rows.labels[nearest].tolist()
        if not nearest.shape[1]:
            return [""] * len(nearest)
        if names is None:
            classes = (", ".join(self._classes[label] for label in row) for row in labels)
            return [f"Classes of the nearest rows: {text}" for text in classes]

        def listed(row_names: list[str], row_labels: list[int]) -> str:
            runs = groupby(zip(row_names, row_labels, strict=True), key=lambda pair: pair[1])
            return "Nearest rows: " + ", ".join(
                f"{', '.join(name for name, _ in run)} ({self._classes[label]})"
                for label, run in runs
            )

        return list(map(listed, names.tolist(), labels))

    def _shared_cells(self, table: Table, parts: np.ndarray, nearest: np.ndarray) -> np.ndarray:
        """The cells that all the nearest rows equal or are near to, by their part in the class."""
        neighbours, schema = self._neighbours, table.schema
        own = neighbours.space.points(table)[:, None]
        theirs = neighbours.points[neighbours.point_of_row[nearest]]
        gaps = np.where(np.isnan(own) & np.isnan(theirs), 0, np.abs(own - theirs))
        widest = gaps.max(axis=1, initial=0)  # NaN where only one of two cells is missing

        def in_column(by_coordinate: np.ndarray) -> np.ndarray:
            return sum_by_column(schema, neighbours.space, by_coordinate) > 0

        telling = in_column(self._telling[None, :])
        shared = telling & ~in_column(~(widest <= self._tolerances))
        for position, words in table.words.items():  # to the distance, any word is a gap
            shared[position] &= words.codes == 0
        unequal = in_column(widest > TIE)
        ranking = np.argsort(np.where(shared, -parts, np.inf), axis=0, kind="stable")
        ranking = ranking[:_MOST_SHARED]
        chosen = np.where(np.take_along_axis(shared, ranking, axis=0), ranking, -1).T

        def phrase(rows: np.ndarray, position: int) -> list[str]:
            name = show_name(schema, schema.names[position])
            return [
                cell.replace(f"{name} = ", f"{name} near ", 1) if is_near else cell
                for cell, is_near in zip(
                    show_cells(table, rows, position), unequal[position, rows], strict=True
                )
            ]

        return by_column(phrase, chosen)


def sum_by_column(schema: Schema, space: Space, by_coordinate: np.ndarray) -> np.ndarray:
    """From rows by coordinates to input columns by rows."""
    by_attribute = np.zeros((len(schema.attribute_columns), len(by_coordinate)))
    by_attribute[space.attributes] = by_coordinate.T
    for ends in space.sorted_ends:  # sorted together, so they share alike
        if len(ends):
            by_attribute[ends] = by_attribute[ends].mean(axis=0)
    return schema.sum_by_column(by_attribute)


def _clause(opening: str, cells: list[str | None]) -> str:
    text = ", ".join(filter(None, cells))
    return opening + text if text else ""
