"""What Python callers give in place of a path: a data frame as a label table, or pieces."""

import hashlib
import sys
from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from stylegrid.corpus.corpus import InMemory, Music
from stylegrid.corpus.label_table import FOLDER_NOTE
from stylegrid.errors import InputError
from stylegrid.files import cache_folder, replacing, user_path
from stylegrid.music.piece import Piece


def is_frame(given: object) -> bool:
    return "pandas" in sys.modules and isinstance(given, sys.modules["pandas"].DataFrame)


def all_music(given: Any) -> list[Music]:
    """From a path, a frame or a piece, or any number of them."""
    found: list[Music] = []
    for are_pieces, run in groupby(_flattened(given), lambda one: isinstance(one, Piece)):
        own = tuple(run)
        found += [InMemory(own)] if are_pieces else map(_path_of, own)
    return found


def one_corpus(given: Any) -> Music:
    """From a path, a frame or some pieces."""
    if len(found := all_music(given)) != 1:
        raise InputError("a corpus is one folder, one label table or a list of pieces")
    return found[0]


def _flattened(given: Any) -> list[Any]:
    if isinstance(given, Iterable) and not (
        isinstance(given, str | bytes | Mapping) or is_frame(given)
    ):
        return [one for part in given for one in _flattened(part)]
    return [given]


def _path_of(given: Any) -> Path:
    """A path as it is. A frame is saved in the cache, so that it is read as any label table is.

    Its files are found from `attrs["folder"]`, or else from the working folder.
    """
    if not is_frame(given):
        return user_path(given)
    frame = given.reset_index() if given.index.name == "file" else given
    text = frame.convert_dtypes().to_csv(index=False).encode("utf-8", "replace")
    folder = bytes(user_path(given.attrs.get("folder", ".")).absolute())
    digest = hashlib.sha256(folder + text).hexdigest()[:16]
    table = cache_folder() / "tables" / digest / "data-frame.csv"
    for path, content in ((table.with_name(FOLDER_NOTE), folder), (table, text)):
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    return table
