"""A saved model holds every tunable number that decides its answers.

Each numeric constant that is read while a model loads and answers is changed in turn. The answers
must stay, but for the wording of reasons, unless the constant is listed below.

numba freezes a constant when it compiles, so those that compiled code reads cannot be changed
here, and must all be listed. What guards the listed ones, and literals, is the models in `saved/`.
"""

import pickle
import pkgutil
import sys
from importlib import import_module
from pathlib import Path
from types import CodeType

import numpy as np
import pandas as pd
import pytest
from numba.extending import is_jitted
from numpy.testing import assert_allclose, assert_equal
from sklearn.base import clone

import pyod_granular as pg
from pyod_granular.models import hkfd

from .estimators import every_estimator, fit
from .saved.make import answers, from_csv, new_orders, training_orders

SAVED = Path(__file__).parent / "saved"

FIXED = {
    "a label or a code, with no size to tune": """
        FORMAT MISSING_CODE GAP UNJUDGED levels._FIRST INNER BY_EQUALITY WITH_MISSING FREE
        hashing._FREE layout._PADDING layout._MISSING bounds._ZERO hashes._ONE
        NO_LANES FIRST_LANE ALL_LANES""",
    "the layout of a loop or of its arrays": """
        LANES N_LANES N_TERMS LEAF_SIZE ROW_TILE CACHE_LINE distance._ROWS distance._WIDTH
        descent._MOST_DEPTH descent._MOST_VISITORS hashes._GROUP hashes._GROUPS_PER_TILE
        sums._SLOT_SHIFT search._LANES search._SPILL search._KEY_BITS search._MEMBER_BITS
        search._ROWS_AT_ONCE alarms._SLOT_WIDTH""",
    "the precision or the range of a type of number": """
        TIE voters._NUDGE TINY entropy._ZERO_TOTAL descent._LARGEST layout._CLIP
        bounds._MISSING_THRESHOLD search._LARGEST
        cells._FARTHEST""",
    "compiled code reads it, but only while fitting": """
        lookups._LEAST_GROUP extremes._PER_END extremes._HASH_BITS""",
}
LISTED = {name for names in FIXED.values() for name in names.split()}

MODULES = [
    import_module(found.name)
    for found in pkgutil.walk_packages(pg.__path__, "pyod_granular.")
    if found.name.split(".")[1] in ("table", "metric", "neighbours", "models", "saving", "utils")
    or found.name.startswith("pyod_granular.migrations")
]


def names_in(code):
    inner = (names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def is_numeric(value):
    if isinstance(value, tuple):
        return bool(value) and all(map(is_numeric, value))
    return isinstance(value, int | float | np.number | np.ndarray)


def constants_read(code, namespace):
    """As pairs of the reading module's name and the constant's."""
    names = (name for name in names_in(code) if is_numeric(namespace.get(name)))
    return {(namespace["__name__"], name) for name in names}


def label(module, name):
    """A public constant is known by its name wherever it is imported."""
    return f"{module.split('.')[-1]}.{name}" if name.startswith("_") else name


FROZEN = {
    label(*constant)
    for module in MODULES
    for value in vars(module).values()
    if is_jitted(value)
    for constant in constants_read(value.py_func.__code__, value.py_func.__globals__)
}


def scaled(value, factor):
    if isinstance(value, tuple):
        return tuple(scaled(each, factor) for each in value)
    return max(int(value * factor), 1) if type(value) is int else value * factor


def all_answers(saved, X):
    found = answers(pickle.loads(saved), X)
    found.pop("reasons", None)
    return found


def deciding_constants(model, X):
    """The labels of the unlisted constants whose change alters an answer of the loaded model."""
    saved, ran = pickle.dumps(model.set_params(n_jobs=1)), {}
    expected = all_answers(saved, X)  # first, so that nothing is compiled with a changed constant
    profiler = sys.getprofile()
    sys.setprofile(lambda frame, *_: ran.setdefault(frame.f_code, frame.f_globals))
    try:
        all_answers(saved, X)
    finally:
        sys.setprofile(profiler)
    ours = (item for item in ran.items() if "pyod_granular" in item[0].co_filename)
    read, deciding = set().union(*(constants_read(*item) for item in ours)), set()
    for module, name in sorted(each for each in read if label(*each) not in LISTED | FROZEN):
        value = getattr(sys.modules[module], name)
        for factor in (1 / 8, 8):
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(sys.modules[module], name, scaled(value, factor))
                try:
                    assert_equal(all_answers(saved, X), expected)
                except Exception:
                    deciding.add(label(module, name))
    return deciding


TRAIN, NEW = (from_csv(X.to_csv(index=False)) for X in (training_orders(), new_orders()))

pytestmark = pytest.mark.filterwarnings("ignore:Words among")


@every_estimator
def test_no_unsaved_constant_decides_an_answer(estimator):
    assert deciding_constants(fit(estimator, TRAIN), NEW) == set()


def test_compiled_code_reads_only_listed_constants():
    assert set() == FROZEN - LISTED


def test_an_unsaved_constant_is_found(monkeypatch):
    source = "def _score(self, table): return self._saved_score(table) * _GAIN"
    monkeypatch.setattr(hkfd, "_GAIN", 2.0, raising=False)
    monkeypatch.setattr(pg.HKFD, "_saved_score", pg.HKFD._score, raising=False)
    exec(compile(source, hkfd.__file__, "exec"), vars(hkfd), made := {})
    monkeypatch.setattr(pg.HKFD, "_score", made["_score"])
    assert deciding_constants(pg.HKFD().fit(TRAIN), NEW) == {"hkfd._GAIN"}


@pytest.mark.parametrize("column", ["code", "empty"])
def test_a_word_that_came_to_mean_missing_stays_a_value_for_an_older_model(column):
    saved = pickle.loads((SAVED / "format-1/words/MREOD.pickle").read_bytes())
    old, train = saved["model"], pd.DataFrame(saved["train"])
    rows = pd.DataFrame({"code": 1, "empty": None, column: ["null", "#N/A", "other", "NA", None]})
    assert_allclose(old.decision_function(rows), saved["scores"][column], atol=1e-9)
    scores = clone(old).fit(train).decision_function(rows)
    assert scores[0] == scores[1] == scores[3] == scores[4] != scores[2]
