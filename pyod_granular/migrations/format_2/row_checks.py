"""MixedOD's distance checks took the number of numeric attributes from the rows."""

from ...saving.migration import State
from ...saving.records import TAG
from ..steps import FROM_FORMAT_2


@FROM_FORMAT_2.of_record("mixed od scorer")
def _scorer(scorer: State) -> None:
    for weighted in scorer["row_checks"]:
        if weighted["check"][TAG] == "distance check":
            weighted["check"]["n_numbers"] = len(scorer["encoding"]["centre"])
