"""Reading many files: from the cache where it has them, and the rest in parallel."""

import gc
import hashlib
import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from stylegrid.corpus.cache import ReadingCache, key_of
from stylegrid.corpus.corpus import CorpusFile, clean_name
from stylegrid.corpus.fingerprints import fingerprint_of, with_fingerprint
from stylegrid.errors import InputError, describe
from stylegrid.music.formats import file_bytes, format_of, read_sheets
from stylegrid.music.packing import pack_piece, unpack_piece
from stylegrid.music.piece import Piece, make_piece
from stylegrid.music.sheet import Sheet
lazy from stylegrid.processes import JOB_BYTES, map_in_pool, usable_jobs

READER_VERSION = 12
"""Raise it with any change to the pieces or facts that a file gives."""

# Starting a pool costs about as much as reading this many bytes.
_WORTH_A_POOL = 150_000
_SECONDS_BETWEEN_NOTICES = 3

_log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    """What became of one piece that `entry` asked for. With no music, it was `skipped`."""

    entry: CorpusFile
    facts: dict[str, Any]
    piece: Piece | None = None


def load(entries: Sequence[CorpusFile]) -> tuple[list[Outcome], list[str]]:
    """An outcome for each piece, and `keys_of` the entries.

    Only one file's content is in memory at a time, per process.
    """
    cache, outcomes, keys, waiting, size = ReadingCache(), [], [], [], 0
    for of_file in _by_file(entries):
        content, key = _open(of_file)
        if music := of_file[0].music:
            outcomes.append(_given(of_file[0], music))
        elif content is None:
            outcomes += [Outcome(entry, {"skipped": key}) for entry in of_file]
        elif stored := cache.load(key):
            outcomes += _unpacked(of_file, *stored)
        else:
            waiting.append(of_file)
            size += len(content)
        keys.append(key)
    told = time.monotonic()
    for done, (of_file, stored) in enumerate(
        zip(waiting, _read_all(waiting, size), strict=True), 1
    ):
        outcomes += _unpacked(of_file, *stored)
        if time.monotonic() - told > _SECONDS_BETWEEN_NOTICES:
            _log.info("read %s of %s new files", f"{done:,}", f"{len(waiting):,}")
            told = time.monotonic()
    # A fault that may not recur must not make the corpus look like one that was read before.
    return outcomes, keys + [""] * any("is_fluke" in outcome.facts for outcome in outcomes)


def keys_of(entries: Sequence[CorpusFile]) -> list[str]:
    """For each file, a digest of all that its outcomes depend on."""
    return [_open(of_file)[1] for of_file in _by_file(entries)]


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A score is many small objects with no cycles, and looking for some would double the time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


@_without_collecting()
def sheets_of(content: bytes, file_format: str) -> list[Sheet]:
    """`read_sheets`, once for any content, whichever options it is then read with."""
    cache, key = ReadingCache(), key_of(_digest(content), READER_VERSION, file_format)
    if (sheets := cache.load_sheets(key)) is None:
        try:
            sheets = read_sheets(content, file_format)
        except InputError as error:
            sheets = [Sheet(problem=describe(error))]
        cache.save_sheets(key, sheets)
    return sheets


def _by_file(entries: Sequence[CorpusFile]) -> list[list[CorpusFile]]:
    """A label table may have a row for each tune of a book."""
    by_file: dict[object, list[CorpusFile]] = {}
    for entry in entries:
        by_file.setdefault((entry.path, entry.problem, entry.music and entry.name), []).append(
            entry
        )
    return list(by_file.values())


def _read_all(files: list[list[CorpusFile]], size: int) -> Iterator[tuple[Any, bytes]]:
    jobs = files[0][0].options.jobs if len(files) > 1 and size >= _WORTH_A_POOL else 1
    if jobs != 1:
        memory = max(format_of(of_file[0].path).memory for of_file in files)
        jobs = min(usable_jobs(jobs, JOB_BYTES * memory), len(files))
    yield from map(_read, files) if jobs == 1 else map_in_pool(_read, files, jobs, "reading")


@_without_collecting()
def _read(entries: list[CorpusFile]) -> tuple[Any, bytes]:
    """A file's outcomes as the cache holds them: each one's entry, facts and size, and music."""
    content, key = _open(entries)
    try:
        if content is None:
            raise OSError(key)
        sheets = sheets_of(content, format_of(entries[0].path).name)
        by_name = _by_name(sheets) if any(entry.tune for entry in entries) else {}
        made = [
            (number, *_piece(sheet, entry, is_book=len(sheets) > 1))
            for number, entry in enumerate(entries)
            for sheet in (sheets if entry.tune is None else [_tune(entry.tune, by_name, sheets)])
        ]
    except Exception as error:
        # One file must not stop a corpus. The cause may not lie in the file, so it is not cached.
        facts = {"skipped": describe(error), "is_fluke": True}
        return [(number, facts, 0) for number in range(len(entries))], b""
    stored = [(*one[:2], len(one[2])) for one in made], b"".join(one[2] for one in made)
    ReadingCache().save(key, *stored)
    return stored


def _given(entry: CorpusFile, piece: Piece) -> Outcome:
    if entry.problem:
        return Outcome(entry, {"skipped": entry.problem})
    if entry.options.parts == "melody" and piece.has_all_parts:
        piece = replace(piece.as_read("melody"), fingerprint=fingerprint_of(piece).to_bytes())
    elif entry.options.parts == "all" and not piece.has_all_parts:
        return Outcome(
            entry, {"skipped": "was loaded for its melody alone, and all parts are needed"}
        )
    remarks = list(piece.info.get("remarks", ()))
    return Outcome(
        entry, {**piece.info, "bars": piece.bars, "tune": None, "remarks": remarks}, piece
    )


def _by_name(sheets: list[Sheet]) -> dict[str, list[Sheet]]:
    by_title = defaultdict(list)
    for sheet in sheets:
        by_title[clean_name(sheet.title).casefold()].append(sheet)
    return by_title | {sheet.tune.casefold(): [sheet] for sheet in sheets}


def _tune(name: str, by_name: dict[str, list[Sheet]], sheets: list[Sheet]) -> Sheet:
    found = by_name.get(name.casefold()) or by_name.get(name.lstrip("0"), [])
    if len(found) == 1:
        return found[0]
    cause = (
        f"has {len(found)} tunes of this title: give the number" if found else "has no such tune"
    )
    return Sheet(tune=name, problem=(len(sheets) == 1 and sheets[0].problem) or cause)


def _piece(sheet: Sheet, entry: CorpusFile, is_book: bool) -> tuple[dict[str, Any], bytes]:
    is_named = is_book or (entry.tune and sheet.problem)
    names = {"tune": sheet.tune if is_named else None, "title": sheet.title}
    try:
        piece = make_piece(sheet, entry.options)
    except InputError as error:
        return names | {"skipped": describe(error)}, b""
    return names | dict(piece.info), pack_piece(with_fingerprint(piece, sheet), compressed=False)


def _unpacked(entries: list[CorpusFile], records: Any, music: bytes) -> Iterator[Outcome]:
    at = 0
    for number, facts, size in records:
        at += size
        yield Outcome(entries[number], facts, unpack_piece(music[at - size : at]) if size else None)


def _open(entries: list[CorpusFile]) -> tuple[bytes | None, str]:
    """A file's content and the key of these entries' outcomes, or None and why it cannot be had."""
    path, problem = entries[0].path, entries[0].problem
    if music := entries[0].music:
        return None, key_of(music.digest, READER_VERSION, entries[0].options.parts)
    try:
        content = None if problem else file_bytes(path)
    except InputError as error:
        return None, describe(error)
    if content is None:
        return None, str(problem)
    asked = [(entry.tune, vars(entry.options) | {"jobs": None}) for entry in entries]
    return content, key_of(_digest(content), READER_VERSION, format_of(path).name, asked)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
