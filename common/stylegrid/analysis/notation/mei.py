"""Some bars of a piece as MEI, which is what verovio engraves."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from stylegrid.analysis.notation.rhythm import (
    PULSE,
    QUARTER,
    SHORTEST,
    VALUES,
    Span,
    Value,
    divide,
    values,
)
from stylegrid.analysis.notation.staves import Staff, spelled, staves
from stylegrid.arrays import Floats, Ints
from stylegrid.descriptors.paper import SIXTEENTH
from stylegrid.music.piece import Piece

MARKED = "#d55e00"

_ACCIDENTALS = {-3: "tf", -2: "ff", -1: "f", 0: "n", 1: "s", 2: "x", 3: "ts"}
_SPREAD = 0.8
"""Played notes that start within so many pulses are a chord."""


class _Note(NamedTuple):
    """In ticks from its bar line."""

    start: int
    stop: int
    pitch: int
    row: int


class _Meter(NamedTuple):
    """A bar's `length`, the `unit` that it is counted in and its `beat`, in ticks."""

    length: int
    unit: int
    beat: int

    @property
    def signature(self) -> tuple[int, int]:
        return self.length // self.unit, 4 * QUARTER // self.unit

    @property
    def beam(self) -> int:
        return self.length if self.signature == (3, 8) else max(self.beat, QUARTER)


def as_mei(piece: Piece, bars: Sequence[int], marked: Ints) -> str:
    """`bars` count from 0 and rise, perhaps with gaps. The `marked` rows are coloured."""
    return _Score(piece, bars, marked).text()


class _Score:
    def __init__(self, piece: Piece, bars: Sequence[int], marked: Ints) -> None:
        self.piece, self.bars, self.marked = piece, bars, set(marked.tolist())
        self.sharps, self.spelling = spelled(piece)
        onset = piece.columns["onset"]
        # Early databases have whole pulses, even for scores.
        self.is_exact = "spelling" in piece.columns
        self.is_played = not self.is_exact and piece.info.get("channel") is not None
        self.onset, self.end = onset.copy(), onset + piece.columns["duration"].clip(0.1)
        spans = [piece.bar_lines[bar : bar + 2] for bar in bars]
        shown = np.any([(onset < stop) & (self.end > start) for start, stop in spans], axis=0)
        self.staves = staves(piece, shown, marked)
        for staff in self.staves:
            self._tidy(staff.rows)
        # The bar and the name of each row's latest head, and the ties that start in each bar.
        self.heads: dict[int, tuple[int, str]] = {}
        self.ties: defaultdict[int, str] = defaultdict(str)
        self.count = 0

    def _tidy(self, rows: Ints) -> None:
        """A player spreads chords, ends notes a little early or late, and lets inner ones ring."""
        onset, end, pitch = self.onset, self.end, self.piece.columns["pitch"]
        for earlier, later in pairwise(rows[onset[rows].argsort()]) if self.is_played else ():
            if onset[later] - onset[earlier] < _SPREAD:
                onset[later] = onset[earlier]
        for row in rows:
            following = np.sort(onset[rows][onset[rows] > onset[row]])
            beside = pitch[rows][(onset[rows] < end[row]) & (end[rows] > onset[row])]
            rings = self.is_played and beside.min(initial=127) < pitch[row] < beside.max(initial=0)
            if len(following) and (rings or not self.piece.has_all_parts):
                end[row] = min(end[row], following[0])
            if self.is_played:
                ends = np.append(following, self.piece.bar_lines[self.piece.bar_lines > onset[row]])
                gaps = ends - end[row]
                near = ends[(gaps < SIXTEENTH + 0.5) & (gaps > -0.2 * (end[row] - onset[row]))]
                end[row] = near[abs(near - end[row]).argmin()] if len(near) else end[row]

    def text(self) -> str:
        meter, sharps = self._signatures(self.bars[0])
        clefs = "".join(
            f'<staffDef n="{number}" lines="5"><clef {staff.clef}/></staffDef>'
            for number, staff in enumerate(self.staves, 1)
        )
        count = len(self.staves)
        is_keyboard = count == 2 and self.piece.columns["in_chord"].any()
        symbol = "brace" if is_keyboard else "bracket" if count > 1 else "none"
        text = (
            f'<scoreDef {meter} {sharps}><staffGrp symbol="{symbol}" '
            f'bar.thru="{str(is_keyboard).lower()}">{clefs}</staffGrp></scoreDef><section>'
        )
        measures = {bar: self._measure(bar) for bar in self.bars}
        for before, bar in pairwise([self.bars[0], *self.bars]):
            text += self._rest_between(before, bar)
            if changes := set(self._signatures(bar)) - set(self._signatures(before)):
                text += f"<scoreDef {' '.join(sorted(changes))}/>"
            text += f"{measures[bar]}{self.ties[bar]}</measure>"
        return (
            '<mei xmlns="http://www.music-encoding.org/ns/mei" meiversion="5.0"><music><body><mdiv>'
            f"<score>{text}</section></score></mdiv></body></music></mei>"
        )

    def _rest_between(self, before: int, bar: int) -> str:
        """The bars that are left out between two, as one long rest if they are silent."""
        start, stop = self.piece.bar_lines[[before + 1, bar]]
        if start >= stop or ((self.onset < stop - 1) & (self.end > start + 1)).any():
            return ""
        rest = f'<layer n="1"><multiRest num="{bar - before - 1}"/></layer>'
        numbers = range(1, len(self.staves) + 1)
        return (
            "<measure>" + "".join(f'<staff n="{n}">{rest}</staff>' for n in numbers) + "</measure>"
        )

    def _meter(self, bar: int) -> _Meter:
        pulses = np.diff(self.piece.bar_lines[bar : bar + 2])[0]
        length = max(round(pulses * PULSE / SHORTEST), 1) * SHORTEST
        beat = round(self.piece.beats[bar] * PULSE)
        unit = 4 * QUARTER
        while unit > SHORTEST and (length % unit or beat % unit):
            unit //= 2
        return _Meter(length, unit, beat)

    def _key(self, bar: int) -> int:
        row = self.piece.columns["onset"].searchsorted(self.piece.bar_lines[bar] - 0.5)
        return int(self.sharps.take(row, mode="clip"))

    def _signatures(self, bar: int) -> tuple[str, str]:
        """An upbeat, or a bar that a repeat cuts short, has the meter of its neighbour."""
        known = re.findall(r"\d+/\d+", str(self.piece.info.get("meter")))
        near = (at for at in (bar, bar - 1, bar + 1) if 0 <= at < len(self.piece.beats))
        choices = [self._meter(at).signature for at in near]
        count, unit = next((one for one in choices if "{}/{}".format(*one) in known), choices[0])
        sharps = self._key(bar)
        key = f"{abs(sharps)}{'s' if sharps > 0 else 'f'}" if sharps else "0"
        return f'meter.count="{count}" meter.unit="{unit}"', f'keysig="{key}"'

    def _measure(self, bar: int) -> str:
        """It is left open, for its ties."""
        meter, is_last = self._meter(bar), bar + 1 not in self.bars
        text = "".join(
            f'<staff n="{number}">{"".join(self._layers(staff, bar, meter))}</staff>'
            for number, staff in enumerate(self.staves, 1)
        )
        if is_last:
            for row, (_, head) in self.heads.items():
                if self.end[row] > self.piece.bar_lines[bar + 1] + 1:
                    self.ties[bar] += (
                        f'<tie startid="#{head}" tstamp2="0m+{meter.signature[0] + 1}"/>'
                    )
            self.heads = {}
        following = next((later for later in self.bars if later > bar), bar + 1)
        line = "single" if following == bar + 1 or self._rest_between(bar, following) else "dashed"
        line = "end" if bar + 1 == len(self.piece.beats) else line
        # As a direction, which keeps clear of high notes.
        number = f'<dir staff="1" tstamp="0" place="above">{self.piece.bar_numbers[bar]}</dir>'
        return f'<measure right="{line}">{text}{number}'

    def _layers(self, staff: Staff, bar: int, meter: _Meter) -> Iterator[str]:
        division, notes = self._placed(staff.rows, bar, meter)
        accidentals = self._accidentals(notes, self._key(bar))
        if not notes:
            yield '<layer n="1"><mRest/></layer>'
        layers = _voices(notes)
        for number, own in enumerate(layers, 1):
            items = []
            times = {0, meter.length, *(time for note in own for time in note[:2])}
            for start, stop in pairwise(sorted(times)):
                chord = [note for note in own if note.start <= start < note.stop]
                covered = any(note.start < stop and note.stop > start for note in notes)
                for value in values(division, start, stop, meter.unit, not chord):
                    rest = "space" if covered or number > 1 else "rest"
                    items.append((value, self._element(value, chord, accidentals, bar, rest)))
            yield f'<layer n="{number}">{_grouped(items, meter.beam)}</layer>'

    def _placed(self, rows: Ints, bar: int, meter: _Meter) -> tuple[Span, list[_Note]]:
        """The bar's division, and its notes on the points of that."""
        line, next_line = self.piece.bar_lines[bar : bar + 2]
        rows = rows[(self.onset[rows] < next_line - 1e-3) & (self.end[rows] > line + 1e-3)]

        def ticks(pulses: Floats) -> list[int]:
            return [*map(int, ((pulses[rows] - line) * PULSE).round().clip(0, meter.length))]

        starts, stops = ticks(self.onset), ticks(self.end)
        onsets = [time for time, row in zip(starts, rows, strict=True) if row not in self.heads]
        division = divide(meter.length, meter.unit, onsets, stops, self.is_exact)
        points, notes = np.array([*division.points(), meter.length]), []
        for row, *times in zip(rows.tolist(), starts, stops, strict=True):
            start, stop = (int(abs(points - time).argmin()) for time in times)
            is_early = start == len(points) - 1 and self.end[row] > next_line + 1e-3
            is_over = not stop and (row in self.heads or self.onset[row] < line - SIXTEENTH)
            if not is_early and not is_over:
                start = min(start, len(points) - 2)
                start, stop = points[[start, max(stop, start + 1)]].tolist()
                notes.append(_Note(start, stop, int(self.piece.columns["pitch"][row]), row))
        return division, sorted(notes)

    def _written(self, note: _Note) -> tuple[int, int, int]:
        """Its letter, from 0 for F on the line of fifths, its octave and its sharps."""
        sharps, letter = divmod(int(self.spelling[note.row]) + 1, 7)
        return letter, (note.pitch - sharps) // 12 - 1, sharps

    def _accidentals(self, notes: list[_Note], key: int) -> set[int]:
        """The rows of the notes that need one."""
        in_force: dict[tuple[int, int], int] = {}
        rows = set()
        for note in notes:
            letter, octave, sharps = self._written(note)
            usual = (key + 6 - letter) // 7
            if note.row not in self.heads and in_force.get((letter, octave), usual) != sharps:
                in_force[letter, octave] = sharps
                rows.add(note.row)
        return rows

    def _element(
        self, value: Value, chord: list[_Note], accidentals: set[int], bar: int, rest: str
    ) -> str:
        name, dots = VALUES[value.written]
        length = f'dur="{name}"' + ' dots="1"' * dots
        # Of a unison, the marked note is the one to keep.
        ranked = sorted(chord, key=lambda note: (note.pitch, note.row in self.marked))
        chord = list({note.pitch: note for note in ranked}.values())
        heads = ""
        for note in chord:
            self.count += 1
            own, (letter, octave, sharps) = f"n{note.row}-{self.count}", self._written(note)
            heads += f'<note xml:id="{own}" pname="{"fcgdaeb"[letter]}" oct="{octave}"'
            heads += f" {length}" * (len(chord) == 1)
            heads += f' color="{MARKED}"' * (note.row in self.marked)
            if note.row in self.heads:
                earlier, head = self.heads[note.row]
                self.ties[earlier] += f'<tie startid="#{head}" endid="#{own}"/>'
            else:
                if self.onset[note.row] < self.piece.bar_lines[bar] - 2:
                    self.ties[bar] += f'<tie tstamp="0" endid="#{own}"/>'
                heads += f' accid="{_ACCIDENTALS[sharps]}"' * (note.row in accidentals)
            heads += "/>"
            self.heads[note.row] = bar, own
        return f"<chord {length}>{heads}</chord>" if chord[1:] else heads or f"<{rest} {length}/>"


def _voices(notes: list[_Note]) -> list[list[_Note]]:
    """The highest, the lowest and perhaps a third. Where those are too few, chords are tied."""
    chords = defaultdict(list)
    for note in notes:
        chords[note.start, note.stop].append(note)
    voices: list[list[_Note]] = [[], [], []]
    for (start, stop), chord in sorted(chords.items(), key=lambda one: one[0][0]):
        others = [one.pitch for one in notes if one.start < stop and one.stop > start]
        is_low = bool(np.mean([one.pitch for one in chord]) < np.mean(others))
        choices = voices[is_low], voices[not is_low], voices[2]
        free = (voice for voice in choices if all(one.stop <= start for one in voice))
        next(free, choices[0]).extend(chord)
    return [voice for voice in voices if voice]


def _grouped(items: list[tuple[Value, str]], beam: int) -> str:
    """Elements within their tuplets and beams."""
    outer = []
    for tuplet, group in groupby(items, lambda item: item[0].tuplet):
        own = [(value, text, _has_flag(value, text)) for value, text in group]
        if not tuplet:
            outer += own
            continue
        is_inside = tuplet.written < beam and all(flag for *_, flag in own)
        text = "".join(text for _, text, _ in own) if is_inside else _beamed(own, tuplet.stop)
        ratio = f'num="{len(tuplet.parts)}" numbase="{tuplet.written // tuplet.parts[0].written}"'
        outer.append((own[0][0], f"<tuplet {ratio}>{text}</tuplet>", is_inside))
    return _beamed(outer, beam)


def _has_flag(value: Value, text: str) -> bool:
    return value.written < QUARTER and "<note" in text


def _beamed(items: list[tuple[Value, str, bool]], beam: int) -> str:
    text = ""
    for (_, flagged), group in groupby(items, lambda item: (item[0].start // beam, item[2])):
        own = "".join(item[1] for item in group)
        text += f"<beam>{own}</beam>" if flagged and own.count("dur=") > 1 else own
    return text
