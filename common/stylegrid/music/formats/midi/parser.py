"""The bytes of a MIDI file as well-formed events, however the file bends the format.

This stands in front of mido, which refuses many ordinary files and loses the time of unknown meta
events. Meta events come out whole, for mido to decode. Notes come out as numbers: they are nearly
all of a file, and making a mido message of each would take most of the time.
"""

import re
import struct
from collections import defaultdict, deque
from dataclasses import dataclass, field

from stylegrid.errors import InputError
from stylegrid.music import limits

TEXT, TRACK_NAME, INSTRUMENT_NAME, LYRIC = 0x01, 0x03, 0x04, 0x05
TEMPO, TIME_SIGNATURE, KEY_SIGNATURE = 0x51, 0x58, 0x59
SYSTEM_EXCLUSIVE = 0xF0

_END_OF_TRACK = b"\xff\x2f\x00"
_KEPT = {TEXT, TRACK_NAME, INSTRUMENT_NAME, LYRIC, TEMPO, TIME_SIGNATURE, KEY_SIGNATURE}
# All Sound Off, All Notes Off, and the changes of mode that include it.
_ALL_NOTES_OFF = {120, 123, 124, 125, 126, 127}
# Sustain, sostenuto and soft.
_PEDALS = {64, 66, 67}
_SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}
_LONGEST_NUMBER = 6
_WIDE_BYTE = "ignored a data byte over 127"
# A chunk's length is never four printable characters, so a text that says "MTrk" is no chunk.
HEADER = re.compile(rb"MThd(?![ -~]{4})")
_CHUNK = re.compile(rb"(?:MTrk|MThd)(?![ -~]{4})")
_OTHER_CHUNK = re.compile(rb"(?!MTrk|MThd)[ -~]{4}(....)", re.DOTALL)


@dataclass
class Track:
    """One track chunk. Times are ticks from its start."""

    notes: list[list[int]] = field(default_factory=list)
    """[start, end, channel, pitch, velocity], by start. The end is -1 if it is never released."""
    events: list[tuple[int, int, bytes]] = field(default_factory=list)
    """(tick, type, data) of meta events, and of system-exclusive ones."""
    programs: list[tuple[int, int, int]] = field(default_factory=list)
    """(tick, channel, program)."""
    pedals: list[tuple[int, int, int, int]] = field(default_factory=list)
    """(tick, controller, value, channel)."""
    banks: dict[int, int] = field(default_factory=dict)
    end: int = 0


@dataclass
class ParsedFile:
    """`division` is as in the header. Each kind of repair is listed once."""

    format: int
    division: int
    tracks: list[Track] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)

    def repaired(self, what: str) -> None:
        if what not in self.repairs:
            self.repairs.append(what)


def parse(data: bytes) -> ParsedFile:
    """Every track that can be found in `data`. The only error is an InputError."""
    header = HEADER.search(data)
    if not header:
        raise InputError("is not a MIDI file: it has no MThd header")
    position = header.start()
    if len(data) < position + 14:
        raise InputError("ends inside its MIDI header")
    length, layout, declared, division = struct.unpack_from(">IHHH", data, position + 4)
    file = ParsedFile(layout, division)
    if position:
        wrapped = data.startswith(b"RIFF")
        file.repaired("removed a RIFF wrapper" if wrapped else "skipped bytes before the header")
    if length != 6:
        file.repaired("ignored an unusual header length")
    position += 14
    parser = _TrackParser(data, file)
    while chunk := _CHUNK.search(data, _past_other_chunks(data, position)):
        if chunk[0] == b"MThd":
            file.repaired("ignored a second MIDI file joined to the first")
            break
        if len(file.tracks) == limits.TRACKS:
            raise limits.past(limits.TRACKS, "tracks")
        position = parser.read_track(chunk.start())
    if not file.tracks:
        raise InputError("has a MIDI header but no track")
    if declared != len(file.tracks):
        file.repaired(f"found {len(file.tracks)} tracks where the header says {declared}")
    return file


def _past_other_chunks(data: bytes, position: int) -> int:
    """The format allows chunks of unknown kinds, and they may hold anything."""
    while chunk := _OTHER_CHUNK.match(data, position):
        stop = chunk.end() + int.from_bytes(chunk[1])
        if stop > len(data):
            break
        position = stop
    return position


class _TrackParser:
    def __init__(self, data: bytes, file: ParsedFile) -> None:
        self.data = data
        self.file = file
        self.notes_left = self.events_left = limits.NOTES

    def read_track(self, chunk: int) -> int:
        """Add the track whose chunk starts here to the file, and say where it stops."""
        data, start = self.data, chunk + 8
        stop = start + int.from_bytes(data[chunk + 4 : start])
        closed = stop <= len(data) and data.endswith(_END_OF_TRACK, start, stop)
        if not (closed or stop == len(data) or _CHUNK.match(data, stop)):
            following = _CHUNK.search(data, start)
            stop = following.start() if following else len(data)
            self.file.repaired("corrected the length of a track")
        track = Track()
        self.file.tracks.append(track)
        return start + self._walk(data[start:stop], track, closed)

    def _walk(self, body: bytes, track: Track, closed: bool) -> int:
        """Read events into `track`, and say how many bytes they took."""
        repaired, notes = self.file.repaired, track.notes
        held: defaultdict[int, deque[list[int]]] = defaultdict(deque)
        at = tick = running = 0
        try:
            while True:
                delta = body[at]
                at += 1
                if delta > 127:
                    if body[at] < 128:
                        delta = (delta & 127) << 7 | body[at]
                        at += 1
                    else:
                        delta, at = _number(body, at - 1)
                tick += delta
                status = body[at]
                if status < 128:
                    # Meta and system events should cancel running status, but writers go on.
                    status = running
                else:
                    at += 1
                if 0x80 <= status < 0xA0:
                    running, pitch, velocity = status, body[at], body[at + 1]
                    at += 2
                    channel = status & 15
                    if (pitch | velocity) > 127:
                        repaired(_WIDE_BYTE)
                        if pitch > 127:
                            continue
                    if velocity and status >= 0x90:
                        note = [tick, -1, channel, pitch, velocity]
                        notes.append(note)
                        held[channel << 7 | pitch].append(note)
                        if len(notes) > self.notes_left:
                            raise limits.past(limits.NOTES, "notes")
                    elif waiting := held.get(channel << 7 | pitch):
                        waiting.popleft()[1] = tick
                elif 0xC0 <= status < 0xE0:
                    running, value = status, body[at]
                    at += 1
                    if value > 127:
                        repaired(_WIDE_BYTE)
                    elif status < 0xD0:
                        self._count_event()
                        track.programs.append((tick, status & 15, value))
                elif 0xA0 <= status < 0xF0:
                    running, number, value = status, body[at], body[at + 1]
                    at += 2
                    if (number | value) > 127:
                        repaired(_WIDE_BYTE)
                    elif number in _PEDALS and status >> 4 == 0xB:
                        track.pedals.append((tick, number, value, status & 15))
                    elif not number and status >> 4 == 0xB:
                        track.banks[status & 15] = value
                    elif number in _ALL_NOTES_OFF and status >> 4 == 0xB:
                        self._count_event()
                        _release_all(held, status & 15, tick)
                elif status == 0xFF and body[at] == 0x2F:
                    at = min(at + 2, len(body))
                    if at == len(body) or not closed or _CHUNK.match(body, at):
                        return at
                    repaired("read on past an early end-of-track event")
                elif status:
                    at = self._other_event(body, at, status, tick, track)
                else:
                    repaired("skipped data bytes that belong to no event")
                    at += 2
        except IndexError:
            repaired("closed a track that has no end-of-track event")
            return len(body)
        finally:
            track.end = tick
            self.notes_left -= len(notes)

    def _other_event(self, body: bytes, at: int, status: int, tick: int, track: Track) -> int:
        self._count_event()
        if status not in (0xFF, 0xF0, 0xF7):
            self.file.repaired("skipped system messages that do not belong in a file")
            return at + _SYSTEM_DATA_BYTES.get(status, 0)
        kind = body[at] if status == 0xFF else status
        length, at = _number(body, at + (status == 0xFF))
        if at + length > len(body):
            raise IndexError
        if status == SYSTEM_EXCLUSIVE or kind in _KEPT:
            track.events.append((tick, kind, body[at : at + length]))
        return at + length

    def _count_event(self) -> None:
        self.events_left -= 1
        if self.events_left < 0:
            raise limits.past(limits.NOTES, "meta, system and program events")


def _release_all(held: dict[int, deque[list[int]]], channel: int, tick: int) -> None:
    """Notes of this very tick go on: the order of a tick's events often says nothing."""
    for sound in held.keys() & range(channel << 7, channel + 1 << 7):
        while held[sound] and held[sound][0][0] < tick:
            held[sound].popleft()[1] = tick
        if not held[sound]:
            del held[sound]


def _number(body: bytes, at: int) -> tuple[int, int]:
    """The variable-length number at `at`, and where it stops."""
    value = 0
    for index in range(at, at + _LONGEST_NUMBER):
        value = value << 7 | body[index] & 127
        if body[index] < 128:
            return value, index + 1
    raise InputError("is damaged: a track holds a time or length that never ends")
