"""A file's sheets, and the pieces made of them, kept under a hash of all that shaped them.

An entry is a line of JSON and then bytes, under zlib's checksum. So one that is damaged, or that
another process is still writing, is only a miss.
"""

import hashlib
import json
import zlib
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np

from stylegrid.files import cache_folder
from stylegrid.music.key import Key
from stylegrid.music.sheet import KeyEvent, MeterEvent, Part, Sheet


def key_of(*recipe: object) -> str:
    """`recipe` is JSON, with all that an entry depends on."""
    return hashlib.sha256(json.dumps(recipe).encode()).hexdigest()


class ReadingCache:
    def __init__(self) -> None:
        self._folder = cache_folder() / "melodies"

    def load(self, key: str) -> tuple[Any, bytes] | None:
        try:
            name, text, blob = zlib.decompress((self._folder / key).read_bytes()).split(b"\n", 2)
            return (json.loads(text), blob) if name.decode() == key else None
        except OSError, ValueError, zlib.error:
            return None

    def save(self, key: str, record: object, blob: bytes) -> None:
        """A cache that cannot be written only costs time."""
        entry = b"\n".join([key.encode(), json.dumps(record, default=str).encode(), blob])
        with suppress(OSError):
            if not self._folder.is_dir():
                self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / key).write_bytes(zlib.compress(entry, 0))

    def load_sheets(self, key: str) -> list[Sheet] | None:
        if not (found := self.load(key)):
            return None
        records, blob = found[0], bytearray(found[1])

        def with_arrays(fields: dict[str, Any]) -> dict[str, Any]:
            return fields | {
                name: np.ndarray(shape, kind, blob, at)
                for name, (shape, kind, at) in fields.pop("arrays").items()
            }

        sheets = [Sheet(**with_arrays(fields)) for fields in records]
        for sheet, fields in zip(sheets, records, strict=True):
            sheet.meters = [
                MeterEvent._make([*one[:3], _unit(one[3]), one[4]]) for one in fields["meters"]
            ]
            sheet.keys = [
                KeyEvent(time, track, Key(*key), mode) for time, track, key, mode in fields["keys"]
            ]
            sheet.parts = [Part(**with_arrays(part)) for part in fields["parts"]]
        return sheets

    def save_sheets(self, key: str, sheets: list[Sheet]) -> None:
        blob = bytearray()
        # The parts of a MIDI file share one array of syllables.
        places: dict[int, int] = {}

        def record(owner: Sheet | Part) -> dict[str, Any]:
            """Its fields, with each array's shape, type and place in the blob."""
            fields: dict[str, Any] = {"arrays": {}}
            for name, value in vars(owner).items():
                if isinstance(value, np.ndarray):
                    if id(value) not in places:
                        places[id(value)] = len(blob)
                        blob.extend(value.tobytes())
                    fields["arrays"][name] = value.shape, value.dtype.str, places[id(value)]
                else:
                    fields[name] = value
            return fields

        records = [record(sheet) | {"parts": list(map(record, sheet.parts))} for sheet in sheets]
        self.save(key, records, bytes(blob))


def _unit(stored: int | str) -> int | Fraction:
    return stored if isinstance(stored, int) else Fraction(stored)
