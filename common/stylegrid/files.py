"""Where stylegrid keeps its cache, and how it writes a file without risking the old one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from stylegrid.errors import InputError


def cache_folder() -> Path:
    """STYLEGRID_CACHE, or the user's cache folder. All of it can be deleted at any time."""
    return Path(os.environ.get("STYLEGRID_CACHE") or platformdirs.user_cache_path("stylegrid"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path with `path`'s suffix, which becomes `path` if the block succeeds."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: cannot be written: it is not an ordinary file")
        target = path.resolve()
        scratch = target.with_name(f".{uuid.uuid4().hex}{path.suffix}")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error
