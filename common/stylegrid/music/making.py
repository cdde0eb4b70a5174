"""From a Sheet to what a Piece is made of: its melody, keys, bars and lines."""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Floats, Ints, as_ranges
from stylegrid.errors import InputError, check_jobs
from stylegrid.music.analysis.key_estimation import MODES, Span, key_spans
from stylegrid.music.analysis.melody_selection import (
    TOP,
    holds_accompaniment,
    is_drums,
    select_melody,
)
from stylegrid.music.analysis.meter import Bars, lay_bars
from stylegrid.music.analysis.performance import in_real_time, lies_beside_the_grid
from stylegrid.music.analysis.skyline import voice_columns
from stylegrid.music.columns import NoteColumns, end_of, typed
from stylegrid.music.key import Key
from stylegrid.music.melody import length_in_bars
from stylegrid.music.places import clock_time
from stylegrid.music.sheet import Part, Sheet, rounded
from stylegrid.music.voices import Line, durations_in

PARTS = ("melody", "all")

_MOST_LISTED = 8
_NAMED = ("title", "work")


@dataclass(frozen=True)
class ReadOptions:
    """How files are read.

    Attributes:
        keys: "auto" keeps a file's key unless its notes contradict it; or "file", or "estimate".
        jobs: How many processes read, by default one per core. It changes no result.
        track: The melody's part: its number from 0, its name, or "top" for the highest.
        parts: "melody", or "all" to keep the other voices too.
        channel, key: Where given, these too settle what is otherwise chosen.

    >>> from stylegrid.music.making import ReadOptions
    >>> ReadOptions(keys="never")
    Traceback (most recent call last):
    stylegrid.errors.InputError: keys must be one of auto, file, estimate, not 'never'
    """

    keys: str = "auto"
    jobs: int | None = None
    track: int | str | None = None
    channel: int | None = None
    key: Key | None = None
    parts: str = "melody"

    def __post_init__(self) -> None:
        if self.keys not in MODES:
            raise InputError(f"keys must be one of {', '.join(MODES)}, not {self.keys!r}")
        if self.parts not in PARTS:
            raise InputError(f"parts must be melody or all, not {self.parts!r}")
        check_jobs(self.jobs)
        if isinstance(self.track, str):
            part = self.track.strip()
            number = int(part) if re.fullmatch("[0-9]{1,9}", part) else None
            named = TOP if part.casefold() == TOP else part or None
            object.__setattr__(self, "track", named if number is None else number)


class MelodyInfo(TypedDict):
    """Which part is a piece's melody, and what it is like. docs/corpora.md explains each field."""

    track: int
    channel: int | None
    track_name: str
    choice: str
    confidence: float
    key: str
    key_source: str
    meter: str
    bars: float
    bar_numbers: list[list[int]]
    notes: int
    repairs: list[str]
    remarks: list[str]


def piece_fields(
    sheet: Sheet, options: ReadOptions
) -> tuple[NoteColumns, Floats, Floats, Floats, dict[str, str], MelodyInfo, float | None]:
    """Its columns, bar lines, beats, pedal, header, info and first second."""
    if sheet.problem:
        raise InputError(sheet.problem)
    repairs, remarks = list(sheet.repairs), list(sheet.remarks)
    sheet, first_second = in_real_time(sheet)
    part, line, reason, confidence = select_melody(sheet.parts, options.track, options.channel)
    if sheet.separate_tracks and len({one.track for one in sheet.parts}) > 1:
        remarks.append("a format-2 file, whose tracks are separate pieces: only one was read")
        sheet = _one_sequence(sheet, part.track)
    pitched = [one for one in sheet.parts if one is part or not is_drums(one)]
    first, end = int(line.onset[0]), int(line.onset[-1] + line.duration[-1])
    if options.parts == "all":
        first = min(int(rounded(one.start).min()) for one in pitched)
        end = max(
            int(np.maximum(rounded(one.end), rounded(one.start) + 1).max()) for one in pitched
        )
    last_onset = max(float(one.start[-1]) for one in sheet.parts)
    all_bars = lay_bars(sheet.meters, max(end, last_onset), repairs)
    bars = all_bars.around(first, end)
    if options.key:
        spans = [Span(0, options.key, "table")]
    else:
        spans = key_spans(line, part.track, pitched, sheet.keys, options.keys)
    lengths = np.diff([*(span.first for span in spans), len(line.onset)])
    origin = int(np.ceil(bars.lines[0]))
    keys = np.array([span.key for span in spans], np.int64).repeat(lengths, axis=0)
    columns = _columns(pitched if options.parts == "all" else [], part, line, keys)
    # A bar line may lie between two pulses, and onsets may not: it is the notes that move.
    columns["onset"] -= origin
    header = sheet.header | {name: vars(sheet)[name] for name in _NAMED if vars(sheet)[name]}
    pedal = sheet.pedal if options.parts == "all" else sheet.pedal[:0]
    lines = bars.lines - bars.lines[0]
    count, notes = int(lines.searchsorted(end := end_of(columns))), len(line.onset)

    if notes < len(part):
        repairs.append(f"reduced {len(part):,} notes to a top line of {notes:,}")
    if holds_accompaniment(part, line):
        confidence = min(confidence, round(notes / len(part), 3), 0.5)
        remarks.append("the tune shares its part with accompaniment, which gets into the melody")
    elif confidence < 0.6:
        remarks.append("the choice of the melody is unsure; a label table can name the track")
    numbers = _printed_numbers(sheet, all_bars, bars.lines[:count])
    places = [f"bar {n}" if first_second is None else clock_time(n, first_second) for n in numbers]
    remarks += _key_remarks(spans, lines.searchsorted(line.onset - origin, "right"), places)
    if first_second is not None:
        remarks.append("a free performance: it is read in real time, with a bar every two seconds")
    elif part.channel is not None and lies_beside_the_grid(
        np.concatenate([one.start for one in sheet.parts])
    ):
        remarks.append(
            "the notes keep time but lie beside the beat grid, so syncopations are unreliable"
        )
    main = _main_span(spans, lengths)
    info: MelodyInfo = {
        "track": part.track,
        "channel": part.channel,
        "track_name": part.name,
        "choice": reason,
        "confidence": confidence,
        "key": str(main.key),
        "key_source": main.source,
        "meter": _listed(list(dict.fromkeys(bars.signatures))),
        "bars": length_in_bars(lines[: count + 1], end),
        "bar_numbers": as_ranges(numbers),
        "notes": notes,
        "repairs": repairs,
        "remarks": remarks,
    }
    return columns, lines[: count + 1], bars.beats[:count], pedal, header, info, first_second


def _one_sequence(sheet: Sheet, track: int) -> Sheet:
    """One track of a format-2 file, with the events of any track that has no notes."""
    others = {part.track for part in sheet.parts} - {track}
    return replace(
        sheet,
        parts=[part for part in sheet.parts if part.track == track],
        meters=[event for event in sheet.meters if event.track not in others],
        keys=[event for event in sheet.keys if event.track not in others],
    )


def _columns(parts: list[Part], leading: Part, melody: Line, keys: Ints) -> dict[str, NDArray[Any]]:
    """Those of all the `parts`, or with none, of the melody. `keys` are those of its notes."""
    in_melody = durations_in(melody, rounded(leading.start), leading.pitch)
    rows: list[dict[str, Any]] = []
    for part, voices in zip(parts, voice_columns(parts), strict=True):
        own = _written(part) | voices
        own["in_melody"] = in_melody if part is leading else np.zeros(len(part), np.int64)
        if part.velocity is not None:
            own["velocity"] = part.velocity
        if part.seconds is not None:
            down, up = part.seconds
            own |= {"onset_seconds": down, "duration_seconds": up - down}
        rows.append(own)
    rows.sort(key=lambda own: own["line"][0])
    if not rows:
        own = _written(leading) | {"in_melody": in_melody}
        rows = [{name: column[in_melody > 0] for name, column in own.items()}]
    shared = set(rows[0]).intersection(*rows)
    columns: dict[str, Any] = {name: np.concatenate([own[name] for own in rows]) for name in shared}
    in_force = (melody.onset.searchsorted(rounded(columns["onset"]), "right") - 1).clip(0)
    return typed(columns | {"tonic": keys[in_force, 0], "minor": keys[in_force, 1]})


def _written(part: Part) -> dict[str, NDArray[Any]]:
    columns = {"part": np.full(len(part), part.track), "pitch": part.pitch}
    columns |= {"onset": part.start, "duration": part.end - part.start}
    return columns if part.spelling is None else columns | {"spelling": part.spelling}


def _printed_numbers(sheet: Sheet, bars: Bars, lines: Floats) -> list[int]:
    """The score's numbers for the bars that start at `lines`. In MIDI, they count from 1."""
    if not sheet.measures:
        first = int(bars.lines.searchsorted(lines[0])) + 1
        return list(range(first, first + len(lines)))
    starts, numbers = zip(*sheet.measures, strict=True)
    return [numbers[max(bisect_right(starts, line + 0.5) - 1, 0)] for line in lines.tolist()]


def _main_span(spans: list[Span], lengths: Any) -> Span:
    """The first span in the key that most notes are in."""
    notes: Counter[Key] = Counter()
    for span, length in zip(spans, lengths, strict=True):
        notes[span.key] += length
    return max(spans, key=lambda span: notes[span.key])


def _key_remarks(spans: list[Span], note_bars: Ints, places: list[str]) -> list[str]:
    """`note_bars` has the bar of each note of the melody, counted from 1."""
    overruled = dict.fromkeys((span.overruled, span.key) for span in spans if span.overruled)
    remarks = [f"overruled the key {written}: the notes are in {key}" for written, key in overruled]
    if len({span.key for span in spans}) > 1:
        bars = note_bars[[span.first for span in spans]]
        changes = [
            f"{span.key} from {places[bar - 1]}" for span, bar in zip(spans, bars, strict=True)
        ]
        remarks.append(f"the key changes: {_listed(changes)}")
    return remarks


def _listed(items: list[str]) -> str:
    return ", ".join(items[:_MOST_LISTED]) + (", …" if len(items) > _MOST_LISTED else "")
