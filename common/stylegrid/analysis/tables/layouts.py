"""Telling a user's label table from our own tables, some of which have a file and a style too."""

import csv
import re
from itertools import islice
from pathlib import Path

from stylegrid.corpus.label_table import has_label_header
from stylegrid.corpus.listing import TABLE_SUFFIXES
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.errors import InputError

_EXPORTS = re.compile(
    "fold,file,style,group,source,role"
    "|omega,delta,model,classifier,file,style,tests,segments,accuracy,melody_accuracy,"
    "predicted_.*,reason"
)
_BEFORE_DESCRIPTORS = re.compile("file,style(,group)?(,source)?(,split)?")
_ROWS_CHECKED = 100


def is_label_table(path: Path) -> bool:
    """Any table that could be read as one is, unless it is laid out exactly as we write ours."""
    is_table = path.resolve().suffix.lower() in TABLE_SUFFIXES
    return is_table and has_label_header(path) and not _is_ours(path)


def _is_ours(path: Path) -> bool:
    try:
        with path.open(encoding="utf-8", newline="") as file:
            header, *rows = islice(csv.reader(file), 1 + _ROWS_CHECKED)
        return bool(_EXPORTS.fullmatch(",".join(header))) or _holds_descriptors(header, rows)
    except ValueError, csv.Error, InputError:
        return False


def _holds_descriptors(header: list[str], rows: list[list[str]]) -> bool:
    """It raises an error if a column is no descriptor, or a cell no number."""
    start = header.index("start_bar")
    names = header[start + 1 :]
    return (
        bool(names and _BEFORE_DESCRIPTORS.fullmatch(",".join(header[:start])))
        and all(len(list(map(float, row[start:]))) == 1 + len(names) for row in rows)
        # Only a pattern's name has a colon.
        and all(":" in one or resolve_descriptor_set(one).descriptors == (one,) for one in names)
    )
