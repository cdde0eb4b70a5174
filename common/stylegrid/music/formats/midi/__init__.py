"""A MIDI file as a Sheet."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import Any

import mido
import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.format import Format
from stylegrid.music.formats.midi import parser
from stylegrid.music.formats.midi.parser import ParsedFile, Track
from stylegrid.music.formats.midi.pickup import pickup_remarks
from stylegrid.music.formats.text import are_sung, name_from
from stylegrid.music.key import Key
from stylegrid.music.melody import PULSES_PER_QUARTER
from stylegrid.music.sheet import KeyEvent, MeterEvent, Part, Sheet

type Clock = Callable[[Any], Floats]
"""From ticks to pulses, or to seconds."""

_DRUM_CHANNEL = 9
_DEFAULT_TEMPO = 500_000
_SHORTEST_BEAT = 64
_GM2_DRUM_BANK, _XG_DRUM_BANK = 120, 127
_XG_ON = re.compile(rb"\x43.\x4c\x00\x00\x7e", re.DOTALL)
_GS_RHYTHM_PART = re.compile(rb"\x41.\x42\x12\x40([\x10-\x1f])\x15[\x01\x02]", re.DOTALL)
_GS_CHANNELS = (9, *range(9), *range(10, 16))


def midi_sheet(data: bytes) -> Sheet:
    file = parser.parse(data)
    clock = _clock(file)
    syllables = clock(_syllables(file))
    drums = _drum_channels(file)
    programs = _by_channel(sorted(change for track in file.tracks for change in track.programs))
    parts, pedal = [], [np.empty((0, 3))]
    shared_watch = _stopwatch(file, file.tracks)
    for number, track in enumerate(file.tracks):
        notes = _sounding_notes(track, file)
        watch = _stopwatch(file, [track]) if file.format == 2 else shared_watch
        if pressed := [event for event in track.pedals if event[3] not in drums]:
            ticks, controller, value, _ = np.array(pressed).T
            pedal.append(np.column_stack([watch(ticks), controller, value]))
        channels = np.flatnonzero(np.bincount(notes[:, 2])).tolist()
        # A track of several channels is named after the song, not after one of them.
        name = _name(track) if len(channels) == 1 else ""
        changes = _by_channel(track.programs) or programs
        for channel in channels:
            columns = notes[notes[:, 2] == channel].T
            ticks, pitch, velocity = columns[:2], columns[3], np.minimum(columns[4], 127)
            start, end = clock(ticks)
            program = _program(changes.get(channel, []), ticks[0, 0])
            sound = program, velocity, channel in drums, watch(ticks)
            parts.append(Part(number, channel, name, start, end, pitch, syllables, *sound))
    meters, keys = _meters(file, clock), _keys(file, clock)
    sheet = Sheet(parts, meters, keys, file.repairs, separate_tracks=file.format == 2, tune="1")
    presses = np.concatenate(pedal)
    sheet.pedal = presses[presses[:, 0].argsort(kind="stable")]
    sheet.remarks += pickup_remarks(sheet)
    # The first track's name is the piece's, unless it is one instrument among several.
    if file.format == 0 or not file.tracks[0].notes:
        sheet.title = _name(file.tracks[0])
    return sheet


@lru_cache(maxsize=256)
def _decoded(kind: int, data: bytes) -> Any:
    """The mido message of a meta event, or None if its data is impossible."""
    try:
        return mido.MetaMessage.from_bytes([0xFF, kind, len(data), *data])
    except mido.KeySignatureError, ValueError, IndexError:
        return None


def _events(file: ParsedFile, kind: int) -> list[tuple[int, int, bytes]]:
    """(tick, track, data) of every event of a kind, in the file's order."""
    return [
        (tick, number, data)
        for number, track in enumerate(file.tracks)
        for tick, found, data in track.events
        if found == kind
    ]


def _timed(file: ParsedFile, kind: int, clock: Clock) -> list[tuple[float, int, bytes]]:
    """`_events`, in pulses."""
    events = _events(file, kind)
    times = clock([tick for tick, _, _ in events]).tolist()
    return [(time, track, data) for time, (_, track, data) in zip(times, events, strict=True)]


def _clock(file: ParsedFile) -> Clock:
    if file.division & 0x8000:
        return _smpte_clock(file)
    if not file.division:
        raise InputError("is damaged: its header gives 0 ticks to a quarter note")
    return lambda ticks: np.asarray(ticks, np.float64) * PULSES_PER_QUARTER / file.division


def _smpte_clock(file: ParsedFile) -> Clock:
    file.repaired("converted SMPTE time to beats through the tempo")
    changes, tempo = _tempo_map(file.tracks)
    clock = _at_rates(changes, PULSES_PER_QUARTER * 1e6 / (tempo * _ticks_per_second(file)))
    # Rounding keeps an exact half pulse from falling just short.
    return lambda ticks: clock(ticks).round(7)


def _stopwatch(file: ParsedFile, tracks: list[Track]) -> Clock:
    """From ticks to seconds, by the tempo events of `tracks`."""
    if file.division & 0x8000:
        return lambda ticks: ticks / _ticks_per_second(file)
    changes, tempo = _tempo_map(tracks)
    return _at_rates(changes, tempo / (1e6 * file.division))


def _ticks_per_second(file: ParsedFile) -> float:
    frames, ticks_per_frame = 256 - (file.division >> 8), file.division & 255
    if not ticks_per_frame:
        raise InputError("is damaged: its header gives 0 ticks to an SMPTE frame")
    return (30_000 / 1001 if frames == 29 else frames) * ticks_per_frame


def _tempo_map(tracks: list[Track]) -> Floats:
    """The ticks at which the tempo is set, and the microseconds in a quarter note from then on."""
    tempos = {0: _DEFAULT_TEMPO}
    for track in tracks:
        for tick, kind, data in track.events:
            if kind == parser.TEMPO and len(data) >= 3 and (tempo := int.from_bytes(data[:3])):
                tempos[tick] = tempo
    return np.array(sorted(tempos.items()), np.float64).T


def _at_rates(changes: Floats, rate: Floats) -> Clock:
    """A clock that runs at each `rate` from the tick of its change on."""
    if len(changes) == 1:
        return lambda ticks: np.multiply(ticks, rate[0])
    reached = np.append(0, np.cumsum(np.diff(changes) * rate[:-1]))

    def clock(ticks: Any) -> Floats:
        span = changes.searchsorted(ticks, "right") - 1
        times: Floats = reached[span] + (ticks - changes[span]) * rate[span]
        return times

    return clock


def _sounding_notes(track: Track, file: ParsedFile) -> Ints:
    """The track's notes as rows, each with an end after its start."""
    notes = np.fromiter(chain.from_iterable(track.notes), np.int64).reshape(-1, 5)
    start, end, channel, pitch, _ = notes.T
    stuck = end < 0
    if stuck.any():
        file.repaired("ended notes that are never released")
        end[stuck] = track.end
        # A lost note-off also lengthens every later note of its pitch. Left so long, they would
        # hide the melody below them as accompaniment.
        sound = channel << 7 | pitch
        suspect = np.isin(sound, sound[stuck])
        for number in np.unique(channel[stuck]):
            starts = np.append(start[channel == number], track.end)
            cut = suspect & (channel == number)
            following = starts.take(starts.searchsorted(start[cut], "right"), mode="clip")
            end[cut] = np.minimum(end[cut], following)
    if (end == start).any():
        file.repaired("dropped notes of no length")
    sounding: Ints = notes[end > start]
    return sounding


def _name(track: Track) -> str:
    for wanted in (parser.TRACK_NAME, parser.INSTRUMENT_NAME):
        for _, kind, data in track.events:
            if kind == wanted and data.strip():
                return name_from(data)
    return ""


def _by_channel(changes: list[tuple[int, int, int]]) -> dict[int, list[tuple[int, int]]]:
    found: dict[int, list[tuple[int, int]]] = {}
    for tick, channel, program in changes:
        found.setdefault(channel, []).append((tick, program))
    return found


def _program(changes: list[tuple[int, int]], first_note: int) -> int | None:
    at = bisect_right(changes, first_note, key=lambda change: change[0])
    return changes[at - 1][1] if at else None


def _syllables(file: ParsedFile) -> list[int]:
    """Karaoke files keep their words in text events, with @ before the headers."""
    for kind in (parser.LYRIC, parser.TEXT):
        events = [one for one in _events(file, kind) if one[2].strip() and one[2][:1] != b"@"]
        # Whatever the encoding, a byte beyond ASCII is taken for a letter.
        if are_sung([re.sub(rb"[^\0-~]", b"o", text).decode() for _, _, text in events]):
            return sorted({tick for tick, _, _ in events})
    return []


def _drum_channels(file: ParsedFile) -> set[int]:
    """General MIDI has one drum channel, and GM2, GS and XG each have a way to ask for more."""
    messages = [data for _, _, data in _events(file, parser.SYSTEM_EXCLUSIVE)]
    banks = (
        {_GM2_DRUM_BANK, _XG_DRUM_BANK} if any(map(_XG_ON.match, messages)) else {_GM2_DRUM_BANK}
    )
    channels = {_DRUM_CHANNEL}
    for track in file.tracks:
        channels |= {channel for channel, bank in track.banks.items() if bank in banks}
    rhythm_parts = filter(None, map(_GS_RHYTHM_PART.match, messages))
    return channels | {_GS_CHANNELS[found[1][0] & 15] for found in rhythm_parts}


def _meters(file: ParsedFile, clock: Clock) -> list[MeterEvent]:
    meters = []
    for time, track, data in _timed(file, parser.TIME_SIGNATURE, clock):
        # Early sequencers leave out the last two bytes, which are for the metronome.
        message = _decoded(parser.TIME_SIGNATURE, data[:2] + b"\x18\x08") if data[1:] else None
        if message and message.numerator and message.denominator <= _SHORTEST_BEAT:
            meters.append(MeterEvent(time, track, message.numerator, message.denominator))
        else:
            file.repaired("ignored an impossible time signature")
    return meters


def _keys(file: ParsedFile, clock: Clock) -> list[KeyEvent]:
    keys = []
    for time, track, data in _timed(file, parser.KEY_SIGNATURE, clock):
        if message := _decoded(parser.KEY_SIGNATURE, data[:2]):
            keys.append(KeyEvent(time, track, Key.named(message.key)))
        else:
            file.repaired("ignored an impossible key event")
    return keys


FORMAT = Format(
    "MIDI",
    (".mid", ".midi", ".kar", ".rmi", ".smf"),
    lambda data: [midi_sheet(data)],
    limits.MIDI_BYTES,
)
