"""Tables as CSV, JSON, Parquet or data frames. Rows are streamed, so a table may be huge."""

import csv
import json
import math
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple, TextIO

lazy import pandas as pd
lazy import pyarrow as pa
lazy from pyarrow.parquet import ParquetWriter
lazy from sqlalchemy import Engine

from stylegrid.analysis.tables.layouts import is_label_table
from stylegrid.corpus.listing import LABELS
from stylegrid.descriptors.window import WHOLE
from stylegrid.errors import InputError
from stylegrid.files import replacing
from stylegrid.music.formats import is_music

FORMATS = (".csv", ".json", ".parquet")
TEXT, COUNT, NUMBER = "string", "int64", "float64"

_CELLS_AT_ONCE = 500_000
_FORMULA_STARTS = tuple("=+-@＝＋－＠")

type Row = tuple[Any, ...]


class Table(NamedTuple):
    """The name and kind of each column, and rows that can be read once. None is an empty cell.

    A CSV file that `is_for_editing` gets a BOM, without which Excel garbles accents. Other tables
    are for programs, most of which would take a BOM for part of the first column's name.
    """

    columns: dict[str, str]
    rows: Iterable[Row]
    is_for_editing: bool = False


def check_output(
    path: Path | None, source: Path | Engine | None = None, suffixes: tuple[str, ...] = FORMATS
) -> None:
    """Refuse a file that is being read, is of a corpus, or has no known format."""
    if path is None:
        return
    if not isinstance(source, Path | None):
        source = Path(str(source.url.database)) if source.name == "sqlite" else None
    with suppress(OSError):
        # A new labels.csv would take the place of its folder's labels.
        if source and (
            path.parent if path.name.lower() == LABELS and source.is_dir() else path
        ).samefile(source):
            raise InputError(f"{path}: this is what is being read; choose another file")
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}")
    with suppress(OSError):
        if path.is_file() and is_music(path.resolve()):
            raise InputError(f"{path}: is music, so it is not replaced; choose another file")
        if path.is_file() and is_label_table(path):
            raise InputError(
                f"{path}: is a label table, so it is not replaced; choose another file"
            )


def write_table(table: Table, path: Path | None, as_json: bool = False) -> None:
    """Write to a file in the format of its suffix, or without one to standard output."""
    if path is None:
        if sys.stdout is None:
            raise InputError("standard output is closed: give a file with -o")
        (_write_json if as_json else _write_csv)(table, sys.stdout)
        return
    check_output(path)
    suffix = path.suffix.lower()
    with replacing(path) as scratch:
        if suffix == ".parquet":
            _write_parquet(table, scratch)
            return
        encoding = "utf-8-sig" if table.is_for_editing and suffix == ".csv" else "utf-8"
        with scratch.open("w", encoding=encoding, newline="") as stream:
            (_write_json if suffix == ".json" else _write_csv)(table, stream)


def data_frame(table: Table) -> pd.DataFrame:
    frame: pd.DataFrame = pa.Table.from_batches(_batches(table), _schema(table)).to_pandas()
    return frame


def _write_csv(table: Table, stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_as_text, table.columns))
    for columns in _spelled_out(table):
        for index, kind in enumerate(table.columns.values()):
            if kind == TEXT:
                safe = {text: text and _as_text(text) for text in set(columns[index])}
                columns[index] = tuple(map(safe.get, columns[index]))
        writer.writerows(zip(*columns, strict=True))


def _as_text(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    # The writer would leave a carriage return unquoted, and what follows it would start a row.
    text = text.replace("\r", "\n")
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _write_json(table: Table, stream: TextIO) -> None:
    separator = "\n"
    stream.write("[")
    for columns in _spelled_out(table):
        for row in zip(*columns, strict=True):
            cells = ("inf" if cell == math.inf else cell for cell in row)
            stream.write(separator + json.dumps(dict(zip(table.columns, cells, strict=True))))
            separator = ",\n"
    stream.write("\n]\n")


def _write_parquet(table: Table, path: Path) -> None:
    with path.open("wb") as stream, ParquetWriter(stream, _schema(table)) as writer:
        for batch in _batches(table):
            writer.write_batch(batch)


def _schema(table: Table) -> Any:
    return pa.schema(table.columns.items())


def _batches(table: Table) -> Iterator[Any]:
    schema = _schema(table)
    return (pa.record_batch(columns, schema) for columns in _blocks(table))


def _spelled_out(table: Table) -> Iterator[list[Row]]:
    """Blocks for formats whose columns may mix words and numbers."""
    for columns in _blocks(table):
        if next(iter(table.columns)) == "omega":
            columns[0] = tuple("whole" if omega == WHOLE.omega else omega for omega in columns[0])
        yield columns


def _blocks(table: Table) -> Iterator[list[Row]]:
    """Some rows at a time, as columns."""
    size = max(1, _CELLS_AT_ONCE // len(table.columns))
    for block in batched(table.rows, size, strict=False):
        yield list(zip(*block, strict=True))
