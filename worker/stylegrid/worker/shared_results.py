"""The latest points' results, which a worker's forked processes share.

A point's quick tasks go to several processes, and its experiments cost hardly more together than
one does. So the first process computes them all, and the others read them.
"""

import os
import pickle
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress

from stylegrid.experiment.result import Result

_SLOTS, _SLOT_BYTES = 251, 2**22


class SharedResults:
    """A nameless, sparse file. Each slot has a length, a checksum and the results for one key."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115

    def get(self, key: str, compute: Callable[[], list[Result]]) -> list[Result]:
        """`compute()`, unless a process has lately done that for this key, or is doing it."""
        import fcntl

        file, start = self._file.fileno(), zlib.crc32(key.encode()) % _SLOTS * _SLOT_BYTES
        # Unlike a semaphore, this lock is released if its process is killed.
        fcntl.lockf(file, fcntl.LOCK_EX, 1, start)
        try:
            head = os.pread(file, 8, start)
            stored = os.pread(file, int.from_bytes(head[:4]), start + 8)
            if stored and head == _head(stored) and (found := pickle.loads(stored))[0] == key:
                return list(found[1])
            results = compute()
            stored = pickle.dumps((key, results))
            # A full disk only costs the others time.
            with suppress(OSError):
                if len(stored) + 8 <= _SLOT_BYTES:
                    os.pwrite(file, _head(stored) + stored, start)
            return results
        finally:
            fcntl.lockf(file, fcntl.LOCK_UN, 1, start)


def _head(stored: bytes) -> bytes:
    return len(stored).to_bytes(4) + zlib.crc32(stored).to_bytes(4)
