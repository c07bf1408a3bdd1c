"""What every estimator promises (docs/api.md)."""

import _thread
import io
import multiprocessing
import pickle
import re
import signal
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from inspect import signature
from itertools import count

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from pyod.utils import persistence
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from pyod_granular import GuidedOD
from pyod_granular.utils.parallel import Workers

from .estimators import DETECTORS, ESTIMATORS, every_estimator, fit, name_of, output, targets
from .tables import people

TRAIN, NEW = people(), people(30, seed=1)
pytestmark = pytest.mark.filterwarnings("ignore:The cost of rejection")

SIGNED_LABELS = dict.fromkeys(
    ["check_outliers_fit_predict", "check_outliers_train"], "PyOD labels are 0 and 1"
)


class GuidedByAnyClasses(GuidedOD):
    """scikit-learn's checks pass more classes than there are verdicts."""

    def fit(self, X, y=None):
        if y is not None:
            y = [label if label in (0, 1) else -1 for label in np.asarray(y)]
        return super().fit(X, y)


def by_row(model, X):
    """What each method that answers row by row says of X."""
    methods = ["decision_function", "predict", "predict_proba", "predict_confidence", "p_values"]
    methods += ["predict_with_rejection", "explain", "transform"]
    found = [np.asarray(getattr(model, name)(X)) for name in methods if hasattr(model, name)]
    return found + list(model.kneighbors(X, n_neighbors=2) if hasattr(model, "kneighbors") else ())


def use_in_every_way(model, X):
    by_row(model, X)
    for name in ("top_outliers", "suspect_cells", "pairwise", "similarity"):
        if hasattr(model, name):
            getattr(model, name)(X)


@pytest.mark.filterwarnings("ignore:.*rows are flagged")
@parametrize_with_checks(
    [GuidedByAnyClasses() if isinstance(e, GuidedOD) else e for e in ESTIMATORS],
    expected_failed_checks=lambda e: SIGNED_LABELS if hasattr(e, "explain") else {},
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@every_estimator
def test_a_row_ignores_the_other_rows_in_the_call(estimator):
    model = fit(estimator, TRAIN)
    together = by_row(model, NEW)
    for rows in ([0], [5], [10], [15], [20], [25], [3] * 100):
        assert_equal(by_row(model, NEW.iloc[rows]), [answers[rows] for answers in together])


@every_estimator
def test_thread_count_changes_nothing(estimator):
    X = np.random.default_rng(0).normal(size=(60_000, 10)).round(1)
    if name_of(estimator) == "MREOD":
        X = X[:3000]
    one, many = (fit(estimator, X, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert_array_equal(output(one, X[::20] + 0.03), output(many, X[::20] + 0.03))
    if hasattr(one, "decision_scores_"):  # only this many rows are scored in threads
        assert_array_equal(one.decision_scores_, many.decision_scores_)


@every_estimator
def test_threads_stay_within_n_jobs(estimator, monkeypatch):
    counts, real_map = set(), Workers.map

    def counting_map(workers, *arguments):
        counts.add(workers.count)
        return real_map(workers, *arguments)

    monkeypatch.setattr(Workers, "map", counting_map)
    for n_jobs in (1, 37):
        use_in_every_way(fit(estimator, TRAIN, n_jobs=n_jobs), NEW)
        assert counts == {1, n_jobs}


@every_estimator
@pytest.mark.parametrize(("factor", "offset"), [(1000, -5e4), (1e-9, 0), (1e200, 0), (1, 1e6)])
def test_units_and_offsets_change_nothing(estimator, factor, offset):
    def converted(frame):
        return frame.assign(age=frame.age * factor + offset, income=frame.income * factor)

    changed = output(fit(estimator, converted(TRAIN)), converted(NEW))
    assert_allclose(changed, output(fit(estimator, TRAIN), NEW), atol=1e-7)


@every_estimator
def test_training_order_changes_nothing(estimator):
    order, y = np.random.default_rng(0).permutation(len(TRAIN)), targets(estimator, TRAIN)
    shuffled = fit(estimator, TRAIN.iloc[order], y[order])
    assert_allclose(output(shuffled, NEW), output(fit(estimator, TRAIN, y), NEW), atol=1e-9)


@every_estimator
def test_input_and_model_are_left_alone(estimator):
    frame, array = TRAIN.copy(), TRAIN[["age", "income"]].to_numpy(copy=True)
    model = fit(estimator, frame)
    before = joblib.hash(model)
    for X in (frame, frame.assign(job="diver")):
        use_in_every_way(model, X)
    use_in_every_way(fit(estimator, array), array)
    assert joblib.hash(model) == before
    pd.testing.assert_frame_equal(frame, TRAIN)
    assert_array_equal(array, TRAIN[["age", "income"]])
    assert array.flags.writeable


@every_estimator
def test_later_edits_to_the_input_do_not_reach_the_model(estimator):
    X = np.random.default_rng(0).normal(size=(50, 3))
    model, queries = fit(estimator, X), X[:5] + 0.1
    before = joblib.hash(model), output(model, queries)
    X[:] = 0
    assert joblib.hash(model) == before[0]
    assert_array_equal(output(model, queries), before[1])


@every_estimator
def test_failed_fit_leaves_the_model_as_it_was(estimator, monkeypatch):
    """The fit fails at each of its steps in turn, from reading to the last pass over the rows."""
    model, real_map, steps_left = fit(estimator, TRAIN), Workers.map, 0
    before = joblib.hash(model)

    def failing_map(*arguments):
        nonlocal steps_left
        steps_left -= 1
        if steps_left < 0:
            raise MemoryError
        return real_map(*arguments)

    monkeypatch.setattr(Workers, "map", failing_map)
    if "scaling" in model.get_params():  # min-max needs no pass of its own
        before = joblib.hash(model.set_params(scaling="standard"))
    for n_steps in count():
        steps_left = n_steps
        try:
            model.fit(NEW[["age", "job"]], NEW.owner)
        except MemoryError:
            assert joblib.hash(model) == before
        else:
            break
    assert n_steps > 1  # reading takes one


@every_estimator
def test_scoring_before_fit_says_so(estimator):
    with pytest.raises(NotFittedError):
        output(clone(estimator), NEW)


@every_estimator
def test_memory_is_linear(estimator):
    def peak(n_rows):
        X = people(n_rows)
        tracemalloc.start()
        model = fit(estimator, X, n_jobs=1)
        getattr(model, "explain", partial(output, model))(X)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(200)  # compiling takes memory too
    assert peak(8000) < 5 * peak(2000)  # a rows-by-rows array would take 16 times as much


@every_estimator
@pytest.mark.parametrize(
    "bad",
    [
        {"n_jobs": 0},
        {"verbose": "yes"},
        {"categorical_features": "job"},
        {"categorical_features": ["absent"]},
        {"categorical_features": [True, False]},
        {"interval_features": {"span": ("age",)}},
    ],
    ids=str,
)
def test_bad_parameters_are_named_at_fit(estimator, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        fit(estimator, TRAIN, **bad)


@every_estimator
def test_help_explains_every_parameter(estimator):
    explained = re.findall(r"^ *(\w+) : ", type(estimator).__doc__, re.MULTILINE)
    assert set(estimator.get_params(deep=False)) <= set(explained)


@every_estimator
def test_pipeline(estimator):
    pipeline = make_pipeline(FunctionTransformer(), clone(estimator))
    pipeline.fit(TRAIN, targets(estimator, TRAIN))
    assert_array_equal(output(pipeline[-1], NEW), output(fit(estimator, TRAIN), NEW))


@every_estimator
def test_saving_and_loading(estimator, tmp_path):
    model = fit(estimator, TRAIN)
    joblib.dump(model, tmp_path / "plain")
    persistence.save(model, tmp_path / "pyod")
    trust = dict.fromkeys({"trusted"} & set(signature(persistence.load).parameters), True)
    for loaded in (
        pickle.loads(pickle.dumps(model)),
        joblib.load(tmp_path / "plain", mmap_mode="r"),
        persistence.load(tmp_path / "pyod", **trust),
    ):
        assert_array_equal(output(loaded, NEW), output(model, NEW))


@every_estimator
def test_saved_state_names_no_internal_class(estimator):
    named = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            if not module.startswith(("numpy", "builtins")):
                named.add(name)
            return super().find_class(module, name)

    Recorder(io.BytesIO(pickle.dumps(fit(estimator, TRAIN)))).load()
    assert named <= {name_of(known) for known in ESTIMATORS}


@every_estimator
def test_a_newer_format_is_refused(estimator):
    state = fit(estimator, TRAIN).__getstate__()
    with pytest.raises(ValueError, match="Upgrade"):
        clone(estimator).__setstate__({**state, "format": state["format"] + 1})


@every_estimator
def test_calls_from_several_threads(estimator):
    model, batches = fit(estimator, TRAIN), [people(300, seed) for seed in range(12)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)  # or most calls would end before another thread runs
    try:
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(partial(output, model), batches))
    finally:
        sys.setswitchinterval(interval)
    for batch, result in zip(batches, results, strict=True):
        assert_array_equal(result, output(model, batch))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@every_estimator
def test_forked_workers(estimator):
    model, large = fit(estimator, TRAIN, n_jobs=2), people(25_000)
    expected = output(model, large)  # threads have now run in the parent
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(output, (model, large)).get(120), expected)


def test_ctrl_c_drops_the_waiting_tasks(request):
    # A shell's background job starts with Ctrl-C ignored.
    before, started = signal.signal(signal.SIGINT, signal.default_int_handler), []
    request.addfinalizer(partial(signal.signal, signal.SIGINT, before))

    def task(number):
        started.append(number)
        if number == 3:
            _thread.interrupt_main()
        threading.Event().wait(0.01)

    with pytest.raises(KeyboardInterrupt):
        Workers(2).run(task, range(1000))
    assert len(started) < 50


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=name_of)
def test_progress_bar_only_when_asked(estimator, capsys):
    output(fit(estimator, TRAIN), NEW)
    assert capsys.readouterr() == ("", "")
    output(fit(estimator, TRAIN, verbose=True), NEW)
    assert "%|" in capsys.readouterr().err


@pytest.mark.parametrize("detector", DETECTORS, ids=name_of)
def test_default_results_repeat(detector):
    X = people(12_000)
    assert_array_equal(fit(detector, X).decision_scores_, fit(detector, X).decision_scores_)
