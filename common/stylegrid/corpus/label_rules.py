"""Labels for a folder's pieces, taken from their headers, their folders or their file names."""

import logging
import os
import re
from collections.abc import Callable
from pathlib import Path

from stylegrid.corpus.corpus import CorpusFile, clean_name
from stylegrid.corpus.listing import music_in
from stylegrid.corpus.loading import sheets_of
from stylegrid.errors import InputError, describe
from stylegrid.music.formats import file_bytes, format_names, format_of
from stylegrid.music.making import ReadOptions
from stylegrid.music.sheet import Sheet

type Rule = Callable[[CorpusFile, Sheet], str]

_log = logging.getLogger(__name__)


def label_rows(
    folder: Path, rules: dict[str, str | None], table_folder: Path
) -> list[tuple[str, ...]]:
    """For each piece: its path from `table_folder`, what each of the `rules` gives, and its title.

    With no rule for the style, it is the top subfolder if there are any, and else the composer.
    """
    try:
        entries = music_in(folder, ReadOptions())
    except OSError as error:
        raise InputError(f"{folder}: cannot be opened as a folder: {error.strerror}") from error
    if not entries:
        raise InputError(f"{folder}: holds no {format_names()} file")
    style = rules["style"] or ("folder" if any(entry.style for entry in entries) else "composer")
    texts = rules | {"style": style}
    parsed = [_rule(text) if text else lambda *_: "" for text in texts.values()]
    rows = []
    for entry in entries:
        try:
            sheets = sheets_of(file_bytes(entry.path), format_of(entry.path).name)
        except (InputError, TimeoutError) as error:
            sheets = [Sheet(problem=describe(error))]
        path = clean_name(Path(os.path.relpath(entry.path, table_folder)).as_posix())
        for sheet in sheets:
            name = f"{path}#{sheet.tune}" if len(sheets) > 1 else path
            if sheet.problem:
                _log.warning("left out %s: %s", name, sheet.problem)
            else:
                rows.append((name, *(rule(entry, sheet) for rule in parsed), sheet.title))
    for at, (column, text) in enumerate(texts.items(), 1):
        if text and (blank := [row[0] for row in rows if not row[at]]):
            if len(blank) == len(rows):
                raise InputError(f"{folder}: {text!r} gives no piece a {column}")
            _log.warning(
                "%r gives no %s for %d pieces, such as %s", text, column, len(blank), blank[0]
            )
    return rows


def _rule(text: str) -> Rule:
    kind, _, detail = text.partition(":")
    if kind == "folder":
        if not re.fullmatch("[1-9][0-9]?", detail or "1"):
            raise InputError(f"{text!r}: give the folder's level from 1, as in folder:2")
        return lambda entry, _: "".join(entry.name.split("/")[:-1][int(detail or 1) - 1 :][:1])
    if text == "file":
        return lambda entry, _: entry.name
    if kind == "name":
        try:
            pattern = re.compile(detail or ".*(?=[.])")
        except re.error as error:
            raise InputError(f"{text!r}: the pattern is not valid: {error}") from error
        return lambda entry, _: _matched(pattern, entry.name.rpartition("/")[2])
    return lambda entry, sheet: _field(text, entry, sheet)


def _field(name: str, entry: CorpusFile, sheet: Sheet) -> str:
    """What the header holds for an idea such as "composer", or in a field of this very name."""
    names = format_of(entry.path).fields.get(name, ())
    return next(filter(None, map(sheet.header.get, [*names, name.strip("!: ")])), "")


def _matched(pattern: re.Pattern[str], name: str) -> str:
    """What the first brackets hold, or else the whole match."""
    found = pattern.search(name)
    return (found and found[min(pattern.groups, 1)]) or ""
