"""Compiled code is kept for as long as its sources stay the same, and no longer."""

import subprocess
import sys

import pytest

FILES = {
    "__init__.py": "",
    "numbers/__init__.py": "from .step import STEP",
    "numbers/step.py": "STEP = 1",
    "callee.py": "from pyod_granular.utils.jit import kernel\n"
    "from .numbers import (\n    STEP,\n)\n"
    "@kernel\ndef raised(x):\n    return x + STEP",
    "caller.py": "from pyod_granular.utils.jit import kernel\n"
    "from . import callee\n"
    "@kernel\ndef doubled(x):\n    return 2 * callee.raised(x)",
    "other.py": "x = 1",
}
SCRIPT = "from toy.caller import doubled as f; print(f(1), len(f.stats.cache_hits))"


@pytest.mark.parametrize(
    ("file", "old", "new", "result", "is_cached"),
    [
        ("callee.py", "x + STEP", "x - STEP", 0, False),
        ("numbers/step.py", "1", "5", 12, False),
        ("other.py", "1", "5", 4, True),
    ],
)
def test_an_edit_in_another_file(tmp_path, file, old, new, result, is_cached):
    def run():
        command = [sys.executable, "-B", "-c", SCRIPT]
        return list(map(int, subprocess.check_output(command, cwd=tmp_path).split()))

    (tmp_path / "toy/numbers").mkdir(parents=True)
    for name, source in FILES.items():
        (tmp_path / "toy" / name).write_text(source)
    assert run() == [4, 0]
    (tmp_path / "toy" / file).write_text(FILES[file].replace(old, new))
    assert run() == [result, is_cached]
