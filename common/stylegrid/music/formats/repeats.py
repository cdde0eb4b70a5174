"""The order in which a score's measures are played.

This is a player's reading, since repeats are often not written just so: an ending lasts until its
repeat sign wherever its bracket stops, and a repeat with no start goes back to the end of the one
before.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle, pairwise

from stylegrid.music import limits

_LONGEST_LAST_ENDING = 4
_MOST_PASSES = 100
_WORDS = {
    "da_capo": r"d\. ?c\b|d\.?c\.? ?al|da ?capo\b",
    "names_capo": r"\w+\.? (i+ |1 )?(d\. ?c\b|da ?capo\b)",
    "dal_segno": r"d\. ?s\b|d\.?s\.? ?al|dal ?segno\b",
    "to_coda": r"(to|al|da) ?coda\b",
    "coda": r"coda\W*$",
    "segno": r"segno\W*$",
    "fine": r"(il |la )?(fine?|ende?)(\W*$| *\()",
}


@dataclass
class RepeatSigns:
    """What one measure says about the way through the score.

    A segno or coda may be a name, which the sign that leads to it then has too.
    """

    starts_movement: bool = False
    starts_repeat: bool = False
    is_start_implied: bool = False
    """Whether no sign shows that a repeat starts here."""
    plays: int = 0
    """How often the section is played, if a repeat ends with this measure."""
    ending: Set[int] = frozenset()
    """The passes that take the ending that starts with this measure."""
    repeats_after_jump: bool = False
    takes_repeats: bool = False
    """Whether all repeats are played again after this measure's jump."""
    double_bar: bool = False
    segno: bool | str = False
    coda: bool | str = False
    """A coda sign, which may stand both where the coda is left for and where it starts."""
    to_coda: bool | str = False
    fine: bool = False
    da_capo: bool = False
    dal_segno: bool | str = False
    names_capo: bool = False
    """As "Menuetto D.C." does, which is followed only where it ends a movement that has a Fine."""
    jumps_on: Set[int] = frozenset()
    """If given, the only passes through this measure on which its D.C., Fine or the like counts."""
    part: str = ""
    """The letter of the part that starts with this measure."""

    @property
    def jumps(self) -> bool:
        return bool(self.da_capo or self.dal_segno)

    def mark(self, sign: str, name: str | None = None) -> None:
        """Set the field `sign`. A name is kept when the same sign is also drawn without one."""
        can_be_named = sign in ("segno", "coda", "to_coda", "dal_segno")
        setattr(self, sign, (can_be_named and name) or getattr(self, sign) or True)


@lru_cache(1024)
def signs_in(words: str) -> tuple[str, ...]:
    """The fields of RepeatSigns that a direction such as "D.C. al Fine" or "(Fine)" sets."""
    text = words.casefold().lstrip(" \t\n([{<*\"'-")
    return tuple(sign for sign, pattern in _WORDS.items() if re.match(pattern, text))


@lru_cache(256)
def passes_in(text: str | None) -> frozenset[int]:
    """From a list such as "1, 3" or "1-3"."""
    spans = re.findall(r"([0-9]{1,9})(?:\.? *- *([0-9]{1,9}))?", (text or "")[:100])
    return frozenset().union(
        *(range(int(first), int(last or first) + 1)[:_MOST_PASSES] for first, last in spans)
    )


def playing_order(measures: Sequence[RepeatSigns]) -> list[int]:
    """Indices into `measures`. After a D.C. or D.S., only repeats that ask for it are taken."""
    jumps = sum(signs.jumps or bool(signs.jumps_on) for signs in measures)
    limits.check(jumps, limits.JUMPS, "D.C. and D.S. signs")
    order: list[int] = []
    start, awaits_jump = 0, False
    for stop, signs in enumerate(measures, 1):
        ends = stop == len(measures) or measures[stop].starts_movement
        signs.da_capo |= ends and awaits_jump and signs.names_capo
        awaits_jump = (awaits_jump or signs.fine) and not signs.jumps
        # A trio may be set apart from the minuet that it leads back to.
        if stop == len(measures) or (ends and not awaits_jump):
            order += [start + at for at in _order_in_movement(measures[start:stop])]
            limits.check(len(order), limits.BARS, "bars")
            start = stop
    return order


def _order_in_movement(measures: Sequence[RepeatSigns]) -> list[int]:
    if not any(signs.plays or signs.jumps or signs.jumps_on for signs in measures):
        return list(range(len(measures)))
    endings, fresh_starts = _endings(measures)
    order: list[int] = []
    visits = [0] * len(measures)
    routes: dict[int, tuple[int, int | None, int]] = {}
    at = section = coda = 0
    turn, jumped, repeats, leave = 1, False, False, None
    for _ in range(4 * limits.BARS):
        if at == len(measures):
            return order
        signs, ending = measures[at], endings.get(at)
        if (signs.starts_repeat or signs.starts_movement or at in fresh_starts) and at != section:
            section, turn = at, 1
        skips = (
            jumped and not repeats and not (ending.close if ending else signs).repeats_after_jump
        )
        # An ending's numbers may count on through a jump, as 1,3 before a D.C. does.
        if skips and ending and 1 < visits[ending.fork] in ending.passes:
            skips, turn = False, visits[ending.fork]
        if ending and (ending.last_pass if skips else turn) not in ending.passes:
            at += 1
            continue
        order.append(at)
        limits.check(len(order), limits.BARS, "bars")
        visits[at] += 1
        is_due = not signs.jumps_on or visits[at] in signs.jumps_on
        is_over = turn == ending.last_pass if ending else turn >= signs.plays
        goes_back = signs.plays and not (skips or is_over)
        # Passes that are named need no jump before them.
        is_told = bool(signs.jumps_on) and is_due and not signs.jumps
        if signs.fine and (is_told or (jumped and is_due and not goes_back)):
            return order
        if is_told and signs.to_coda and at != leave and (codas := _codas(measures, at, at)):
            at = section = codas[0]
            turn, jumped = 1, False
        elif goes_back:
            at, turn = section, turn + 1
        elif jumped and is_due and at == leave:
            at = section = coda
            turn, jumped = 1, False
        elif signs.jumps and is_due and (signs.jumps_on or at not in routes):
            if at not in routes:
                routes[at] = _route(measures, at, {route[1] for route in routes.values()})
            at, leave, coda = routes[at]
            section, turn, jumped, repeats = at, 1, True, signs.takes_repeats
        else:
            at += 1
            # Past the jump that was taken, the music is new and its repeats count again.
            jumped = jumped and not signs.jumps
            if signs.plays or signs.jumps:
                section, turn = at, 1
    raise limits.past(limits.BARS, "bars")


def order_of_parts(
    measures: Sequence[RepeatSigns], parts: str, empty: Collection[str]
) -> list[int]:
    """`playing_order`, where lettered parts are played as in "AABA". Some may be `empty`."""
    starts = [at for at, signs in enumerate(measures) if signs.part] if parts else []
    spans: dict[str, tuple[int, int]] = {}
    for start, stop in pairwise([*starts, len(measures)]):
        spans.setdefault(measures[start].part, (start, stop))
    parts = "".join(part for part in parts if part in spans or part not in empty)
    if not parts or not set(parts) <= set(spans):
        return playing_order(measures)
    for start, stop in spans.values():
        # A jump out of its part only says again what the order of parts says.
        if not any(signs.segno or signs.fine for signs in measures[start:stop]):
            for signs in measures[start:stop]:
                signs.da_capo = signs.dal_segno = False
    order = playing_order(measures[: starts[0]])
    playings = {
        part: cycle(_playings(measures[slice(*spans[part])], part, parts)) for part in set(parts)
    }
    for part in parts:
        order += [spans[part][0] + at for at in next(playings[part])]
        limits.check(len(order), limits.BARS, "bars")
    return order


def _playings(measures: Sequence[RepeatSigns], part: str, parts: str) -> Iterator[list[int]]:
    """The order within a part each time that it is played, until it is as the first time again."""
    endings = [signs.ending for signs in measures if signs.ending]
    count = max(map(max, endings), default=0)
    # With two endings and a repeat sign, ABA asks for the repeat both times.
    is_counted = count > 2 or not any(signs.plays for signs in measures)
    has_start = any(signs.starts_repeat and not signs.is_start_implied for signs in measures)
    is_counted |= part * 2 in parts and not has_start
    has_one_set = sum(1 in passes for passes in endings) == 1
    if not (is_counted and has_one_set and count > 1 and parts.count(part) % count == 0):
        yield playing_order(measures)
        return
    for turn in range(1, min(count, _MOST_PASSES) + 1):
        order, passes = [], None
        for at, signs in enumerate(measures):
            passes = signs.ending or passes
            if not passes or turn in passes:
                order.append(at)
            passes = None if signs.plays or signs.double_bar else passes
        yield order


@dataclass
class _Ending:
    """An ending that leads back, with the signs of its last measure.

    `fork` is the measure before its section's endings. Where all of them lead back, `last_pass` is
    the one on which the section is left.
    """

    passes: Set[int]
    close: RepeatSigns
    fork: int
    last_pass: int = 0


def _endings(measures: Sequence[RepeatSigns]) -> tuple[dict[int, _Ending], set[int]]:
    """The ending that each measure is in, if it leads back, and where music goes on after."""
    endings: dict[int, _Ending] = {}
    fresh_starts = set()
    group: list[_Ending] = []
    used = highest = 0
    for start, signs in enumerate(measures):
        if not signs.ending:
            continue
        if start - 1 not in endings:
            group, used, highest = [], 0, 0
        stop = start + 1
        while stop < len(measures) and not (
            measures[stop - 1].plays or measures[stop].ending or measures[stop].starts_repeat
        ):
            stop += 1
        another = stop < len(measures) and bool(measures[stop].ending)
        last = measures[stop - 1]
        # As the second of 1,3 and 2,4 does, or 2,3 after 1.
        comes_again = bool(group) and (used < highest or len(signs.ending) > 1)
        if (last.plays and (another or not group or comes_again)) or (last.jumps and another):
            # Brackets are sometimes misnumbered, but their order is sure.
            due = used + 1 if used == highest else min(signs.ending)
            fork = group[0].fork if group else max(start - 1, 0)
            group.append(_Ending(signs.ending if due in signs.ending else {due}, last, fork))
            used, highest = used + len(group[-1].passes), max(highest, *group[-1].passes)
            endings |= dict.fromkeys(range(start, stop), group[-1])
            if not another:
                fresh_starts.add(stop)
                for ending in group if comes_again else ():
                    ending.last_pass = highest
        elif group:
            near = range(start, min(start + _LONGEST_LAST_ENDING, stop))
            fresh_starts.add(1 + next((at for at in near if measures[at].double_bar), start))
    return endings, fresh_starts


def _route(
    measures: Sequence[RepeatSigns], jump: int, left: Collection[int | None]
) -> tuple[int, int | None, int]:
    """Where a jump lands, after which measure the coda is then taken if at all, and its first.

    A way to a coda that an earlier jump has `left` by is not taken again.
    """
    name = measures[jump].dal_segno
    # Beside the D.S. itself, a segno is mostly part of the words.
    segnos = _find(measures, "segno", name, [*range(jump - 1, -1, -1), jump]) if name else []
    target = segnos[0] if segnos else 0
    before = [at for at in range(target, jump) if at not in left]
    leaves = _find(measures, "to_coda", True, before) or _find(measures, "coda", True, before)
    if not leaves:
        return target, None, 0
    after = range(jump + 1, len(measures))
    codas = [
        *_codas(measures, leaves[0], jump),
        *_find(measures, "to_coda", True, after),
        *after[:1],
    ]
    return (target, leaves[0], codas[0]) if codas else (target, None, 0)


def _codas(measures: Sequence[RepeatSigns], leave: int, after: int) -> list[int]:
    return _find(measures, "coda", measures[leave].to_coda, range(after + 1, len(measures)))


def _find(
    measures: Sequence[RepeatSigns], sign: str, name: bool | str, places: Iterable[int]
) -> list[int]:
    """Those that have the sign: first with this name, and then with any."""
    found = [at for at in places if getattr(measures[at], sign)]
    return sorted(found, key=lambda at: name is True or getattr(measures[at], sign) != name)
