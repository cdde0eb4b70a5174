"""A label table: a CSV file with a row per music file, as a spreadsheet saves it."""

import contextlib
import csv
import io
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from stylegrid.corpus.corpus import TEST, TRAIN, VALIDATION, CorpusFile, clean_name
from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats import FORMATS
from stylegrid.music.key import Key
from stylegrid.music.making import ReadOptions

FOLDER_NOTE = ".stylegrid-folder"
"""Beside the table made from a data frame, this file names the folder that its paths start from."""

_LARGEST_TABLE = 32 * limits.MEGABYTE
_LINES_BEFORE_HEADER = 30
_COLUMNS = ("file", "style", "track", "channel", "key", "group", "source", "split")
_OTHER_NAMES = {"filename": "file", "path": "file", "genre": "style", "label": "style"}
_SPLITS = {"": None, TRAIN: TRAIN, "training": TRAIN, TEST: TEST, "testing": TEST}
_SPLITS |= dict.fromkeys((VALIDATION, "val", "valid", "dev"), VALIDATION)
_NO_VALUE = {"-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "none", "null"}


def table_entries(table: Path, options: ReadOptions) -> list[CorpusFile]:
    """The rows of `table`. Files are found from the table's folder."""
    entries: dict[str, tuple[int, CorpusFile]] = {}
    note = table.with_name(FOLDER_NOTE)
    folder = Path(os.fsdecode(note.read_bytes())) if note.is_file() else table.parent
    rows = list(_rows(table))
    spellings = {column: _spellings(rows, column) for column in ("style", "group", "source")}
    for line, row in rows:
        try:
            entry = _entry(folder, row, options, spellings)
        except ValueError as error:
            raise InputError(f"{table}, line {line}: {error}") from error
        first_line, first = entries.setdefault(entry.piece_name, (line, entry))
        if replace(first, path=entry.path) != entry:
            raise InputError(
                f"{table}: lines {first_line} and {line} disagree on {entry.piece_name}"
            )
    if not entries:
        raise InputError(f"{table}: has no rows below its header")
    return [entry for _, entry in entries.values()]


def has_label_header(table: Path) -> bool:
    """Whether it has columns for file and style, in any encoding."""
    with table.open("rb") as file:
        # Dropping NUL leaves the Latin letters of UTF-16.
        lines = file.read(100_000).replace(b"\0", b"").decode("ascii", "ignore").splitlines()
    try:
        return _header(lines) is not None
    except csv.Error:
        return False


def _rows(table: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The line number and known cells of each row that is not blank."""
    if not table.is_file() or table.stat().st_size > _LARGEST_TABLE:
        raise InputError(f"{table}: a label table must be an ordinary file of 32 MB at most")
    try:
        text = table.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{table}: is not UTF-8 text; save it as CSV UTF-8") from error
    lines = io.StringIO(text).readlines()
    line = 0
    try:
        if not (found := _header(lines)):
            raise InputError(
                f"{table}: a label table needs a header with the columns file and style"
            )
        above, delimiter, header = found
        if twice := [name for name in _COLUMNS if header.count(name) > 1]:
            raise InputError(f"{table}, line {above}: has two columns for {twice[0]}")
        line = above
        # Without `strict`, a quote that is left open swallows the rows below it.
        reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True)
        for cells in reader:
            line = above + reader.line_num
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"{table}, line {line}: has more cells than the header; "
                    f"put quotes around a name that holds {delimiter!r}"
                )
            row = dict.fromkeys(_COLUMNS, "")
            row |= {
                name: _unguarded(cell) for name, cell in zip(header, cells, strict=False) if name
            }
            if any(row.values()) and _column_names(cells) != header:
                yield line, row
    except csv.Error as error:
        raise InputError(f"{table}, line {line + 1}: a quote is out of place: {error}") from error


def _header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """The header's line number, its delimiter, and its columns, with "" for unknown ones."""
    for number, line in enumerate(lines[:_LINES_BEFORE_HEADER], 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = _column_names(cells)
            if "file" in header and "style" in header:
                return number, delimiter, header
    return None


def _column_names(cells: list[str]) -> list[str]:
    names = [re.sub(r"[\W_]", "", cell.casefold()) for cell in cells]
    # Another name counts only where the proper one is missing.
    others = {other: name for other, name in _OTHER_NAMES.items() if name not in names}
    return [name if name in _COLUMNS else others.get(name, "") for name in names]


def _folded(text: str) -> str:
    return " ".join(clean_name(text).casefold().split())


def _spellings(rows: list[tuple[int, dict[str, str]]], column: str) -> dict[str, str]:
    """The commonest spelling of each value. Typed by hand, "Jazz" and "jazz" are one style."""
    counts = Counter(" ".join(clean_name(row[column]).split()) for _, row in rows)
    return {_folded(value): value for value in sorted(counts, key=lambda one: (counts[one], one))}


def _unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it as a formula."""
    return re.sub(r"^'(?=[=+\-@])", "", cell.strip())


def _entry(
    folder: Path, row: dict[str, str], base: ReadOptions, spellings: dict[str, dict[str, str]]
) -> CorpusFile:
    if not row["file"] or "\0" in row["file"]:
        raise ValueError("the row names no file")
    written, tune = row["file"], None
    books = "|".join(
        re.escape(suffix) for one in FORMATS if one.has_books for suffix in one.suffixes
    )
    book = re.fullmatch(f"(.*?(?:{books})) *#(.+)", written, re.IGNORECASE)
    if book and not os.path.exists(_existing(folder, written)):  # noqa: PTH110
        written, tune = book[1], clean_name(book[2].strip())
    written = posixpath.normpath(written.replace("\\", "/"))
    path = _existing(folder, written)
    if path.is_absolute() and path.is_relative_to(folder.absolute()):
        written = path.relative_to(folder.absolute()).as_posix()
    given = {name: "" if cell.casefold() in _NO_VALUE else cell for name, cell in row.items()}
    is_name = any(map(str.isalpha, given["track"]))
    track = given["track"] if is_name else _whole("track", given["track"], limits.TRACKS - 1)
    channel = _whole("channel", given["channel"], 15)
    options = replace(base, channel=channel, key=_key(given["key"]) if given["key"] else None)
    if track is not None or channel is not None:
        options = replace(options, track=track)
    style, group, source = (
        known[_folded(row[column])] if given[column] else None
        for column, known in spellings.items()
    )
    if (split := given["split"].casefold()) not in _SPLITS:
        raise ValueError(
            f"the split {given['split']!r} is not train, validation or test; "
            "if the column means something else, rename it"
        )
    return CorpusFile(
        path,
        clean_name(written),
        style or "",
        options,
        group,
        source=source,
        tune=tune,
        split=_SPLITS[split],
    )


def _key(cell: str) -> Key:
    # To some, d and D- are D minor. To others, the one is D major and the other D flat.
    if re.fullmatch("[a-g][#♯b♭]?|[A-Ga-g][#♯b♭]?-", cell):
        raise ValueError(
            f"the key {cell!r} can be read two ways; write it like Bb major or D minor"
        )
    try:
        return Key.named(" ".join(cell.split()))
    except ValueError:
        raise ValueError(f"the key {cell!r} is not one like Bb, F#m or D minor") from None


def _existing(folder: Path, written: str) -> Path:
    """The same accents may be stored one way in the table and another on the disk."""
    spellings = [written, normalize("NFC", written), normalize("NFD", written)]
    paths = [folder / os.fsdecode(spelling.encode()) for spelling in spellings]
    return next(filter(os.path.exists, paths), paths[0])


def _whole(column: str, cell: str, highest: int) -> int | None:
    if not cell:
        return None
    with contextlib.suppress(ValueError):
        value = float(cell.replace(",", "."))
        if value.is_integer() and 0 <= value <= highest:
            return int(value)
    raise ValueError(f"the {column} {cell!r} is not a whole number from 0 to {highest}")
