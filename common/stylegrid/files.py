"""Where stylegrid keeps its cache, and how it writes a file without risking the old one."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from stylegrid.errors import InputError


def user_path(path: str | Path) -> Path:
    """With `~` as the home folder, since no shell expands it in Python or in a settings file."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a path is wanted here, and not an object of type {type(path).__name__}")
    # Path.expanduser raises an error for a file with a name like ~old.db.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def mode_of(path: Path) -> int:
    """0 if nothing is there. `exists` and `is_dir` would also deny what may not be looked at."""
    try:
        return path.stat().st_mode
    except ValueError:
        return 0
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return 0
        raise InputError(f"{path}: cannot be opened: {error.strerror}") from error


def cache_folder() -> Path:
    """STYLEGRID_CACHE, or the user's cache folder. All of it can be deleted at any time."""
    chosen = os.environ.get("STYLEGRID_CACHE")
    return user_path(chosen or platformdirs.user_cache_path("stylegrid"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path with `path`'s suffix, which becomes `path` if the block succeeds.

    An older file keeps its permissions, and is refused if they forbid writing.
    """
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: cannot be written: it is not an ordinary file")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{path}: cannot be written: it is read-only")
        target = path.resolve()
        scratch = target.with_name(f".{uuid.uuid4().hex}{path.suffix}")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            # There may be no older file, and some file systems keep no permissions.
            with suppress(OSError):
                shutil.copymode(target, scratch)
            scratch.replace(target)
        except InputError as error:
            error.args = (str(error).replace(str(scratch), str(path)),)
            raise
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error
