"""From a file's bytes to its Melody, with an account of what was done."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stylegrid.errors import InputError
from stylegrid.music import limits, scores
from stylegrid.music.choice import choose, is_drums
from stylegrid.music.key import Key
from stylegrid.music.line import Line
from stylegrid.music.melody import Melody
from stylegrid.music.meter import Bars, grid_remark, lay_bars
from stylegrid.music.midi import midi_sheet
from stylegrid.music.sheet import Sheet
from stylegrid.music.tonality import Span, key_spans

FORMATS = {
    **dict.fromkeys([".mid", ".midi", ".kar", ".rmi", ".smf"], "midi"),
    **dict.fromkeys([".musicxml", ".mxl", ".xml"], "musicxml"),
    **dict.fromkeys([".krn", ".kern"], "kern"),
    ".abc": "abc",
}

_READERS = {
    "midi": (midi_sheet, limits.MIDI_BYTES),
    "musicxml": (scores.musicxml_sheet, limits.MUSICXML_BYTES),
    "kern": (scores.kern_sheet, limits.TEXT_SCORE_BYTES),
    "abc": (scores.abc_sheet, limits.TEXT_SCORE_BYTES),
}
_MOST_LISTED = 8


class Options(NamedTuple):
    """`keys` is auto, file or estimate. The rest, where given, settle what is otherwise chosen."""

    keys: str = "auto"
    track: int | None = None
    channel: int | None = None
    key: Key | None = None


class Reading(NamedTuple):
    """A melody and how it came about. `corpus.facts` describes the facts."""

    melody: Melody
    facts: dict[str, Any]


def format_of(path: Path) -> str:
    """By the suffix, in any letter case. A file with an unknown one is tried as MIDI."""
    return FORMATS.get(path.suffix.lower(), "midi")


def file_bytes(path: Path) -> bytes:
    """The content of a music file, if it is within the limit for its format."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise InputError("is not an ordinary file")
        limits.check_size(size, _READERS[format_of(path)][1])
        return path.read_bytes()
    except FileNotFoundError as error:
        raise InputError("does not exist") from error
    except OSError as error:
        raise InputError(f"cannot be opened: {error.strerror}") from error


def read_melody(data: bytes, file_format: str, options: Options) -> Reading:
    """The melody of a file's content. An InputError gives the cause, and leaves out the name.

    >>> read_melody(file_bytes(path), format_of(path), Options()).facts["key"]
    'G major'
    """
    if not data:
        raise InputError("is empty")
    return sheet_melody(_READERS[file_format][0](data), options)


def sheet_melody(sheet: Sheet, options: Options) -> Reading:
    repairs, remarks = list(sheet.repairs), list(sheet.remarks)
    part, line, reason, confidence = choose(sheet.parts, options.track, options.channel)
    if sheet.separate_tracks and len({one.track for one in sheet.parts}) > 1:
        remarks.append("a format-2 file, whose tracks are separate pieces: only one was read")
        sheet = _one_sequence(sheet, part.track)
    end = int(line.onset[-1] + line.duration[-1])
    last_onset = max(float(one.start[-1]) for one in sheet.parts)
    bars = lay_bars(sheet.meters, max(end, last_onset), repairs).around(line.onset[0], end)
    pitched = [one for one in sheet.parts if one is part or not is_drums(one)]
    if options.key:
        spans = [Span(0, options.key, "table")]
    else:
        spans = key_spans(line, part.track, pitched, sheet.keys, options.keys)
    lengths = np.diff([*(span.first for span in spans), len(line.onset)])
    melody = _melody(line, bars, [span.key for span in spans], lengths)

    if len(melody) < len(part):
        repairs.append(f"reduced {len(part):,} notes to a top line of {len(melody):,}")
    if confidence < 0.6:
        remarks.append("the choice of the melody is unsure; a label table can name the track")
    remarks += _key_remarks(spans, melody)
    remarks += filter(None, [grid_remark(np.concatenate([one.start for one in sheet.parts]))])
    main = _main_span(spans, lengths)
    facts = {
        "track": part.track,
        "channel": part.channel,
        "track_name": part.name,
        "choice": reason,
        "confidence": confidence,
        "key": str(main.key),
        "key_source": main.source,
        "meter": _listed(list(dict.fromkeys(bars.signatures))),
        "bars": melody.bars,
        "notes": len(melody),
        "repairs": repairs,
        "remarks": remarks,
    }
    return Reading(melody, facts)


def _one_sequence(sheet: Sheet, track: int) -> Sheet:
    """One track of a format-2 file, with the events of any track that has no notes."""
    others = {part.track for part in sheet.parts} - {track}
    return replace(
        sheet,
        parts=[part for part in sheet.parts if part.track == track],
        meters=[event for event in sheet.meters if event.track not in others],
        keys=[event for event in sheet.keys if event.track not in others],
    )


def _melody(line: Line, bars: Bars, keys: list[Key], lengths: Any) -> Melody:
    # A bar line may lie between two pulses, and onsets may not: it is the notes that move.
    origin = bars.lines[0]
    onset = line.onset - int(np.ceil(origin))
    lines = bars.lines - origin
    needed = int(lines.searchsorted(onset[-1] + line.duration[-1]))
    tonic, minor = np.array(keys, np.int64).T.repeat(lengths, axis=1)
    grid = lines[: needed + 1], bars.beats[:needed]
    return Melody(onset, line.duration, line.pitch, tonic, minor != 0, *grid)


def _main_span(spans: list[Span], lengths: Any) -> Span:
    """The first span in the key that most notes are in."""
    notes: Counter[Key] = Counter()
    for span, length in zip(spans, lengths, strict=True):
        notes[span.key] += length
    return max(spans, key=lambda span: notes[span.key])


def _key_remarks(spans: list[Span], melody: Melody) -> list[str]:
    overruled = dict.fromkeys((span.overruled, span.key) for span in spans if span.overruled)
    remarks = [f"overruled the key {written}: the notes are in {key}" for written, key in overruled]
    if len({span.key for span in spans}) > 1:
        bars = melody.bar_lines.searchsorted(melody.onset[[span.first for span in spans]], "right")
        changes = [f"{span.key} from bar {bar}" for span, bar in zip(spans, bars, strict=True)]
        remarks.append(f"the key changes: {_listed(changes)}")
    return remarks


def _listed(items: list[str]) -> str:
    return ", ".join(items[:_MOST_LISTED]) + (", …" if len(items) > _MOST_LISTED else "")
