"""Reading many files: from the cache where it has them, and the rest in parallel."""

import importlib
import importlib.util
import logging
from collections.abc import Sequence
from functools import cache

from stylegrid.corpus.cache import Outcome, ReadingCache, key_of
from stylegrid.corpus.entry import Entry
from stylegrid.errors import InputError, describe
from stylegrid.music.reading import file_bytes, format_of, read_melody

READER_VERSION = 9
"""Raise it with any change to the melody or facts that a file gives."""

INSTALL_MUSIC21 = 'needs music21: run pip install ".[music21]" in the stylegrid checkout'

# Starting a pool costs about as much as reading this many bytes of MIDI.
_WORTH_A_POOL = 150_000
_WORTH_A_NOTICE = 20

_log = logging.getLogger(__name__)


def load(entries: Sequence[Entry], jobs: int | None) -> list[Outcome]:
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
    fresh = _read_all([entries[index] for index in waiting], sum(waiting.values()), jobs)
    outcomes.update(zip(waiting, fresh, strict=True))
    return [outcomes[index] for index in range(len(entries))]


def keys_of(entries: Sequence[Entry]) -> list[str]:
    """The keys that the entries' outcomes would have."""
    return [_open(entry)[1] for entry in entries]


def _read_all(entries: list[Entry], size: int, jobs: int | None) -> list[Outcome]:
    scores = sum(format_of(entry.path) != "midi" for entry in entries)
    if scores >= _WORTH_A_NOTICE:
        _log.info("reading %d scores, which is slow only the first time", scores)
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


def _read(entry: Entry) -> Outcome:
    content, key = _open(entry)
    if content is None:
        return Outcome(None, {"skipped": key}, key)
    try:
        outcome = Outcome(*read_melody(content, format_of(entry.path), entry.options), key)
    except InputError as error:
        outcome = Outcome(None, {"skipped": describe(error)}, key)
    except Exception as error:
        # One file must not stop a corpus. The cause may not lie in the file, so it is not cached.
        return Outcome(None, {"skipped": describe(error)}, "")
    ReadingCache().save(outcome)
    return outcome


def _open(entry: Entry) -> tuple[bytes | None, str]:
    """A file's content and its key in the cache, or None and why it cannot be had."""
    file_format = format_of(entry.path)
    library = file_format != "midi" and music21_version()
    if entry.problem or library is None:
        return None, entry.problem or INSTALL_MUSIC21
    try:
        content = file_bytes(entry.path)
    except InputError as error:
        return None, describe(error)
    return content, key_of(content, (READER_VERSION, file_format, entry.options, library))


@cache
def music21_version() -> str | None:
    """None if music21 is not installed. This does not import it, which is slow."""
    from importlib.metadata import version

    return version("music21") if importlib.util.find_spec("music21") else None
