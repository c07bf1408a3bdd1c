"""Fields that have been renamed."""

from functools import partial

from ...saving.migration import State
from ..steps import FROM_FORMAT_3

_RENAMED = {
    "mixed od scorer": {"judge": "cell_scorer"},
    "panel judge": {"panel": "ensemble", "quiet": "baseline"},
    "check panel": {"excuses": "exemptions"},
    "excuse": {"witness": "predictor"},
    "regression": {"witnesses": "predictors"},
    "calibrated votes": {"witnesses": "experts"},
    "tails check": {"least_for_nines": "least_for_code"},
}


def _rename(names: dict[str, str], fields: State) -> None:
    fields |= {new: fields.pop(old) for old, new in names.items()}


for _record, _names in _RENAMED.items():
    FROM_FORMAT_3.of_record(_record)(partial(_rename, _names))


@FROM_FORMAT_3.of_record("tails check")
def _signed_codes(check: State) -> None:
    nines = check.pop("nines")
    check["codes"] = (*(-each for each in reversed(nines)), *nines)
