"""Reading many files: from the cache where it has them, and the rest in parallel.

The cache keeps what was read under a hash of the file and of all that shaped the reading. Each
entry is written whole or not at all, so processes can share it, and a damaged one is read anew.
"""

import contextlib
import hashlib
import importlib
import importlib.util
import json
import logging
import zlib
from collections.abc import Sequence
from dataclasses import astuple, replace
from functools import cache
from typing import NamedTuple

from stylegrid.corpus.corpus import CorpusFile
from stylegrid.errors import InputError, describe
from stylegrid.files import cache_folder, replacing
from stylegrid.music.formats import file_bytes, format_of
from stylegrid.music.melody import Melody
from stylegrid.music.piece import MelodyInfo, read_pieces


class Outcome(NamedTuple):
    """With no melody, `facts` has only the cause, as `skipped`.

    The same `key` always gives the same outcome. It is empty after a fault that may not recur.
    """

    melody: Melody | None
    facts: MelodyInfo | dict[str, str]
    key: str


def key_of(content: bytes, recipe: object) -> str:
    """`recipe` is JSON, with all that the reading of `content` depends on."""
    digest = hashlib.sha256(json.dumps(recipe).encode() + b"\n")
    digest.update(content)
    return digest.hexdigest()


class ReadingCache:
    def __init__(self) -> None:
        self.folder = cache_folder() / "melodies"

    def load(self, key: str) -> Outcome | None:
        try:
            name, facts, melody = zlib.decompress((self.folder / key).read_bytes()).split(b"\n", 2)
            if name.decode() != key:
                return None
            return Outcome(Melody.from_bytes(melody) if melody else None, json.loads(facts), key)
        except (OSError, ValueError, zlib.error):
            return None

    def save(self, outcome: Outcome) -> None:
        """A cache that cannot be written only costs time."""
        melody = outcome.melody.to_bytes() if outcome.melody else b""
        entry = b"\n".join([outcome.key.encode(), json.dumps(outcome.facts).encode(), melody])
        place = self.folder / outcome.key
        with contextlib.suppress(InputError, OSError), replacing(place) as scratch:
            scratch.write_bytes(zlib.compress(entry, 0))


READER_VERSION = 9
"""Raise it with any change to the melody or facts that a file gives."""

INSTALL_MUSIC21 = 'needs music21: run pip install ".[music21]" in the stylegrid checkout'

# Starting a pool costs about as much as reading this many bytes of MIDI.
_WORTH_A_POOL = 150_000
_WORTH_A_NOTICE = 20

_log = logging.getLogger(__name__)


def load(entries: Sequence[CorpusFile]) -> list[Outcome]:
    """The outcome of each entry. Only one file's content is in memory at a time, per process."""
    store = ReadingCache()
    outcomes: dict[int, Outcome] = {}
    waiting: dict[int, int] = {}
    for index, entry in enumerate(entries):
        content, key = _open(entry)
        if content is None:
            outcomes[index] = Outcome(None, {"skipped": key}, key)
        elif found := store.load(key):
            outcomes[index] = found
        else:
            waiting[index] = len(content)
    fresh = _read_all([entries[index] for index in waiting], sum(waiting.values()))
    outcomes.update(zip(waiting, fresh, strict=True))
    return [outcomes[index] for index in range(len(entries))]


def keys_of(entries: Sequence[CorpusFile]) -> list[str]:
    """The keys that the entries' outcomes would have."""
    return [_open(entry)[1] for entry in entries]


def _read_all(entries: list[CorpusFile], size: int) -> list[Outcome]:
    scores = sum(format_of(entry.path) != "midi" for entry in entries)
    if scores >= _WORTH_A_NOTICE:
        _log.info("reading %d scores, which is slow only the first time", scores)
    jobs = entries[0].options.jobs if entries else 1
    if jobs == 1 or len(entries) < 2 or (size < _WORTH_A_POOL and scores < 4):
        return list(map(_read, entries))
    from concurrent.futures import BrokenExecutor

    from stylegrid.processes import JOB_BYTES, process_pool, usable_jobs

    cores = min(usable_jobs(jobs, JOB_BYTES * (3 if scores else 1)), len(entries))
    if scores:
        importlib.import_module("music21")  # Once, for forked processes to inherit.
    try:
        with process_pool(cores) as pool:
            chunk = 1 if scores else min(1 + len(entries) // (4 * cores), 32)
            return list(pool.map(_read, entries, chunksize=chunk))
    except BrokenExecutor as error:
        raise InputError(
            "a process that was reading files was killed, perhaps for memory; try --jobs 1"
        ) from error


def _read(entry: CorpusFile) -> Outcome:
    content, key = _open(entry)
    if content is None:
        return Outcome(None, {"skipped": key}, key)
    try:
        (piece,) = read_pieces(content, format_of(entry.path), entry.options)
        outcome = Outcome(piece.melody, piece.info, key)
    except InputError as error:
        outcome = Outcome(None, {"skipped": describe(error)}, key)
    except Exception as error:
        # One file must not stop a corpus. The cause may not lie in the file, so it is not cached.
        return Outcome(None, {"skipped": describe(error)}, "")
    ReadingCache().save(outcome)
    return outcome


def _open(entry: CorpusFile) -> tuple[bytes | None, str]:
    """A file's content and its key in the cache, or None and why it cannot be had."""
    file_format = format_of(entry.path)
    library = file_format != "midi" and music21_version()
    if entry.problem or library is None:
        return None, entry.problem or INSTALL_MUSIC21
    try:
        content = file_bytes(entry.path)
    except InputError as error:
        return None, describe(error)
    return content, key_of(
        content, (READER_VERSION, file_format, astuple(replace(entry.options, jobs=None)), library)
    )


@cache
def music21_version() -> str | None:
    """None if music21 is not installed. This does not import it, which is slow."""
    from importlib.metadata import version

    return version("music21") if importlib.util.find_spec("music21") else None
