"""A piece's notes as a data frame, and a Sheet from such a frame. Times are in quarter notes."""

import math
import re
from fractions import Fraction
from typing import Any

import numpy as np
lazy from pandas import DataFrame, to_numeric

from stylegrid.arrays import Floats
from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.columns import PERFORMED, NoteColumns
from stylegrid.music.formats.measures import bar_length, checked_signature
from stylegrid.music.key import Key
from stylegrid.music.melody import PULSES_PER_QUARTER
from stylegrid.music.sheet import KeyEvent, MeterEvent, Part, Sheet, Signature, rounded

_WHOLE_NOTE = 4 * PULSES_PER_QUARTER
_SPELLINGS = {
    "FCGDAEB"[(fifths + 1) % 7] + "#" * sharps + "b" * -sharps: fifths
    for fifths in range(-22, 27)
    for sharps in [(fifths + 1) // 7]
}
_FROM_PARTITURA = {
    "onset_quarter": "onset",
    "duration_quarter": "duration",
    "onset_sec": "onset_seconds",
    "duration_sec": "duration_seconds",
}
_RANGES = {"onset": (-1e6, 1e6), "duration": (0, 1e6), "pitch": (0, 127), "velocity": (0, 127)}
_RANGES |= {"onset_seconds": (-1e6, 1e6), "duration_seconds": (0, 1e6)}


def notes_frame(
    columns: NoteColumns, bar_lines: Floats, beats: Floats, bar_numbers: list[int]
) -> DataFrame:
    bars = bar_lines.searchsorted(rounded(columns["onset"]), "right") - 1
    unknown, names = np.full(len(bars), np.nan), {at: name for name, at in _SPELLINGS.items()}
    keys = np.array([str(Key(tonic, minor)) for tonic in range(12) for minor in (False, True)])
    return DataFrame(
        {
            "part": columns["part"].astype(np.int64),
            **{name: columns[name] / PULSES_PER_QUARTER for name in ("onset", "duration")},
            "pitch": columns["pitch"].astype(np.int64),
            "spelling": [*map(names.get, columns.get("spelling", unknown).tolist())],
            **{name: columns.get(name, unknown).astype(np.float64) for name in PERFORMED},
            "melody": columns["in_melody"] > 0,
            "key": keys[2 * columns["tonic"] + columns["minor"]],
            "bar": np.array(bar_numbers)[bars],
            "bar_onset": bar_lines[bars] / PULSES_PER_QUARTER,
            "meter": np.array([*map(_meter, np.diff(bar_lines), beats, strict=True)])[bars],
        }
    )


def sheet_of(notes: Any, meter: str, key: str | None, pedal: Any) -> tuple[Sheet, int | None]:
    """The Sheet, and the number of the part that the notes mark as the melody, if they do."""
    frame = _checked(notes)
    if "onset" not in frame:
        # A performance has no beat, and gets a bar of two seconds.
        frame = frame.assign(onset=2 * frame.onset_seconds, duration=2 * frame.duration_seconds)
    frame = frame[frame.duration > 0].sort_values("onset", kind="stable")
    length = bar_length(signature := _signature(meter))
    # A pickup may start before 0.
    origin = min(math.floor(frame.onset.min() * PULSES_PER_QUARTER / length + 1e-9), 0) * length
    frame["start"] = (frame.onset * PULSES_PER_QUARTER - origin).round(6)
    frame["end"] = (frame.start + frame.duration * PULSES_PER_QUARTER).round(6)
    named = frame.get("part", frame.pitch.astype(int) * 0)
    is_numbered = named.dtype.kind in "iu" and named.between(0, limits.TRACKS - 1).all()
    frame["track"] = named if is_numbered else named.factorize(use_na_sentinel=False)[0]
    if frame.track.nunique() > limits.TRACKS:
        raise limits.past(limits.TRACKS, "parts")
    sheet = Sheet(
        [_part(own, "" if is_numbered else own.part.iloc[0]) for _, own in frame.groupby("track")]
    )
    sheet.meters = [MeterEvent(0, 0, *signature, True)]
    if "meter" in frame and "bar_onset" in frame:
        bars = frame[["bar_onset", "meter"]].drop_duplicates().itertuples(index=False)
        sheet.meters += [
            MeterEvent(at * PULSES_PER_QUARTER - origin, 0, *_signature(own), True)
            for at, own in bars
        ]
    if key or "key" in frame:
        changes = frame.assign(key=key or frame.key).drop_duplicates(["start", "key"])
        changes = changes[changes.key != changes.key.shift()]
        sheet.keys = [KeyEvent(one.start, 0, _key(one.key)) for one in changes.itertuples()]
    if pedal is not None:
        sheet.pedal = np.asarray(pedal, np.float64).reshape(-1, 3)
    marked = frame.track[frame.melody.astype(bool)] if "melody" in frame else frame.track[:0]
    return sheet, int(marked.mode().iloc[0]) if len(marked) else None


def _checked(notes: Any) -> Any:
    frame = DataFrame(notes).reset_index(drop=True).dropna(axis=1, how="all")
    frame = frame.rename(columns={a: b for a, b in _FROM_PARTITURA.items() if b not in frame})
    times = {"onset", "duration"} if "onset" in frame else {"onset_seconds", "duration_seconds"}
    if not {"pitch", *times} <= {*frame.columns}:
        raise InputError(
            "needs notes with the columns pitch, onset and duration, in quarter notes; or pitch, "
            "onset_seconds and duration_seconds"
        )
    if len(frame) > limits.NOTES:
        raise limits.past(limits.NOTES, "notes")
    for name in (name for name in _RANGES if name in frame):
        (low, high), given = _RANGES[name], frame[name]
        values = to_numeric(given if given.dtype.kind in "iuf" else given.map(_number), "coerce")
        is_wrong = ~values.between(low, high) | ((values % 1 != 0) & (name == "pitch"))
        if is_wrong.any():
            row = int(is_wrong.to_numpy().argmax())
            kind = "a whole number" if name == "pitch" else "a number"
            raise InputError(
                f"row {row}: its {name} is {given[row]}, and not {kind} from {low:,.0f} "
                f"to {high:,.0f}"
            )
        frame[name] = values.astype(np.float64)
    if not frame[min(times)].any():
        raise InputError("has no notes")
    return frame


def _number(value: Any) -> Any:
    """music21 gives the times of triplets as fractions."""
    return float(value) if isinstance(value, Fraction) else value


def _part(notes: Any, name: object) -> Part:
    seconds = spelling = None
    if "onset_seconds" in notes and "duration_seconds" in notes:
        seconds = np.array([notes.onset_seconds, notes.onset_seconds + notes.duration_seconds])
    if "spelling" in notes and notes.spelling.isin(_SPELLINGS).all():
        spelling = notes.spelling.map(_SPELLINGS).to_numpy(np.int64)
    return Part(
        int(notes.track.iloc[0]),
        None,
        str(name),
        notes.start.to_numpy(),
        notes.end.to_numpy(),
        notes.pitch.to_numpy(np.int64),
        np.empty(0),
        velocity=notes.velocity.round().to_numpy(np.int64) if "velocity" in notes else None,
        seconds=seconds,
        spelling=spelling,
    )


def _meter(length: float, beat: float) -> str:
    """A bar that no signature fits gets the next longer one."""
    if beat % 9 == 0 and beat <= 18:
        return f"{max(math.ceil(length / beat), 2) * 3}/{3 * _WHOLE_NOTE / beat:g}"
    return f"{math.ceil(length / beat - 1e-6)}/{_WHOLE_NOTE / beat:g}"


def _signature(meter: object) -> Signature:
    if not (found := re.fullmatch(r" *([0-9]{1,3}) */ *([0-9]{1,3}(\.[0-9]{1,6})?) *", str(meter))):
        raise InputError(f"the meter {meter!r} is not one like 3/4")
    unit = Fraction(found[2])
    return checked_signature(int(found[1]), int(unit) if unit.denominator == 1 else unit)


def _key(name: object) -> Key:
    try:
        return Key.named(str(name))
    except ValueError:
        raise InputError(f"the key {name!r} is not one like Bb, F#m or D minor") from None
