"""MREOD's neighbourhoods are hashed in another way since format 1."""

import numpy as np

from ...models.mreod.reference import Reference
from ...saving.migration import State
from ...saving.records import to_plain
from ...utils.parallel import SERIAL
from ..steps import FROM_FORMAT_1


@FROM_FORMAT_1.of_record("reference")
def _reference(state: State) -> None:
    """The saved rows and radii decide all the rest, so it is found again."""
    chain = state["forward"]
    rows = np.repeat(chain["columns"].T, chain["counts"], axis=0)
    refitted, _ = Reference.fit(rows, chain["matched"], chain["radii"], SERIAL)
    state.update(to_plain(refitted), scores=state["scores"])
