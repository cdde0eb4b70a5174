"""What was read from a file, kept under a hash of its content and of all that shaped the reading.

An entry is one compressed file, written whole or not at all, so that processes can share the
cache. zlib's checksum tells a damaged entry, which is then read anew.
"""

import contextlib
import hashlib
import json
import zlib
from pathlib import Path
from typing import NamedTuple

from stylegrid.corpus.corpus import Facts
from stylegrid.errors import InputError
from stylegrid.files import cache_folder, replacing
from stylegrid.music.melody import Melody


class Outcome(NamedTuple):
    """With no melody, `facts` has only the cause, as `skipped`."""

    melody: Melody | None
    facts: Facts


class ReadingCache:
    def __init__(self) -> None:
        self.folder = cache_folder() / "melodies"

    def place(self, content: bytes, recipe: object) -> Path:
        """Where the reading of `content` belongs. `recipe` is JSON, with all else it depends on."""
        digest = hashlib.sha256(json.dumps(recipe).encode() + b"\n")
        digest.update(content)
        return self.folder / digest.hexdigest()

    def load(self, place: Path) -> Outcome | None:
        try:
            name, facts, melody = zlib.decompress(place.read_bytes()).split(b"\n", 2)
            if name.decode() != place.name:
                return None
            return Outcome(Melody.from_bytes(melody) if melody else None, json.loads(facts))
        except (OSError, ValueError, zlib.error):
            return None

    def save(self, place: Path, outcome: Outcome) -> None:
        """A cache that cannot be written only costs time."""
        melody = outcome.melody.to_bytes() if outcome.melody else b""
        entry = b"\n".join([place.name.encode(), json.dumps(outcome.facts).encode(), melody])
        with contextlib.suppress(InputError, OSError), replacing(place) as scratch:
            scratch.write_bytes(zlib.compress(entry, 0))
