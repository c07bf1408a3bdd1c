"""Models saved by every release keep loading. Add files for a new format; never rewrite old ones.

Each file pickles an estimator fitted on the small table, with its output for the new rows.
"""

import pickle
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pyod_granular import HKFD
from pyod_granular.utils.storage import FORMAT

from .estimators import ESTIMATORS, name_of, output
from .tables import small_table

SAVED = Path(__file__).parent / "saved"
TRAIN, NEW = small_table("train"), small_table("new")


def test_every_estimator_is_saved_in_the_current_format():
    assert {path.stem for path in SAVED.glob(f"format-{FORMAT}/*")} == set(map(name_of, ESTIMATORS))


@pytest.mark.parametrize(
    "path", sorted(SAVED.glob("*/*.pickle")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_a_saved_model_loads_whole(path):
    saved = pickle.loads(path.read_bytes())
    model = saved["model"]
    assert model.feature_kinds_["hours"] == "interval"
    assert_allclose(output(model, NEW), saved["output"], atol=1e-9)
    if "explain" in saved:
        assert_allclose(model.explain(NEW), saved["explain"], atol=1e-9)
        assert model.predict(TRAIN).tolist() == model.labels_.tolist()
        assert model.top_outliers(TRAIN, 1).index[0] == 9
    if isinstance(model, HKFD):
        expected = HKFD().fit(pd.concat([TRAIN, NEW])).decision_scores_
        assert_allclose(model.partial_fit(NEW).decision_scores_, expected, atol=1e-9)
