import pytest
from numpy.testing import assert_array_equal
from pyod.utils.ad_engine import ADEngine

import pyod_granular
from pyod_granular.ad_engine import add_detectors

from .tables import people


@pytest.mark.parametrize("name", ["MixedOD", "HKFD", "MREOD"])
def test_the_engine_runs_our_detectors_on_a_mixed_table(name):
    engine, X, new = add_detectors(ADEngine(random_state=3)), people(), people(20, seed=1)
    assert name in [entry["name"] for entry in engine.list_detectors("tabular")]
    assert engine.explain_detector(name)["class_path"] == f"pyod_granular.{name}"
    result = engine.run_detection(
        X, engine.make_plan([name], params=[{"contamination": 0.05}]), new
    )
    expected = getattr(pyod_granular, name)(contamination=0.05, random_state=3).fit(X)
    assert_array_equal(result["labels_train"], expected.labels_)
    assert_array_equal(result["scores_test"], expected.decision_function(new))
    assert name in engine.generate_report(result, engine.analyze_results(result))


def test_other_engines_are_left_alone():
    add_detectors(ADEngine())
    with pytest.raises(ValueError, match="Unknown detector"):
        ADEngine().explain_detector("MixedOD")
