"""Write a file again with some cells changed, and all else as it was."""

from .corrected import require_correctable, write_corrected

__all__ = ["require_correctable", "write_corrected"]
