"""Which files a path stands for, and their names and styles."""

import logging
import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from stylegrid.corpus.corpus import CorpusFile, InMemory, Music, clean_name
from stylegrid.corpus.label_table import table_entries
from stylegrid.errors import InputError
from stylegrid.files import mode_of
from stylegrid.music.formats import format_names, is_music
from stylegrid.music.making import ReadOptions
from stylegrid.music.piece import Piece

LABELS = "labels.csv"

TABLE_SUFFIXES = (".csv", ".tsv")
_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")

_log = logging.getLogger(__name__)


def label_table(path: Path) -> Path | None:
    """`path` if it is a table, or the labels.csv at the top of a folder."""
    if path.is_dir():
        return next((file for file in path.iterdir() if file.name.lower() == LABELS), None)
    if path.suffix.lower() in _WORKBOOK_SUFFIXES:
        raise InputError(f"{path}: is a workbook; save the label table as CSV UTF-8")
    return path if path.suffix.lower() in TABLE_SUFFIXES else None


def list_entries(paths: Sequence[Music], options: ReadOptions) -> list[CorpusFile]:
    """The files of folders, label tables and single files, each once, in order of name.

    Where there are several paths, names start with the path as it was given.
    """
    paths = list(dict.fromkeys(paths))
    entries: dict[str, CorpusFile] = {}
    listed: set[Path] = set()
    for path in paths:
        found = _entries_of(path, options, several=len(paths) > 1)
        for entry in found:
            if len(paths) > 1 and not entry.music and entry.path.absolute() in listed:
                continue
            named, number = replace(entry, position=len(entries)), 1
            while named.piece_name in entries:
                number += 1
                named = replace(named, name=f"{entry.name} ({number})")
            entries[named.piece_name] = named
        if len(paths) > 1:
            listed |= {entry.path.absolute() for entry in found}
    return [entries[name] for name in sorted(entries)]


def _entries_of(path: Music, options: ReadOptions, several: bool) -> list[CorpusFile]:
    if isinstance(path, InMemory):
        digits = len(str(len(path.pieces)))
        return [
            CorpusFile(
                Path(name),
                name,
                one.style,
                options,
                _given_group(one),
                source=one.source,
                music=one,
                split=one.split,
            )
            for at, one in enumerate(path.pieces)
            for name in [clean_name(one.name) or f"piece {at:0{digits}}"]
        ]
    try:
        if not mode_of(path):
            raise InputError(f"{path}: no such file or folder")
        if table := label_table(path):
            folder, entries = table.parent, table_entries(table, options)
            if path.is_dir():
                _log_unlisted(table, entries)
        elif path.is_dir():
            folder, entries = path, music_in(path, options)
        else:
            folder, entries = path.parent, [CorpusFile(path, clean_name(path.name), "", options)]
    except OSError as error:
        raise InputError(f"{error.filename or path}: cannot be opened: {error.strerror}") from error
    if not entries:
        raise InputError(f"{path}: holds no {format_names()} file")
    if not several:
        return entries
    return [replace(one, name=clean_name((folder / one.name).as_posix())) for one in entries]


def music_in(folder: Path, options: ReadOptions) -> list[CorpusFile]:
    """Every music file below a folder, with its top subfolder as its style."""
    found = _folder_entries(folder, "", options, set())
    return [entry for entry in found if is_music(entry.path)]


def passed_over(corpus: Music) -> list[str]:
    """The files in a corpus's style folders whose suffix is of no format that is read."""
    if isinstance(corpus, InMemory) or not corpus.is_dir() or label_table(corpus):
        return []
    found = _folder_entries(corpus, "", ReadOptions(), set())
    return [one.name for one in found if one.style and not is_music(one.path)]


def _given_group(piece: Piece) -> str | None:
    """The user's own. Copies and works are found again wherever the pieces are used."""
    was_found = piece.group == piece.info.get("held_out_with")
    return piece.info.get("group") if was_found else piece.group or None


def _log_unlisted(table: Path, listed: list[CorpusFile]) -> None:
    """Leaving a file out is no failure, but none should go missing unsaid."""
    names = {entry.name.casefold() for entry in listed}
    found = music_in(table.parent, ReadOptions())
    if others := [entry.name for entry in found if entry.name.casefold() not in names]:
        _log.info(
            "%s leaves out %d of the folder's files, such as %s", table.name, len(others), others[0]
        )


def _folder_entries(
    folder: Path, prefix: str, options: ReadOptions, above: set[Path]
) -> Iterator[CorpusFile]:
    """Hidden files are passed over. Links are followed."""
    real = folder.resolve()
    if real in above:
        return
    with os.scandir(folder) as scan:
        children = sorted(scan, key=lambda child: child.name)
    for child in children:
        if child.name.startswith(".") or child.name == "__MACOSX":
            continue
        path, name = folder / child.name, prefix + clean_name(child.name)
        if stat.S_ISDIR(mode_of(path)):
            yield from _folder_entries(path, f"{name}/", options, above | {real})
        else:
            yield CorpusFile(path, name, prefix.partition("/")[0], options)
