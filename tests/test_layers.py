"""Imports point one way, and no module uses another's private names (docs/architecture.md)."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pyod_granular

ROOT = Path(pyod_granular.__file__).parent
LAYERS = ["utils", "table", "metric", "neighbours", "models"]  # all else lies outside these
NOT_PRIVATE = {"_replace", "_asdict", "_fields", "_meta"}  # documented, for named tuples and Dask
TREES = {
    path.relative_to(ROOT).with_suffix("").parts: ast.parse(path.read_text(encoding="utf-8"))
    for path in ROOT.rglob("*.py")
}


def imports():
    """Pairs of paths in the package: a module, and a name that it imports."""
    for module, tree in TREES.items():
        package = ".".join(["pyod_granular", *module[:-1]])
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.level:
                source = resolve_name("." * node.level + (node.module or ""), package).split(".")
                yield from ((module, (*source[1:], alias.name)) for alias in node.names)


def test_imports_point_inward():
    wrong = [
        (module, name)
        for module, name in imports()
        if module[0] in LAYERS and name[0] not in ["saving", *LAYERS[: LAYERS.index(module[0]) + 1]]
    ]
    assert wrong == []


def test_no_model_imports_the_core_of_another():
    cores = {module[:2] for module in TREES if module[0] == "models" and len(module) > 2}
    wrong = [
        (module, name)
        for module, name in imports()
        if name[:2] in cores and name[:3] in TREES
        if module[:2] != name[:2] and module[:2] != ("migrations", "format_1")
    ]
    assert wrong == []


def test_private_members_are_used_only_by_their_owner():
    owners = {"self", "cls", "super()", "MixedEnsemble", "alone"}
    wrong = [
        (module, ast.unparse(node))
        for module, tree in TREES.items()
        if module[0] not in LAYERS or module[-1] == "mixed_ensemble"
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and node.attr[0] == "_" and node.attr[1] != "_"
        if ast.unparse(node.value) not in owners and node.attr not in NOT_PRIVATE
    ]
    assert wrong == []
