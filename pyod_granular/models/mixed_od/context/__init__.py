"""Judge each cell against the rows that share its context, such as its customer or its hour."""

from dataclasses import dataclass

import numpy as np

from ....saving import record
from ...reasons import show_cells
from ..cells import Cells
from ..outline import Outline
from ..regression import Regression, Screen, fit_in_groups
from .categories import CategoryInGroup
from .grouping import Grouping
from .numbers import NumberInGroup

_MOST_LEVELS = 3  # a number with no more values is judged as a category
_MOST_RELATED = 48  # numbers are also judged against the others of their row
_LEAST_GAIN = 0.8  # the ratio of the errors' scales, with those others and without
# Related numbers are large together, as in a large order. That is one fact, and seldom an event.
_OF_SIZE = 0.25


@record("context")
@dataclass(frozen=True)
class Context:
    attributes: np.ndarray  # of the context columns
    checks: list[NumberInGroup | CategoryInGroup]
    mention: float = 2.0  # nats; a cell with less surprise is in no reason

    @classmethod
    def fit(
        cls, screens: list[Screen], outlines: list[Outline], attributes: np.ndarray
    ) -> "Context":
        """`screens` has the one in logarithms last, if any number is a skewed amount."""
        cells = screens[0].sample
        grouping = Grouping.fit(cells, attributes)
        groups = grouping.apply(cells), grouping.n_groups
        n_distinct = np.array([each.n_distinct for each in outlines], dtype=int)
        is_number = screens[0].varies & ~cells.encoding.is_moment & (n_distinct > _MOST_LEVELS)
        is_category = np.append(screens[0].varies & ~is_number, np.ones(len(cells.codes), bool))
        is_category[: cells.n_numbers] &= cells.encoding.levels.discrete & ~cells.encoding.is_moment
        is_number[attributes[attributes < cells.n_numbers]] = is_category[attributes] = False
        checks: list[NumberInGroup | CategoryInGroup] = []
        for screen in reversed(screens):
            own = is_number & screen.is_target if screen.logs else is_number.copy()
            is_number &= ~own
            alone, related = _regressions(screen, np.flatnonzero(own), groups, attributes)
            are_related = np.isin(
                [each.target for each in alone], [each.target for each in related]
            )
            for regressions, weights in (
                (alone, np.where(are_related, _OF_SIZE, 1.0)),
                (related, np.ones(len(related))),
            ):
                checks.append(
                    NumberInGroup.of(regressions, screen, grouping=grouping, weights=weights)
                )
        checks.append(CategoryInGroup.of(cells, np.flatnonzero(is_category), grouping))
        return cls(attributes, [check for check in checks if len(check.attributes)])

    @property
    def numbers(self) -> list[int]:
        """The attributes whose size is judged here, and so by no other check."""
        own = (check for check in self.checks if isinstance(check, NumberInGroup))
        return [attribute for check in own for attribute in check.attributes.tolist()]

    def surprise(self, cells: Cells) -> np.ndarray:
        """Attributes by rows, in nats."""
        return self._greatest(cells)[0]

    def describe(self, cells: Cells, rows: np.ndarray, n_phrases: int) -> list[str]:
        """Reasons for rows with no wrong cell. They set cells beside what their group has."""
        surprise, speakers = self._greatest(cells)
        leading = np.argsort(-surprise[:, rows], axis=0, kind="stable")[:n_phrases]
        shown, phrases = surprise[leading, rows] > self.mention, np.full(leading.shape, None)
        for place, check in enumerate(self.checks):
            for slot, attribute in enumerate(check.attributes):
                own = shown & (leading == attribute) & (speakers[attribute, rows] == place)
                if len(chosen := rows[np.nonzero(own)[1]]):
                    position = cells.table.schema.attribute_columns[attribute]
                    values = show_cells(cells.table, cells.rows.start + chosen, position)
                    pairs = zip(values, check.findings(cells, slot, chosen), strict=True)
                    phrases[own] = [f"{value}; {finding.reason}" for value, finding in pairs]
        return [" | ".join(filter(None, each)) or "nothing stands out" for each in phrases.T]

    def _greatest(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's greatest surprise, and the position of the check that has it."""
        greatest = np.zeros((cells.n_attributes, cells.n_rows))
        speakers = np.zeros(greatest.shape, dtype=np.int8)
        for place, check in enumerate(self.checks):
            found, own = check.surprise(cells), check.attributes
            speakers[own] = np.where(found > greatest[own], place, speakers[own])
            greatest[own] = np.maximum(found, greatest[own]).clip(1e-9)  # a share in any score
        return greatest, speakers


def _regressions(
    screen: Screen, targets: np.ndarray, groups: tuple[np.ndarray, np.ndarray], context: np.ndarray
) -> tuple[list[Regression], list[Regression]]:
    """By the group alone, and with the row's other numbers where those clearly help."""
    alone, related = [], []
    likeliest = targets[np.argsort(-screen.by_numbers[targets], kind="stable")[:_MOST_RELATED]]
    for target in targets.tolist():
        others = np.setdiff1d(screen.numeric_partners(target), context)
        regression, size = fit_in_groups(screen.problem_in_groups(target, others[:0], *groups))
        alone += [regression] if regression else []
        if regression and len(others) and target in likeliest and screen.is_target[target]:
            regression, less = fit_in_groups(screen.problem_in_groups(target, others, *groups))
            related += [regression] if regression and less < _LEAST_GAIN * size else []
    return alone, related
