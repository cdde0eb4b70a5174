"""Tables of the user's own descriptors: a row of numbers for each piece."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from stylegrid.arrays import Floats
from stylegrid.corpus.corpus import Corpus, clean_name
from stylegrid.corpus.frames import is_frame
from stylegrid.descriptors.plugin import LARGEST_VALUE
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.descriptors.tabled import mark_of
from stylegrid.errors import InputError, describe
from stylegrid.files import user_path
from stylegrid.music.piece import Piece

type Named = str | Iterable[str] | Mapping[str, Any] | None
"""Each as NAME=TABLE, or a dictionary of paths or data frames."""

_MOST_COLUMNS = 20_000
# A label, or a row's number in a table that is sorted by style, would give the answer away.
_NO_DESCRIPTOR = re.compile(r"file|style|group|source|split|title|start_bar|unnamed: \d+")


class DescriptorTable(NamedTuple):
    """`heading` is its name and its columns', one to a line. `rows` has each file's place."""

    origin: str
    heading: str
    rows: dict[str, int]
    values: Floats

    @property
    def digest(self) -> str:
        labels = "\n".join([self.heading, *self.rows]).encode()
        return hashlib.sha256(labels + self.values.tobytes()).hexdigest()

    def row_of(self, piece: Piece) -> Floats:
        row: Floats = self.values[self.rows[piece.name]]
        if not (is_usable := np.abs(row) <= LARGEST_VALUE).all():
            column = self.heading.split("\n")[1 + int(is_usable.argmin())]
            raise InputError(
                f"{self.origin}: for {piece.name}, the column {column!r} is empty, or no number "
                f"between ±{LARGEST_VALUE:g} with a point for its decimals"
            )
        return row


def sources_of(given: Named) -> dict[str, Any]:
    """Each table's path or data frame, by its name."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        texts = [given] if isinstance(given, str) else given or ()
        pairs = [str(text).partition("=")[::2] for text in texts]
    for name, source in pairs:
        if not re.fullmatch(r"\w[\w.-]*", str(name)) or (isinstance(source, str) and not source):
            raise InputError(f"descriptors {name}: give a name and a table, as in mine=table.csv")
    if len(dict(pairs)) < len(pairs):
        raise InputError("two tables of descriptors have one name")
    return {name: source if is_frame(source) else user_path(source) for name, source in pairs}


def read_tables(given: Named) -> dict[str, DescriptorTable]:
    return {name: _read(name, source) for name, source in sources_of(given).items()}


def with_marks(model: str, tables: Mapping[str, DescriptorTable], is_whole: bool) -> str:
    """A model as it is written, with each table's mark in place of its name."""
    label, equals, listed = "".join(model.split()).rpartition("=")
    items = [mark_of(tables[one].heading) if one in tables else one for one in listed.split("+")]
    if "+".join(items) != listed and not is_whole:
        raise InputError(f"model {model}: a table describes whole pieces, so give --omega whole")
    return label + equals + "+".join(items)


def with_tables(corpus: Corpus, tables: Mapping[str, DescriptorTable]) -> Corpus:
    if not tables:
        return corpus
    for table in tables.values():
        names = (piece.name for piece in (*corpus.pieces, *corpus.doubtful))
        if missing := [name for name in names if name not in table.rows]:
            raise InputError(
                f"{table.origin}: has no row for {len(missing):,} of the pieces, such as "
                f"{missing[0]}; its own files are named like {next(iter(table.rows))}"
            )

    def given(pieces: Sequence[Piece]) -> tuple[Piece, ...]:
        return tuple(
            replace(piece, tables={one.heading: one.row_of(piece) for one in tables.values()})
            for piece in pieces
        )

    return replace(corpus, pieces=given(corpus.pieces), doubtful=given(corpus.doubtful))


def _read(name: str, source: Any) -> DescriptorTable:
    is_taken = False
    with suppress(InputError):
        is_taken = bool(resolve_descriptor_set(name))
    if is_taken:
        raise InputError(f"descriptors {name}: that is the name of a model; choose another")
    origin = f"the table {name}" if is_frame(source) else str(source)
    try:
        frame = source if is_frame(source) else _frame(source)
    except (OSError, ValueError) as error:
        raise InputError(f"{origin}: cannot be read: {describe(error)}") from error
    frame = frame.reset_index() if frame.index.name == "file" else frame.dropna(how="all")
    headings = [" ".join(str(column).split()) for column in frame.columns]
    folded = [heading.casefold() for heading in headings]
    # In order of name, so that another table of the same columns serves for new pieces.
    places = sorted(
        (at for at, one in enumerate(folded) if not _NO_DESCRIPTOR.fullmatch(one)),
        key=headings.__getitem__,
    )
    if "file" not in folded or frame.empty or not 0 < len(places) <= _MOST_COLUMNS:
        raise InputError(
            f"{origin}: needs a column named file, from 1 to {_MOST_COLUMNS:,} columns of numbers, "
            "and a row for each piece"
        )
    rows: dict[str, int] = {}
    for place, cell in enumerate(frame.iloc[:, folded.index("file")]):
        file = clean_name(str(cell)).strip().replace("\\", "/").removeprefix("./")
        if rows.setdefault(re.sub(r"^'(?=[=+\-@])", "", file), place) != place:
            raise InputError(f"{origin}: has two rows for {file}")
    values = frame.iloc[:, places].apply(pd.to_numeric, errors="coerce")
    heading = "\n".join([name, *(headings[at] for at in places)])
    return DescriptorTable(origin, heading, rows, values.to_numpy(np.float64, na_value=np.nan))


def _frame(path: Path) -> Any:
    if path.suffix.lower() == ".parquet":
        return pd.read_parquet(path)
    with path.open(encoding="utf-8-sig") as file:
        delimiter = max(",;\t", key=file.readline().count)
    return pd.read_csv(path, sep=delimiter, skipinitialspace=True)
