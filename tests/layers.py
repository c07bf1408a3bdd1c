"""Find the imports and the uses of private members that docs/architecture.md forbids.

Both checks take the package as its modules' sources, by dotted name within it. A package's own
module ends in `__init__`.
"""

import ast
from importlib.util import resolve_name

PACKAGE = "pyod_granular"

# From the bottom up. A part imports itself and those below it, but not those beside it.
LAYERS = [
    ["utils"],
    ["saving"],
    ["table"],
    ["rules"],
    ["metric"],
    ["neighbours"],
    ["models"],
    ["migrations"],
    ["reading"],
    ["writing"],
    ["distributed", "evaluation", "plotting", "adbench", "ad_engine"],
    ["auditing"],
    ["__init__"],  # the public names
    ["cli"],
    ["__main__"],
]
HEIGHTS = {part: height for height, parts in enumerate(LAYERS) for part in parts}

# Documented, for named tuples and Dask.
NOT_PRIVATE = {"_replace", "_asdict", "_fields", "_field_defaults", "_make", "_meta"}
# Where another library has no public way. Each use has a fallback.
FOREIGN_MEMBERS = {
    "utils.jit": {"_cache", "_cache_file", "_source_stamp"},
    "table.sources": {"_iter_column_arrays"},
}
# By name, when an old model is loaded. No other import may point up.
LATE_IMPORTS = {("saving.state", "migrations.__init__")}


def wrong_imports(sources):
    """A line for each module that is in no layer, and for each import that breaks a rule."""
    wrong = [f"{module} is in no layer" for module in sources if _part(module) not in HEIGHTS]
    for module, source in sources.items():
        for name in _imported_names(module, ast.parse(source)):
            if name.startswith("llvmlite") and not module.startswith("utils.simd."):
                wrong.append(f"{module} writes LLVM code")
            elif _part(name) == PACKAGE and name != f"{PACKAGE}.__version__":
                target = _module_of(name, sources)
                if not _may_import(module, target):
                    wrong.append(f"{module} imports {target}")
    return sorted(set(wrong))


def circles(sources, within):
    """The modules of one package that import themselves by way of others."""
    imports = {
        module: {
            _module_of(name, sources)
            for name in _imported_names(module, ast.parse(source))
            if _part(name) == PACKAGE
        }
        for module, source in sources.items()
        if module.startswith(f"{within}.")
    }

    def is_circular(module):
        reached, latest = set(), {module}
        while latest := {each for one in latest for each in imports.get(one, ())} - reached:
            reached |= latest
        return module in reached

    return sorted(filter(is_circular, imports))


def _part(module):
    return module.partition(".")[0]


def _imported_names(module, tree):
    """Full dotted names, wherever the import stands. Those given as text count too."""
    package = f"{PACKAGE}.{module}".rpartition(".")[0]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{source}.{alias.name}" for alias in node.names)
        elif text := _text_passed_to(node, {"import_module", "resolve_name", "__import__"}, 0):
            yield resolve_name(text, package).replace(":", ".")


def _text_passed_to(node, functions, position):
    if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in functions:
        for argument in node.args[position : position + 1]:
            if isinstance(argument, ast.Constant) and isinstance(argument.value, str):
                return argument.value
    return None


def _module_of(name, sources):
    path = name.split(".")[1:]
    for length in range(len(path), -1, -1):
        for module in (".".join(path[:length]), ".".join([*path[:length], "__init__"])):
            if module in sources:
                return module
    raise AssertionError("The package has no __init__.")


def _may_import(module, target):
    ours, theirs = _part(module), _part(target)
    if (module, target) in LATE_IMPORTS or not {ours, theirs} <= HEIGHTS.keys():
        return True
    if ours != theirs and HEIGHTS[theirs] >= HEIGHTS[ours]:
        return False
    # A model's core is all that its folder holds beside `__init__`.
    path = target.split(".")
    is_core = theirs == "models" and len(path) > 2 and path[2] != "__init__"
    return not is_core or ours == "migrations" or module.split(".")[:2] == path[:2]


def private_uses(sources):
    """A line for each use of a private name that belongs to another class or module."""
    wrong = []
    for module, source in sources.items():
        tree, allowed = ast.parse(source), NOT_PRIVATE | FOREIGN_MEMBERS.get(module, set())
        uses = [*_foreign_members(tree, None, set())]
        uses += [
            tuple(name.rsplit(".", 1)) for name in _imported_names(module, tree) if "." in name
        ]
        wrong += [
            f"{module} uses {owner}.{name}"
            for owner, name in uses
            if name.startswith("_") and not name.endswith("__") and name not in allowed
        ]
    return sorted(set(wrong))


def _foreign_members(node, cls, own):
    """Pairs of an object and its member, but for the objects that are of the class around them."""
    if isinstance(node, ast.ClassDef):
        cls, own = node.name, {"self", "cls", "super()", node.name}
    elif isinstance(node, ast.FunctionDef) and cls:
        own = own | set(_instances(node, cls))
    if isinstance(node, ast.Attribute) and ast.unparse(node.value) not in own:
        yield ast.unparse(node.value), node.attr
    name = _text_passed_to(node, {"getattr", "hasattr", "setattr"}, 1)
    if name and ast.unparse(node.args[0]) not in own:
        yield ast.unparse(node.args[0]), name
    for child in ast.iter_child_nodes(node):
        yield from _foreign_members(child, cls, own)


def _instances(function, cls):
    """The names in a method that plainly hold an instance of its class."""
    makers = "cls(", f"{cls}(", "replace(self", "self._draft("

    def made(target, value):
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            for pair in zip(target.elts, value.elts, strict=False):
                yield from made(*pair)
        elif isinstance(target, ast.Name) and ast.unparse(value).startswith(makers):
            yield target.id

    for node in ast.walk(function):
        if isinstance(node, ast.arg) and node.annotation:
            if ast.unparse(node.annotation).strip("'") in (cls, "Self"):
                yield node.arg
        elif isinstance(node, ast.Assign):
            yield from made(node.targets[0], node.value)
        elif isinstance(node, ast.withitem):
            yield from made(node.optional_vars, node.context_expr)
