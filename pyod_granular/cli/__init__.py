"""The `pyod-granular` command. It imports nothing heavy until the arguments are parsed."""

import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from .arguments import parse
from .terminal import note

# The library's messages name its parameters; here the user has options.
_OPTIONS = {"categorical_features": "--categorical", "interval_features": "--interval"}


def main(argv: Sequence[str] | None = None) -> int:
    options = parse(argv)
    seen: set[str] = set()

    def show_once(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            note(f"warning: {_worded(message)}")

    try:
        with warnings.catch_warnings():
            warnings.showwarning = show_once
            import_module(".checks", __name__).check_files(options)
            import_module(f".{options.command}", __name__).run(options)
            sys.stdout.flush()
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    except ModuleNotFoundError as error:
        note(f"error: {error.name} is not installed. Install pyod_granular with the `cli` extra.")
        return 1
    except MemoryError:
        note("error: Out of memory. For tables this large, see the Dask page, docs/large-data.md.")
        return 1
    except (OSError, TypeError, ValueError) as error:
        note(f"error: {_worded(error)}")
        return 1
    return 0


def _worded(message: object) -> str:
    text = str(message)
    for parameter, option in _OPTIONS.items():
        text = text.replace(parameter, option)
    return text
