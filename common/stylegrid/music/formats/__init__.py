"""A reader for each format, from a file's bytes to Sheets. They know nothing of melodies."""

from collections.abc import Callable
from pathlib import Path

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.abc import abc_sheets
from stylegrid.music.formats.kern import kern_sheets
from stylegrid.music.formats.midi import midi_sheet
from stylegrid.music.formats.musicxml import musicxml_sheets
from stylegrid.music.sheet import Sheet

FORMATS = {
    **dict.fromkeys([".mid", ".midi", ".kar", ".rmi", ".smf"], "midi"),
    **dict.fromkeys([".musicxml", ".mxl", ".xml"], "musicxml"),
    **dict.fromkeys([".krn", ".kern", ".hum"], "kern"),
    ".abc": "abc",
}

_READERS: dict[str, tuple[Callable[[bytes], list[Sheet]], int]] = {
    "midi": (lambda data: [midi_sheet(data)], limits.MIDI_BYTES),
    "musicxml": (musicxml_sheets, limits.MUSICXML_BYTES),
    "kern": (kern_sheets, limits.TEXT_SCORE_BYTES),
    "abc": (abc_sheets, limits.TEXT_SCORE_BYTES),
}


def format_of(path: Path) -> str:
    """By the suffix, in any letter case. A file with an unknown one is tried as MIDI."""
    return FORMATS.get(path.suffix.lower(), "midi")


def file_bytes(path: Path) -> bytes:
    """The content of a music file, if it is within the limit for its format."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise InputError("is not an ordinary file")
        limits.check_size(size, _READERS[format_of(path)][1])
        return path.read_bytes()
    except FileNotFoundError as error:
        raise InputError("does not exist") from error
    except OSError as error:
        raise InputError(f"cannot be opened: {error.strerror}") from error


def read_sheets(data: bytes, file_format: str) -> list[Sheet]:
    """A Sheet for each piece of a file. An InputError gives the cause, and leaves out the name.

    In a file of several pieces, one that cannot be read has its `problem`, and the others stand.
    """
    if not data:
        raise InputError("is empty")
    return _READERS[file_format][0](data)
