"""The `pyod-granular` command. It imports nothing heavy until the arguments are parsed."""

import gc
import warnings
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from .arguments import parse
from .terminal import note, worded

FOUND = 3  # the exit status of an audit that fails the table; 1 is a failed run, 2 a wrong option


def main(argv: Sequence[str] | None = None) -> int:
    options = parse(argv)
    seen: set[str] = set()

    def show_once(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            note(f"warning: {worded(message)}")

    try:
        with warnings.catch_warnings():
            warnings.showwarning = show_once
            import_module(".checks", __name__).check_files(options)
            status = _command(options.command, is_alone=argv is None).run(options) or 0
    except KeyboardInterrupt:
        return 130
    except ModuleNotFoundError as error:
        note(f"error: {error.name} is not installed. Install pyod_granular with the `cli` extra.")
        return 1
    except MemoryError:
        note("error: Out of memory. For tables this large, see the Dask page, docs/large-data.md.")
        return 1
    except (OSError, TypeError, ValueError) as error:
        note(f"error: {worded(error)}")
        return 1
    return status


def _command(name: str, is_alone: bool) -> ModuleType:
    """Importing makes many objects and no garbage, so a process of our own does not search them."""
    if not is_alone:
        return import_module(f".{name}", __name__)
    gc.disable()
    try:
        return import_module(f".{name}", __name__)
    finally:
        gc.freeze()
        gc.enable()
