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

_ARRAYS = ("start", "end", "pitch", "syllables")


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
        except (OSError, ValueError, zlib.error):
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
        numbers, at = np.frombuffer(found[1], "<f8"), 0
        sheets = [Sheet(**fields) for fields in found[0]]
        for sheet, fields in zip(sheets, found[0], strict=True):
            sheet.meters = [
                MeterEvent._make([*one[:3], _unit(one[3]), one[4]]) for one in fields["meters"]
            ]
            sheet.keys = [
                KeyEvent(time, track, Key(*key), mode) for time, track, key, mode in fields["keys"]
            ]
            sheet.parts = []
            for part in fields["parts"]:
                for name in _ARRAYS:
                    at, part[name] = at + part[name], numbers[at : at + part[name]]
                sheet.parts.append(Part(**part | {"pitch": part["pitch"].astype(np.int64)}))
        return sheets

    def save_sheets(self, key: str, sheets: list[Sheet]) -> None:
        def sizes(part: Part) -> dict[str, object]:
            return vars(part) | {name: len(getattr(part, name)) for name in _ARRAYS}

        records = [vars(sheet) | {"parts": list(map(sizes, sheet.parts))} for sheet in sheets]
        arrays = [
            getattr(part, name) for sheet in sheets for part in sheet.parts for name in _ARRAYS
        ]
        self.save(key, records, np.concatenate([np.empty(0), *arrays], dtype="<f8").tobytes())


def _unit(stored: int | str) -> int | Fraction:
    return stored if isinstance(stored, int) else Fraction(stored)
