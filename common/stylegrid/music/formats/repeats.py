"""The order in which a score's measures are played.

This is a player's reading, since repeats are often not written just so:
an ending lasts until its repeat sign wherever its bracket
stops, and a repeat with no start goes back to the end of the one before.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from stylegrid.music import limits

_LONGEST_LAST_ENDING = 4
_WORDS = {
    "da_capo": r"d\. ?c\b|d\.?c\.? ?al|da ?capo\b",
    "dal_segno": r"d\. ?s\b|d\.?s\.? ?al|dal ?segno\b",
    "to_coda": r"(to|al|da) ?coda\b",
    "coda": r"coda\W*$",
    "segno": r"segno\W*$",
    "fine": r"fine\W*$",
}


@dataclass
class RepeatSigns:
    """What one measure says about the way through the score."""

    starts_repeat: bool = False
    plays: int = 0
    """How often the section is played, if a repeat ends with this measure."""
    ending: set[int] = field(default_factory=set)
    """The passes that take the ending that starts with this measure."""
    repeats_after_jump: bool = False
    double_bar: bool = False
    segno: bool = False
    coda: bool = False
    """A coda sign, which may stand both where the coda is left for and where it starts."""
    to_coda: bool = False
    fine: bool = False
    da_capo: bool = False
    dal_segno: bool = False
    part: str = ""
    """The letter of the part that starts with this measure."""

    @property
    def jumps(self) -> bool:
        return self.da_capo or self.dal_segno


@lru_cache(1024)
def signs_in(words: str) -> tuple[str, ...]:
    """The fields of RepeatSigns that a direction such as "D.C. al Fine" sets."""
    text = words.strip().casefold()
    return tuple(sign for sign, pattern in _WORDS.items() if re.match(pattern, text))


def playing_order(measures: Sequence[RepeatSigns]) -> list[int]:
    """Indices into `measures`. After a D.C. or D.S., only repeats that ask for it are taken."""
    if not any(signs.plays or signs.da_capo or signs.dal_segno for signs in measures):
        return list(range(len(measures)))
    passes, fresh_starts = _endings(measures)
    leave, coda = _coda(measures)
    order: list[int] = []
    taken: set[int] = set()
    at = section = 0
    turn, jumped = 1, False
    for _ in range(4 * limits.BARS):
        if at == len(measures):
            return order
        signs = measures[at]
        if (signs.starts_repeat or at in fresh_starts) and at != section:
            section, turn = at, 1
        skips = jumped and not _repeats_after_jump(measures, at, passes)
        if at in passes and (skips or turn not in passes[at]):
            at += 1
            continue
        order.append(at)
        if len(order) > limits.BARS:
            break
        goes_back = signs.plays and not skips and (at in passes or turn < signs.plays)
        if jumped and signs.fine and not goes_back:
            return order
        if jumped and at == leave and not goes_back:
            at = section = coda
            turn, jumped = 1, False
        elif goes_back:
            at, turn = section, turn + 1
        elif signs.jumps and at not in taken:
            taken.add(at)
            segnos = (index for index in range(at, -1, -1) if measures[index].segno)
            at = section = next(segnos, 0) if signs.dal_segno else 0
            turn, jumped = 1, True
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
    order = playing_order(measures[: starts[0]])
    for start, stop in map(spans.__getitem__, parts):
        order += [start + at for at in playing_order(measures[start:stop])]
        if len(order) > limits.BARS:
            raise limits.past(limits.BARS, "bars")
    return order


def _repeats_after_jump(measures: Sequence[RepeatSigns], at: int, passes: Collection[int]) -> bool:
    """What the repeat sign says that ends this measure, or the ending that it is in."""
    while at in passes and at + 1 in passes and not measures[at].plays:
        at += 1
    return measures[at].repeats_after_jump


def _endings(measures: Sequence[RepeatSigns]) -> tuple[dict[int, set[int]], set[int]]:
    """The passes of each measure in an ending that leads back, and where music goes on after."""
    passes: dict[int, set[int]] = {}
    fresh_starts = set()
    used: set[int] = set()
    for start, signs in enumerate(measures):
        if not signs.ending:
            continue
        if start - 1 not in passes:
            used = set()
        stop = start + 1
        while stop < len(measures) and not (
            measures[stop - 1].plays or measures[stop].ending or measures[stop].starts_repeat
        ):
            stop += 1
        another = stop < len(measures) and bool(measures[stop].ending)
        last = measures[stop - 1]
        if (last.plays and (another or not used)) or (last.jumps and another):
            # Brackets are sometimes misnumbered, but their order is sure.
            due = len(used) + 1 if used == set(range(1, len(used) + 1)) else min(signs.ending)
            numbers = signs.ending if due in signs.ending else {due}
            used |= numbers
            passes |= dict.fromkeys(range(start, stop), numbers)
            if not another:
                fresh_starts.add(stop)
        elif used:
            near = range(start, min(start + _LONGEST_LAST_ENDING, stop))
            fresh_starts.add(1 + next((at for at in near if measures[at].double_bar), start))
    return passes, fresh_starts


def _coda(measures: Sequence[RepeatSigns]) -> tuple[int | None, int]:
    """The measure after which the coda is taken, if any, and the coda's first."""
    jump = next((at for at, signs in enumerate(measures) if signs.jumps), len(measures))
    marked = [at for at, signs in enumerate(measures) if signs.coda or signs.to_coda]
    leaves = [at for at in marked if at < jump and measures[at].to_coda]
    leaves += [at for at in marked if at < jump]
    coda = next((at for at in marked if at > jump), jump + 1)
    return (leaves[0] if leaves and coda < len(measures) else None), coda
