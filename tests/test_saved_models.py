"""Models saved by every release keep loading. Add files for a new format; never rewrite old ones.

A file in `format-N/` pickles an estimator fitted on the small table, with its output for the new
rows. One in `format-N/orders/` was written by `tests/saved/make.py`.
"""

import pickle
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pyod_granular import HKFD, __version__
from pyod_granular.saving.state import FORMAT

from .estimators import every_estimator, fit, output, targets
from .saved.make import answers, from_csv
from .tables import small_table

pytestmark = pytest.mark.filterwarnings("ignore:Words among")

SAVED = Path(__file__).parent / "saved"
TRAIN, NEW = small_table("train"), small_table("new")


def every_file(pattern):
    paths = sorted(SAVED.glob(pattern))
    return pytest.mark.parametrize("path", paths, ids=[str(p.relative_to(SAVED)) for p in paths])


@pytest.mark.skipif("dev" in __version__, reason="the present format is not released yet")
@every_estimator
def test_every_estimator_is_saved_in_the_present_format(estimator):
    assert (SAVED / f"format-{FORMAT}/orders/{type(estimator).__name__}.pickle").exists()


@every_file("*/*.pickle")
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


@every_file("*/orders/*.pickle")
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_saved_model_gives_its_old_answers(path, saved_again):
    saved = pickle.loads(path.read_bytes())
    model = pickle.loads(pickle.dumps(saved["model"])) if saved_again else saved["model"]
    found = answers(model, from_csv(saved["new"]), with_cells="cells" in saved["answers"])
    for method, expected in saved["answers"].items():
        if expected.dtype.kind == "f":
            assert_allclose(found[method], expected, rtol=0, atol=1e-9, err_msg=method)
        else:
            assert_array_equal(found[method], expected, err_msg=method)
    if hasattr(model, "labels_"):
        train = from_csv(saved["train"])
        assert_allclose(model.decision_function(train), model.decision_scores_, rtol=0, atol=1e-9)


@every_file("*/orders/*.pickle")
def test_refitting_a_saved_model_leaves_nothing_of_it(path):
    saved = pickle.loads(path.read_bytes())
    model, X = saved["model"], from_csv(saved["train"])
    fresh = fit(model, X)
    assert_array_equal(output(model.fit(X, targets(model, X)), X), output(fresh, X))
    assert vars(model).keys() == vars(fresh).keys()
