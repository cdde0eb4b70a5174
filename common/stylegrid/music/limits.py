"""The largest file that is read. Each limit is far above real music."""

from stylegrid.errors import InputError

MEGABYTE = 1_000_000
MIDI_BYTES = 4 * MEGABYTE
MUSICXML_BYTES = 32 * MEGABYTE
TEXT_SCORE_BYTES = 2 * MEGABYTE
NOTES = 200_000
NOTES_IN_A_BOOK = 3_000_000
BARS = 20_000
BEATS = 255
TRACKS = 1_000
XML_TAGS = 2_000_000


class PastLimit(InputError):
    pass


def past(limit: int, what: str) -> PastLimit:
    """The error for a file with more than `limit` of `what`."""
    return PastLimit(f"has more than {limit:,} {what}, which is the limit")


def check_size(size: int, limit: int, state: str = "") -> None:
    if size > limit:
        raise InputError(f"is larger than {limit // MEGABYTE} MB{state}, which is the limit")
