"""The largest file that is read. Each limit is far above real music."""

import re

from stylegrid.errors import InputError

MEGABYTE = 1_000_000
MIDI_BYTES = 4 * MEGABYTE
MUSICXML_BYTES = 32 * MEGABYTE
TEXT_SCORE_BYTES = 2 * MEGABYTE
NOTES = 200_000
BARS = 20_000
BEATS = 255
TRACKS = 1_000
XML_TAGS = 2_000_000


def past(limit: int, what: str) -> InputError:
    """The error for a file with more than `limit` of `what`."""
    return InputError(f"has more than {limit:,} {what}, which is the limit")


def check_signature(text: str) -> None:
    """music21 builds an object for every beat of a time signature."""
    if sum(int(digits[:9]) for digits in re.findall("[0-9]+", text.partition("/")[0])) > BEATS:
        raise past(BEATS, "beats in a bar")


def check_size(size: int, limit: int, state: str = "") -> None:
    if size > limit:
        raise InputError(f"is larger than {limit // MEGABYTE} MB{state}, which is the limit")
