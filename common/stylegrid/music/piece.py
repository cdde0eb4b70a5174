"""A piece of music: named columns of notes, with its bars, pedal and header.

Time is in pulses, 12 to a quarter note, counted from the line of the bar that holds the first note.
"""

import hashlib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from pandas import DataFrame

from stylegrid.arrays import Floats, Ints, from_ranges
from stylegrid.errors import InputError
from stylegrid.music.columns import PERFORMED, NoteColumns, end_of, voice_views
from stylegrid.music.frames import notes_frame, sheet_of
from stylegrid.music.making import ReadOptions, piece_fields
from stylegrid.music.melody import Melody, length_in_bars
from stylegrid.music.places import place_words
from stylegrid.music.sheet import Sheet, rounded
from stylegrid.music.voices import Line, Voices

_OF_A_MELODY = ("part", "onset", "duration", "pitch", "tonic", "minor", "spelling", "in_melody")


@dataclass(frozen=True, eq=False, repr=False)
class Piece:
    """A piece of music, from `api.load` or `Piece.from_notes`. `notes` gives it as a data frame.

    Attributes:
        columns: A value for each note, in order of onset. `onset` and `duration` are not rounded,
            and `spelling` is on the line of fifths, where C is 0. Each `in_…` has the whole pulses
            that a note lasts in one of the views, or 0: in the melody, in the `line` of its part
            (numbered from the highest), in the bass, or in no line. A piece that was read for its
            melody alone has only those notes, and neither lines nor the PERFORMED columns.
        bar_lines: From 0 to the first line at or after the end of the last note.
        beats: The length of a beat in each bar.
        pedal: Rows of seconds, MIDI controller and value.
        header: The fields that describe it, by their names in its format.
        info: How it was read, as `inspect` shows it.
        first_second: In a free performance, when bar 1 starts. Its bars last two seconds each.
        name: The path below the corpus folder, with `/`, in NFC, and in a book `#` and the tune.
        style: Its label, or "".
        group: Shared by all that is held out together: the first of their names.
        source: The collection or edition that it comes from, if that is known.
        split: "train", "validation" or "test", where a label table says so.
        fingerprint: What tells its copies, made from all the notes of its file.
        tables: Its row in each table of the user's own descriptors, by that table's heading.
    """

    columns: NoteColumns
    bar_lines: Floats
    beats: Floats
    pedal: Floats = field(default_factory=lambda: np.empty((0, 3)))
    header: Mapping[str, str] = field(default_factory=dict)
    info: Mapping[str, Any] = field(default_factory=dict)
    first_second: float | None = None
    name: str = ""
    style: str = ""
    group: str = ""
    source: str | None = None
    split: str | None = None
    fingerprint: bytes = b""
    tables: Mapping[str, Floats] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Piece {self.name!r}: {len(self.columns['pitch']):,} notes, {self.bars:.4g} bars>"

    @classmethod
    def from_notes(
        cls,
        notes: Any,
        *,
        meter: str = "4/4",
        key: str | None = None,
        pedal: Any = None,
        name: str = "",
        style: str = "",
        group: str = "",
        source: str | None = None,
    ) -> Piece:
        """A piece from music that is in no file.

        Args:
            notes: A data frame, or whatever makes one, with a row for each note: `onset` and
                `duration` in quarter notes from a bar line, and MIDI `pitch`. A performance may
                have `onset_seconds` and `duration_seconds` instead. The other columns of `notes`
                are optional, and `part` may hold names. partitura's names for times work too.
            meter, key: Such as "6/8" and "F# minor". Without a key, it is estimated.
            pedal: Rows of seconds, MIDI controller and value.
            name, style, group, source: As in a label table.

        >>> from stylegrid import api
        >>> notes = {"onset": [0, 1, 3], "duration": [1, 2, 3], "pitch": [60, 64, 67]}
        >>> api.Piece.from_notes(notes, meter="3/4", name="triad")
        <Piece 'triad': 3 notes, 2 bars>
        """
        try:
            sheet, track = sheet_of(notes, meter, key, pedal)
            piece = make_piece(sheet, ReadOptions("file", track=track, parts="all"))
        except (TypeError, ValueError) as error:
            raise InputError(f"{name or 'the piece'}: {error}") from error
        return replace(piece, name=name, style=str(style), group=str(group), source=source)

    @property
    def notes(self) -> DataFrame:
        """A new data frame with a row for each note, which `from_notes` takes back.

        `onset`, `duration` and `bar_onset` are in quarter notes. `melody` marks the melody's notes,
        and `bar` is the printed number. `spelling`, `velocity`, `onset_seconds` and
        `duration_seconds` are empty where the file does not say.
        """
        return notes_frame(self.columns, self.bar_lines, self.beats, self.bar_numbers)

    @property
    def has_all_parts(self) -> bool:
        return "line" in self.columns

    @property
    def is_free(self) -> bool:
        """Whether it is a free performance, whose pulses are in real time."""
        return self.first_second is not None

    @property
    def melody(self) -> Melody:
        rows, columns = self.rows_of("in_melody"), self.columns
        key = columns["tonic"][rows].astype(np.int64), columns["minor"][rows]
        return Melody(*self._line("in_melody", rows), *key, self.bar_lines, self.beats)

    @property
    def melody_notes(self) -> int:
        return int(np.count_nonzero(self.columns["in_melody"]))

    @property
    def voices(self) -> Voices:
        """Where only the melody was read, that is the one line."""
        if not self.has_all_parts:
            rows = self.rows_of("in_melody")
            return Voices((self._line("in_melody", rows),), self._line("in_melody", rows[:0]))
        *lines, others = (self._line(*view) for view in self.voice_rows())
        return Voices(tuple(lines), others)

    @property
    def lines(self) -> tuple[Line, ...]:
        """From the highest to the lowest."""
        return self.voices.lines

    @property
    def voiced_onsets(self) -> Ints:
        """Those of all the notes of its `voices`, in order."""
        times = np.add.reduce([self.columns[view] > 0 for view in voice_views(self.columns)])
        return rounded(self.columns["onset"]).repeat(times)

    def rows_of(self, view: str) -> Ints:
        return self.columns[view].nonzero()[0]

    def voice_rows(self) -> list[tuple[str, Ints]]:
        """The column and the rows of each of the `lines`, and last of the notes in none."""
        upper = self.rows_of("in_line")
        numbers = self.columns["line"][upper]
        views = [("in_line", upper[numbers == number]) for number in range(numbers.max() + 1)]
        views += [("in_bass", bass) for bass in [self.rows_of("in_bass")] if len(bass)]
        return [*views, ("in_chord", self.rows_of("in_chord"))]

    @cached_property
    def end(self) -> int:
        """The pulse at which the last note ends."""
        return end_of(self.columns)

    @property
    def bars(self) -> float:
        """The length in bars, up to the end of the last note: the paper's m."""
        return length_in_bars(self.bar_lines, self.end)

    @property
    def bar_numbers(self) -> list[int]:
        """The number that users see for each bar: in a score, the printed one."""
        return from_ranges(self.info.get("bar_numbers") or [[1, len(self.beats)]])

    def place_words(self, numbers: Iterable[int]) -> str:
        """Some of its `bar_numbers` as users know them: "bars 1-8, 12", or "0:12-0:20"."""
        numbers = set(numbers)
        noun = "" if self.is_free else "bar " if len(numbers) == 1 else "bars "
        return noun + place_words(numbers, self.first_second)

    def bar_of(self, pulses: NDArray[Any]) -> Ints:
        """Counted from 0."""
        return self.bar_lines.searchsorted(pulses, "right") - 1

    def in_bars(self, notes: Melody | Line) -> tuple[Floats, Floats]:
        """Where some notes start and end, in bars from the first bar line."""
        lines, numbers = self.bar_lines, np.arange(len(self.bar_lines))
        ends = notes.onset + notes.duration
        return np.interp(notes.onset, lines, numbers), np.interp(ends, lines, numbers)

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of all that descriptors can see."""
        digest = hashlib.sha256(self.melody.content())
        if self.has_all_parts:
            digest.update(self.voices.content() + b"free" * self.is_free)
        for name in PERFORMED:
            digest.update(self.columns[name].tobytes() if name in self.columns else b"")
        digest.update(self.pedal.astype("<f8").tobytes())
        for heading, row in sorted(self.tables.items()):
            digest.update(heading.encode() + row.astype("<f8").tobytes())
        return digest.hexdigest()

    def as_read(self, parts: str) -> Piece:
        """With "all" its parts, or as if only its "melody" had been read, with that one's bars."""
        if self.has_all_parts == (parts == "all"):
            return self
        if parts == "all":
            raise InputError(f"{self.name}: was loaded for its melody alone; all parts are needed")
        rows = self.rows_of("in_melody")
        columns = {name: self.columns[name][rows] for name in _OF_A_MELODY if name in self.columns}
        onset = rounded(columns["onset"])
        first = int(self.bar_of(onset[:1])[0])
        # A bar line may lie between two pulses, and onsets may not: it is the notes that move.
        origin, lines = math.ceil(self.bar_lines[first]), self.bar_lines[first:]
        lines = lines - lines[0]
        count = int(lines.searchsorted(onset[-1] - origin + columns["in_melody"][-1]))
        columns["onset"] = columns["onset"] - origin
        numbers = [[number, number] for number in self.bar_numbers[first : first + count]]
        return replace(
            self,
            columns=columns,
            bar_lines=lines[: count + 1],
            beats=self.beats[first : first + count],
            pedal=self.pedal[:0],
            info={**self.info, "bar_numbers": numbers},
        )

    def _line(self, view: str, rows: Ints) -> Line:
        duration, pitch = (self.columns[name][rows].astype(np.int64) for name in (view, "pitch"))
        return Line(rounded(self.columns["onset"][rows]), duration, pitch)


def make_piece(sheet: Sheet, options: ReadOptions) -> Piece:
    """An InputError gives the cause, and leaves out the name."""
    return Piece(*piece_fields(sheet, options))
