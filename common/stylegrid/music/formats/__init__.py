"""A reader for each format, from a file's bytes to Sheets. They know nothing of melodies."""

from pathlib import Path

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats import abc, kern, mei, midi, musescore, musicxml
from stylegrid.music.formats.format import Format
from stylegrid.music.formats.xml import OtherRoot
from stylegrid.music.sheet import Sheet

FORMATS = [midi.FORMAT, musicxml.FORMAT, musescore.FORMAT, mei.FORMAT, kern.FORMAT, abc.FORMAT]


def is_music(path: Path) -> bool:
    """Whether the suffix, in any letter case, is that of a format."""
    return path.suffix.lower() in format_of(path).suffixes


def format_of(path: Path) -> Format:
    """By the suffix. A file with an unknown one is tried as MIDI."""
    suffix = path.suffix.lower()
    return next((one for one in FORMATS if suffix in one.suffixes), midi.FORMAT)


def format_names() -> str:
    """All of them, for a sentence: "MIDI, MusicXML or kern"."""
    *others, last = (one.name for one in FORMATS)
    return f"{', '.join(others)} or {last}"


def file_bytes(path: Path) -> bytes:
    """The content of a music file, if it is within the limit for its format."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise InputError("is not an ordinary file")
        if not is_music(path):
            _check_is_midi(path)
        limits.check_size(size, format_of(path).most_bytes)
        return path.read_bytes()
    except FileNotFoundError as error:
        raise InputError("does not exist") from error
    except OSError as error:
        raise InputError(f"cannot be opened: {error.strerror}") from error


def _check_is_midi(path: Path) -> None:
    with path.open("rb") as file:
        if not midi.parser.HEADER.search(file.read(midi.FORMAT.most_bytes)):
            kind = f"a {path.suffix[:20]} file" if path.suffix else "a file with no suffix"
            raise InputError(f"is {kind}, a format that is not read; save it as {format_names()}")


def read_sheets(data: bytes, format_name: str) -> list[Sheet]:
    """A Sheet for each piece of a file. An InputError gives the cause, and leaves out the name.

    In a file of several pieces, one that cannot be read has its `problem`, and the others stand.
    """
    if not data:
        raise InputError("is empty")
    (file_format,) = (one for one in FORMATS if one.name.lower() == format_name.lower())
    try:
        return file_format.read(data)
    except OtherRoot as error:
        for other in FORMATS:
            if error.root in other.xml_roots:
                return other.read(data)
        raise
