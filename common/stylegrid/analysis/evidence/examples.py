"""The few bars that show a reason best, and which reasons are worth showing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Bools, Ints
from stylegrid.descriptors.family import Found
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.passages import ATTACKS_IN_A_LINE, Passage
from stylegrid.descriptors.registry import family_of
from stylegrid.descriptors.sets import DescriptorSet
from stylegrid.descriptors.table import Key
from stylegrid.music.piece import Piece
from stylegrid.music.sheet import rounded
from stylegrid.training.explanation import Explanation, Reason
from stylegrid.training.trained_model import TrainedModel

_MOST_BARS, _MOST_GROUPS, _MOST_MARKED = 6, 2, 40
_SAME, _CLEAR = 0.7, 0.15

_quoted_cases = lru_cache(500)(Passage.cases)


class Example(NamedTuple):
    """Some bars, counted from 0 and perhaps with a gap, and the rows of the notes to mark."""

    piece: Piece
    bars: Sequence[int]
    marked: Ints
    omits_accompaniment: bool = False


class ShownReason(NamedTuple):
    """The example of a lack is from a training piece."""

    reason: Reason
    example: Example | None


def example_of(
    passage: Passage, described: DescriptorSet, key: Key, is_high: bool = True
) -> Example | None:
    if len((cases := passage.cases(key)).places.first):
        return _around(passage, cases, key)
    lines = passage.most_marked(described, key, is_high)
    return _focused(Example(passage.piece, lines[0], np.empty(0, np.int64)), key) if lines else None


def main_reasons(
    model: TrainedModel, piece: Piece, why: Explanation, most: int, against: bool = False
) -> list[ShownReason]:
    """The strongest for the style, or `against` it, leaving out any that repeats an earlier one."""
    style, other = (why["rival"], why["style"]) if against else (why["style"], why["rival"])
    own = Passage(piece, *why["stretch"])
    quotations = model.repertoire.quotations if model.repertoire else []
    theirs = [one for one in quotations if one.piece.style == other]

    def vagueness(reason: Reason) -> int:
        """1 if the two styles hardly differ in it, and 2 if the piece is nearer to the other."""
        if not (averages := reason["averages"]):
            return 0
        gap, own_gap = (one - averages[other] for one in (averages[style], reason["amount"]))
        return 2 if gap * own_gap <= gap**2 / 2 else int(abs(gap) < _CLEAR * abs(own_gap))

    def distinct() -> Iterator[ShownReason]:
        said: list[tuple[Reason, Bools]] = []
        for reason in sorted(why["reasons_against" if against else "reasons_for"], key=vagueness):
            if vagueness(reason) > 1:
                return
            key, lack, is_high = reason["key"], reason["lack"], reason["value"] > reason["usual"]
            found = (
                {one: _quoted_cases(one, key) for one in theirs} if lack else {own: own.cases(key)}
            )
            notes = np.hstack([np.zeros(0, np.bool_), *(_covered(*one) for one in found.items())])
            if any(_repeats(reason, notes, *earlier) for earlier in said):
                continue
            said.append((reason, notes))
            best = max(found, key=lambda one: len(found[one].places.first), default=None)
            if best and len(found[best].places.first):
                yield ShownReason(reason, _around(best, found[best], key))
            else:
                yield ShownReason(
                    reason, None if lack else example_of(own, model.described, key, is_high)
                )

    return list(islice(distinct(), most))


def _focused(example: Example, key: Key) -> Example:
    """Without the other voices, if only the melody counts."""
    piece, bars, marked, _ = example
    rows = piece.rows_of("in_melody")
    is_of_melody = family_of(key).need is Need.MELODY and np.isin(marked, rows).all()
    if piece.is_free or not (is_of_melody and Need.VOICES.is_met_by(piece)):
        return example
    columns = {name: own[rows] for name, own in piece.columns.items() if name != "line"}
    return Example(replace(piece, columns=columns), bars, rows.searchsorted(marked), True)


def _covered(passage: Passage, cases: Found) -> Bools:
    """Which of its attacks lie in any of the cases."""
    times = np.unique(rounded(passage.piece.columns["onset"]))
    _, first, last = np.sort(cases.places)
    return np.asarray(first.searchsorted(times, "right") > last.searchsorted(times))


def _repeats(reason: Reason, notes: Bools, earlier: Reason, its_notes: Bools) -> bool:
    """Whether the rarer one's notes are among the other's, far more often than by chance."""
    if reason["words"] == earlier["words"]:
        return True
    if reason["lack"] != earlier["lack"] or not (notes.any() and its_notes.any()):
        return False
    rarer, commoner = sorted([notes.mean(), its_notes.mean()])
    return bool((notes & its_notes).mean() / rarer - commoner > _SAME * (1 - commoner))


def _around(passage: Passage, cases: Found, key: Key) -> Example | None:
    """The line that holds most of the shortest cases. A long one is shown by its ends."""
    piece, (_, starts, ends) = passage.piece, cases.places
    first, last = piece.bar_of(starts), piece.bar_of(ends)
    width = min(max(passage.line_length, (last - first).min() + 1), passage.stop - passage.first)
    fits = last - first < width
    lines = np.arange(passage.first, passage.stop - width + 1)
    counts = np.sort(last[fits] - width).searchsorted(lines) - np.sort(first[fits]).searchsorted(
        lines
    )
    # Of the best lines in a row, the middle one has the case in its context.
    best = lines[counts == counts.max()]
    line = int(best[np.count_nonzero(best < best[0] + width) // 2])
    inside = np.flatnonzero((first >= line) & (last < line + width))
    inside = inside[starts[inside].argsort(kind="stable")]

    marked, latest = [cases.notes(inside[0])], inside[0]
    for at in inside[1:].tolist():
        # Cases of several notes can be told apart only if they are few, and in different bars.
        is_clear = first[at] > last[latest] and len(marked) < _MOST_GROUPS
        if is_clear or (len(marked[0]) == 1 and len(marked) < _MOST_MARKED):
            marked.append(cases.notes(latest := at))
    rows = np.unique(np.concatenate(marked))
    onset = rounded(piece.columns["onset"])
    own = piece.bar_of(onset[rows]).tolist() or [line]
    if width > _MOST_BARS:
        # A piano roll cannot leave anything out.
        return None if piece.is_free else _focused(Example(piece, sorted({*own}), rows), key)
    if len(marked[0]) == 1:
        # Of single notes, the first is enough, and it is shown to its end.
        own = own[:1]
        end = onset[rows[:1]] + max(piece.columns["duration"][rows[0]] - 1, 0)
        own.append(min(piece.bar_of(end)[0], passage.stop - 1, line + _MOST_BARS))
    bars = list(range(min(line, *own), max(line + width - 1, *own) + 1))
    attacks = np.bincount(piece.bar_of(np.unique(onset)), minlength=len(piece.beats))
    for side in (-1, 0):
        while (
            attacks[bars].sum() > ATTACKS_IN_A_LINE and bars[side] not in own and not piece.is_free
        ):
            bars.pop(side)
    return _focused(Example(piece, bars, rows), key)
