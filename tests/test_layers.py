"""Imports point one way, and no module uses another's private names (docs/architecture.md)."""

from pathlib import Path

import pytest

import pyod_granular

from .layers import circles, private_uses, wrong_imports

ROOT = Path(pyod_granular.__file__).parent
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path.read_text(encoding="utf-8")
    for path in ROOT.rglob("*.py")
}
EMPTY = dict.fromkeys(SOURCES, "")


def test_imports_point_down():
    assert wrong_imports(SOURCES) == []


def test_the_views_depend_on_the_result_and_not_the_reverse():
    assert circles(SOURCES, "auditing") == []
    view = {"auditing.report.page": "if TYPE_CHECKING:\n    from ..result import AuditResult"}
    assert circles(SOURCES | view, "auditing") == ["auditing.report.page", "auditing.result"]


def test_private_members_are_used_only_by_their_owner():
    assert private_uses(SOURCES) == []


@pytest.mark.parametrize(
    ("module", "source", "target"),
    [
        ("table.new", "from ..models.base import TableEstimator", "models.base"),
        ("table.new", "from .. import models", "models.__init__"),
        ("table.new", "import pyod_granular.metric.space", "metric.space"),
        ("table.new", "from pyod_granular.metric import space", "metric.space"),
        ("table.new", "def f():\n    from ..metric import space", "metric.space"),
        ("table.new", "importlib.import_module('pyod_granular.metric')", "metric.__init__"),
        ("rules.new", "from ..metric import space", "metric.space"),
        ("saving.new", "from ..models.hkfd import HKFD", "models.hkfd.__init__"),
        ("saving.state", "from ..models import hfsc", "models.hfsc"),
        ("models.new", "from .. import HKFD", "__init__"),
        ("models.new", "import pyod_granular", "__init__"),
        ("evaluation", "from . import plotting", "plotting"),
        ("auditing.new", "from ..cli import main", "cli.__init__"),
        ("models.mreod.new", "from ..hkfd.gauss import Grid", "models.hkfd.gauss"),
        ("models.new", "from .hkfd import gauss", "models.hkfd.gauss"),
        ("cli.new", "from ..models.hkfd.gauss import Grid", "models.hkfd.gauss"),
    ],
)
def test_a_wrong_import_is_found(module, source, target):
    assert wrong_imports(EMPTY | {module: source}) == [f"{module} imports {target}"]


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("migrations.new", "from ..models.hkfd.gauss import Grid"),
        ("models.hkfd.new", "from .gauss import Grid"),
        ("models.new", "from .hkfd import HKFD"),
        ("cli.new", "from .. import HKFD"),
    ],
)
def test_a_right_import_passes(module, source):
    assert wrong_imports(EMPTY | {module: source}) == []


@pytest.mark.parametrize("module", ["extras", "extras.__init__"])
def test_a_part_that_is_in_no_layer_is_found(module):
    assert wrong_imports(EMPTY | {module: ""}) == [f"{module} is in no layer"]


def test_llvm_code_in_another_package_is_found():
    assert wrong_imports({"table.new": "from llvmlite import ir"}) == ["table.new writes LLVM code"]


def in_a_method(*lines):
    return "\n        ".join(["class A:\n    def _score(self, other, twin: 'A'):", *lines])


@pytest.mark.parametrize(
    ("source", "use"),
    [
        (in_a_method("self.detector_._score()"), "self.detector_._score"),
        (in_a_method("other._score()"), "other._score"),
        (in_a_method("b = B()", "b._score = 1"), "b._score"),
        (in_a_method("getattr(other, '_score')"), "other._score"),
        ("def f(self):\n    self._score()", "self._score"),
        ("from .base import _helper", "pyod_granular.models.base._helper"),
        ("compiled._cache", "compiled._cache"),
    ],
)
def test_a_use_of_a_private_member_is_found(source, use):
    assert private_uses({"models.new": source}) == [f"models.new uses {use}"]


def test_a_class_may_use_the_members_of_its_own_instances():
    source = in_a_method("a = A()", "with self._draft() as b: a._x, b._x, twin._x, super()._x")
    assert private_uses({"models.new": source}) == []
