"""How a bar is divided so that its notes can be written, and the note values that follow."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from stylegrid.music.melody import PULSES_PER_QUARTER

PULSE = 560
"""In ticks, so that every note value and tuplet is whole."""
QUARTER = PULSES_PER_QUARTER * PULSE
SHORTEST = QUARTER // 16

_NAMES = ("64", "32", "16", "8", "4", "2", "1", "breve", "long")
VALUES = {
    (SHORTEST << at) * (2 + dots) // 2: (name, dots)
    for at, name in enumerate(_NAMES)
    for dots in (0, 1)
}
"""MEI's name for each written length, and its dots."""

_TUPLETS = {3: (2, 2.2), 5: (4, 6.0), 7: (4, 8.0)}
"""In place of how many notes each stands, and its cost, where halving a beat costs 1."""


class Span(NamedTuple):
    """A stretch of a bar in ticks, its length as `written`, and the equal `parts` it falls into."""

    start: int
    stop: int
    written: int
    parts: tuple[Span, ...] = ()

    @property
    def is_tuplet(self) -> bool:
        return bool(self.parts) and self.parts[0].written * len(self.parts) != self.written

    def points(self) -> list[int]:
        """Where a note may start."""
        return [point for part in self.parts for point in part.points()] or [self.start]


class Value(NamedTuple):
    """One note head or rest, and the tuplet that it is in."""

    start: int
    written: int
    tuplet: Span | None


def divide(
    length: int, unit: int, onsets: Sequence[int], ends: Sequence[int], is_exact: bool
) -> Span:
    """The simplest division of a bar that fits its notes. `unit` is the meter's lower figure."""
    slack, shortest = (0, SHORTEST) if is_exact else (PULSE // 2, 2 * SHORTEST)
    weights = dict.fromkeys(ends, 20 if is_exact else 0.4)
    weights |= dict.fromkeys(onsets, 40 if is_exact else 1.5)

    def best(span: Span, times: list[int]) -> tuple[float, Span]:
        start, stop, written, _ = span
        times = [time for time in times if start <= time <= stop]
        misses = (weights[at] * max(min(at - start, stop - at) - slack, 0) for at in times)
        sides = [2 * time < start + stop for time in times if time in onsets]
        # Two notes must not fall together.
        cost = sum(misses) / PULSE + 9 * (len(sides) - len(set(sides)))
        found, in_tuplet = (cost, span), written != stop - start
        count = _natural_parts(written, unit)
        ways = [(count, count, 2 if in_tuplet else 1 if written <= QUARTER else 0.05)]
        if not in_tuplet and VALUES.get(written, (0, 1))[1] == 0:
            ways += [(count, *way) for count, way in _TUPLETS.items()]
        for count, instead, price in ways:
            if price < found[0] and written // instead >= min(shortest, unit):
                edges = pairwise(start + (stop - start) * at // count for at in range(count + 1))
                tried = (best(Span(*own, written // instead), times) for own in edges)
                costs, parts = zip(*tried, strict=True)
                if price + sum(costs) < found[0]:
                    found = price + sum(costs), span._replace(parts=parts)
        return found

    return best(Span(0, length, length), sorted(weights))[1]


def values(
    span: Span, start: int, stop: int, unit: int, is_rest: bool, tuplet: Span | None = None
) -> Iterator[Value]:
    """What is written from one of a span's points to another: tied, where one would hide a beat."""
    written = (stop - start) * span.written // (span.stop - span.start)
    if (start, stop) == span[:2] and written in VALUES:
        yield Value(start, written, tuplet)
        return
    parts = span.parts or _beats(span, unit)
    tuplet = span if span.is_tuplet else tuplet
    own = [part for part in parts if part.start < stop and part.stop > start]
    size = parts[0].stop - parts[0].start
    written = (stop - start) * parts[0].written // size
    is_plain = VALUES.get(parts[0].written, (0, 1))[1] == 0

    def is_clear(time: int, part: Span) -> bool:
        is_middle = 2 * (time - part.start) == size and not part.is_tuplet
        return time in part[:2] or (is_middle and is_plain and not is_rest)

    hides_middle = is_rest and len(parts) == 3 and start > span.start and not span.is_tuplet
    is_one = len(own) > 1 and written in VALUES and not hides_middle
    if is_one and is_clear(start, own[0]) and is_clear(stop, own[-1]):
        yield Value(start, written, tuplet)
        return
    for part in own:
        yield from values(part, max(start, part.start), min(stop, part.stop), unit, is_rest, tuplet)


def _natural_parts(written: int, unit: int) -> int:
    units = written // unit
    return 2 if units < 2 or units % 2 == 0 else 3 if units % 3 == 0 else units


def _beats(span: Span, unit: int) -> tuple[Span, ...]:
    """Of a span that no one value fills, such as a bar of five beats."""
    size = span.written // _natural_parts(span.written, unit)
    return tuple(Span(start, start + size, size) for start in range(span.start, span.stop, size))
