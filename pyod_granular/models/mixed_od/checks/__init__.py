"""MixedOD's checks. A new cell check is one file here, and one entry in `CELL_CHECKS`."""

from .base import CellCheck
from .between import Between
from .category_context import CategoryContext
from .closed_list import ClosedList
from .far import Far
from .formulas import Formulas
from .hours import Hours
from .number_context import NumberContext
from .shape import Shape
from .spelling import Spelling
from .unseen import Unseen
from .wrong_type import WrongType

# The plainest first: the first check that has much to say of a cell gives the reason.
CELL_CHECKS: list[type[CellCheck]] = [
    Spelling,
    WrongType,
    Far,
    Between,
    Hours,
    Shape,
    ClosedList,
    Formulas,
    CategoryContext,
    NumberContext,
    Unseen,
]
