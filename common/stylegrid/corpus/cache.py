"""What was read from a file, kept under a hash of its content and of all that shaped the reading.

An entry is one compressed file, written whole or not at all, so that processes can share the
cache. zlib's checksum tells a damaged entry, which is then read anew.
"""

import contextlib
import hashlib
import json
import zlib
from typing import NamedTuple

from stylegrid.corpus.corpus import Facts
from stylegrid.errors import InputError
from stylegrid.files import cache_folder, replacing
from stylegrid.music.melody import Melody


class Outcome(NamedTuple):
    """With no melody, `facts` has only the cause, as `skipped`.

    The same `key` always gives the same outcome. It is empty after a fault that may not recur.
    """

    melody: Melody | None
    facts: Facts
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
