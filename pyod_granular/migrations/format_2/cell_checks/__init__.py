"""MixedOD's cell checks as release 0.2.0 scored them. Nothing here can be fitted.

No number may change. The checks whose scoring still holds are brought up to date instead.
"""

import re

from ....saving.migration import State
from ....saving.records import TAG
from ...steps import FROM_FORMAT_2


@FROM_FORMAT_2.of_record("word check")
def _word_check(check: State) -> None:
    check |= {TAG: "wrong type check", "status": "(?s).*"}  # any word could be a status


@FROM_FORMAT_2.of_record("between check")
def _between_check(check: State) -> None:
    check["shares"] = [re.sub("^only | lie between .*", "", each) for each in check.pop("reasons")]


@FROM_FORMAT_2.of_record("contingency")
def _contingency(table: State) -> None:
    table["is_strict"] = False


@FROM_FORMAT_2.of_record("number context check")
def _number_context_check(check: State) -> None:
    check["turns"] = 0 * check["attributes"]
