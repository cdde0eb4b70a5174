"""A pandas data frame as a label table."""

import hashlib
import sys
from pathlib import Path
from typing import Any

from stylegrid.corpus.label_table import FOLDER_NOTE
from stylegrid.files import cache_folder, replacing, user_path


def is_frame(given: object) -> bool:
    return "pandas" in sys.modules and isinstance(given, sys.modules["pandas"].DataFrame)


def corpus_path(given: Any) -> Path:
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
