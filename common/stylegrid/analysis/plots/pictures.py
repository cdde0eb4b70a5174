"""The examples of one page: in notation, or for a free performance as a piano roll."""

import gzip
import logging
from base64 import b64encode
from collections.abc import Callable, Iterable
from typing import NamedTuple

from stylegrid.analysis.evidence.examples import Example
from stylegrid.analysis.notation.engraver import engrave
from stylegrid.analysis.notation.mei import as_mei
lazy from stylegrid.analysis.plots.piano_roll import excerpt_svg

_log = logging.getLogger(__name__)


class Picture(NamedTuple):
    """`svg` is gzipped, in base 64. It is empty if the drawing failed or the page had no room."""

    place: str
    svg: str


def pictures(examples: Iterable[Example | None], room: float) -> Callable[[Example], Picture]:
    """The earlier ones come first, for so many bytes of `room`."""
    wanted = [one for one in examples if one]
    scores = {id(one): _tried(as_mei, one) for one in wanted if not one.piece.is_free}
    engraved, packed = dict(zip(scores, engrave([*scores.values()]), strict=True)), {}
    for one in wanted:
        if room > 0 and (svg := _roll(one) if one.piece.is_free else engraved[id(one)]):
            packed[id(one)] = b64encode(gzip.compress(svg.encode(), mtime=0)).decode()
            room -= len(packed[id(one)])

    def picture(example: Example) -> Picture:
        numbers = example.piece.bar_numbers
        place = example.piece.place_words(numbers[bar] for bar in example.bars)
        return Picture(place, packed.get(id(example), ""))

    return picture


def _roll(example: Example) -> str:
    return _tried(excerpt_svg, example)


def _tried(draw: Callable[..., str], example: Example) -> str:
    try:
        return draw(example.piece, example.bars, example.marked)
    except (ArithmeticError, LookupError, RecursionError, ValueError) as error:
        _log.warning("an example from %s could not be drawn: %s", example.piece.name, error)
        return ""
