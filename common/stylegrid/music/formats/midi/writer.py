"""A Melody as a MIDI file, with its bar lines and keys."""

from pathlib import Path

import mido
import numpy as np

from stylegrid.music.key import Key
from stylegrid.music.melody import PULSES_PER_QUARTER, Melody

_TICKS_PER_PULSE = 40
_WHOLE_NOTE = 4 * PULSES_PER_QUARTER


def write_melody(melody: Melody, path: Path) -> None:
    """One track, named Melody."""
    events = [(0.0, mido.MetaMessage("track_name", name="Melody"))]
    events += _time_signatures(melody) + _key_signatures(melody)
    notes = zip(melody.onset.tolist(), melody.duration.tolist(), melody.pitch.tolist(), strict=True)
    for onset, duration, pitch in notes:
        events.append((onset, mido.Message("note_on", note=pitch, velocity=80)))
        events.append((onset + duration, mido.Message("note_on", note=pitch, velocity=0)))
    track, now = mido.MidiTrack(), 0
    for pulse, message in sorted(events, key=lambda event: event[0]):
        message.time = round(pulse * _TICKS_PER_PULSE) - now
        now += message.time
        track.append(message)
    mido.MidiFile(tracks=[track], ticks_per_beat=_TICKS_PER_PULSE * PULSES_PER_QUARTER).save(path)


def _time_signatures(melody: Melody) -> list[tuple[float, mido.MetaMessage]]:
    events = []
    current: tuple[int, int] | None = None
    bars = zip(melody.bar_lines, np.diff(melody.bar_lines), melody.beats, strict=False)
    for line, length, beat in bars:
        note = beat if _WHOLE_NOTE % beat == 0 else beat / 3
        while length % note and note > _WHOLE_NOTE / 64:
            note /= 2
        # Where no signature has the bar's length, the next bar's cuts this one short.
        signature = int(np.ceil(length / note)), int(_WHOLE_NOTE / note)
        if signature != current:
            current = signature
            message = mido.MetaMessage(
                "time_signature", numerator=signature[0], denominator=signature[1]
            )
            events.append((float(line), message))
    return events


def _key_signatures(melody: Melody) -> list[tuple[float, mido.MetaMessage]]:
    events = []
    for note in np.flatnonzero(np.diff(2 * melody.tonic + melody.minor, prepend=-1)):
        name = str(Key(melody.tonic[note], melody.minor[note]))
        name = name.replace(" major", "").replace(" minor", "m")
        time = float(melody.onset[note]) if note else 0.0
        events.append((time, mido.MetaMessage("key_signature", key=name)))
    return events
