"""MixedOD's cell checks were fields of its scorer."""

from ...saving.migration import State
from ...saving.records import TAG
from ..steps import FROM_FORMAT_2


@FROM_FORMAT_2.of_record("mixed od scorer")
def _scorer(scorer: State) -> None:
    judge = {name: scorer.pop(name) for name in ("quiet", "suspect", "blame")}
    scorer["judge"] = {TAG: "cell judge", "checks": scorer.pop("cell_checks"), **judge}
