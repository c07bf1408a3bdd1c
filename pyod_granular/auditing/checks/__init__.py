"""The audit's checks. A new one is one file here, and one entry in `CHECKS`.

A check is a function of the `Subject` and the `Findings` so far, to which it adds. Its issues
carry their own kind, level, wording and plot.
"""

from collections.abc import Callable

from ..findings import Findings
from ..subject import Subject
from . import infinity

Check = Callable[[Subject, Findings], None]

CHECKS: list[Check] = [infinity.check]
