"""Write a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARQUET = (".parquet", ".pq")
_IN_USE = "If it is open in another program, such as Excel, close it there."


def stamp_of(path: Path) -> tuple[int, int]:
    """The file's size and time, which show a later change."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def require_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a path that `replacing` would fail on, before the work that is to fill it."""
    target = Path(path).resolve()
    if target.is_dir() or not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
        raise ValueError(f"Cannot write {path}. Name a file in a folder that you may write to.")
    if target.is_file():
        try:
            target.open("r+b").close()  # Windows refuses this while another program holds the file
        except PermissionError:
            raise ValueError(f"Cannot write {path}: it is read-only or in use. {_IN_USE}") from None


def require_new(path: Path) -> Path:
    if os.path.lexists(path):
        raise ValueError(f"{path} exists, and may have been edited. Choose another name.")
    return path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A path to write to, which takes the place and permissions of `path` once it is complete."""
    require_writable(path)
    target = Path(path).resolve()  # a link stays a link
    # On Windows, a file made in a private temporary folder would stay private after its move.
    draft = target.with_name(f".pyod-granular-{secrets.token_hex(8)}{Path(path).suffix}")
    try:
        draft.touch(0o600 if target.exists() else 0o666, exist_ok=False)
        yield draft
        if target.exists():
            old = target.stat()
            for owner in ((-1, old.st_gid), (old.st_uid, -1)):
                with suppress(AttributeError, OSError):  # on Windows, or not ours to give
                    os.chown(draft, *owner)
            shutil.copymode(target, draft)
        try:
            os.replace(draft, target)
        except PermissionError:
            raise ValueError(f"Cannot replace {path}. {_IN_USE}") from None
    finally:
        draft.unlink(missing_ok=True)
