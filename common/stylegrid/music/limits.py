"""The largest file that is read. Each limit is far above real music."""

from stylegrid.errors import InputError

MEGABYTE = 1_000_000
MIDI_BYTES = 4 * MEGABYTE
XML_BYTES = 32 * MEGABYTE
# Entities may make a file five times as large before libxml2 stops them.
XML_BYTES_WITH_ENTITIES = 1 * MEGABYTE
MEI_BYTES = 16 * MEGABYTE
# Of processor time: so many for any file, and as many more for each megabyte.
VEROVIO_SECONDS = 5
VEROVIO_BYTES = 1_000 * MEGABYTE
TEXT_SCORE_BYTES = 2 * MEGABYTE
NOTES = 200_000
BARS = 20_000
BARS_OF_ALL_PARTS = 200_000
SIGNS = 300_000
KEYS = 50_000
JUMPS = 100
BEATS = 255
TRACKS = 1_000
STAVES_OF_A_PART = 16
XML_TAGS = 2_500_000


class PastLimit(InputError):
    pass


def past(limit: int, what: str) -> PastLimit:
    """The error for a file with more than `limit` of `what`."""
    return PastLimit(f"has more than {limit:,} {what}, which is the limit")


def check(count: float, limit: int, what: str) -> None:
    if count > limit:
        raise past(limit, what)


def check_size(size: int, limit: int, state: str = "") -> None:
    if size > limit:
        raise InputError(f"is larger than {limit // MEGABYTE} MB{state}, which is the limit")


class Spent(InputError):
    """A whole file is refused for it, and not only one of its tunes."""


class Allowance:
    """The notes and bars that a book of tunes may unfold into, by its size in bytes.

    A few letters can ask for thousands of bars, and a small file must not cost much.
    """

    TUNE = 200
    """Even an empty tune takes as long as so many notes."""

    def __init__(self, size: int) -> None:
        self._left = self._limit = min(300_000 + 5 * size, 5_000_000)

    def spend(self, count: int) -> None:
        self._left -= count
        if self._left < 0:
            what = f"{self._limit:,} notes and bars in all its tunes"
            raise Spent(f"has more than {what}, which is the limit for a file of its size")
