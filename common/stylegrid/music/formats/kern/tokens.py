"""What a data token of a **kern spine means."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from stylegrid.errors import InputError
from stylegrid.music.formats.measures import WHOLE_NOTE
from stylegrid.music.key import FIFTHS, SEMITONES

_DURATION = re.compile(r"[0-9]{1,9}(?:%[0-9]{1,9})?")
_PITCH = re.compile(r"([a-gA-G])\1*")
_ORDINAL = re.compile(r"(1st|2nd|3rd|[0-9]+th|8v[ab]|15m[ab])\W*")
_TREMOLO = re.compile("@+[0-9]+@+")
# R is a stroke with no pitch, except that it ends an ornament with a turn.
_UNPITCHED = re.compile("r|^[^MmS$TtWwO]*R[^MmS$TtWwO]*$")
_OPENS_WITH_DURATION = re.compile(r"[\[({&]*[0-9]")


class Sound(NamedTuple):
    """A note, chord or rest. Its `length` is None if it does not say, and 0 for a grace note.

    `notes` has each one's own length, its pitch, whether it is tied to the next, and its spelling.
    `flaw` names the repair that it took to read it. A bare number may be a word, or the
    `doubtful` length of a note that has no pitch.
    """

    length: float | None
    notes: tuple[tuple[float | None, int, bool, int], ...] = ()
    flaw: str = ""
    doubtful: float | None = None


_WORDS = Sound(0, flaw="passed over words that are no music")


def reciprocal(text: str) -> Fraction:
    """How many of a note value make a whole note: 0 is a breve, 00 a long, and 3%2 is 3/2."""
    count, _, divisor = text.partition("%")
    if divisor and not int(divisor):
        raise InputError(f"has an impossible duration, {text}")
    return Fraction(int(count) or Fraction(1, 2 ** len(count))) / int(divisor or 1)


def length_of(token: str) -> float | None:
    found = _DURATION.search(token)
    return found and WHOLE_NOTE / reciprocal(found[0]) * (2 - 0.5 ** token.count("."))


@lru_cache(8192)
def sound_of(token: str) -> Sound:
    """A chord lasts as long as its first note, whose length the others take if they have none."""
    members = _TREMOLO.sub("", token).partition(" !")[0].split() if token[:1] not in "!*=" else []
    if not all(_is_music(member, is_alone=len(members) == 1) for member in members):
        is_timed = all(map(_OPENS_WITH_DURATION.match, members))
        if is_timed and (sound := " ".join(one for one in members if _is_music(one, False))):
            return sound_of(sound)._replace(flaw="left a note that is not clear out of its chord")
        is_typo = is_timed and len(members) == 1 and _PITCH.search(token)
        if is_typo and not _ORDINAL.fullmatch(token) and "q" not in token.lower():
            return Sound(length_of(token), flaw="read a note that has no clear pitch as a rest")
        is_number = re.fullmatch(r"[\[({]*[0-9]{1,3}\.*[])}_]*", token)
        return _WORDS._replace(doubtful=length_of(token)) if is_number else _WORDS
    timed = [
        member
        for member in members
        if "q" not in member.lower() and re.search("[0-9a-gA-Gr]", member)
    ]
    if not timed:
        return Sound(0)
    notes = []
    for note in timed:
        if not _UNPITCHED.search(note) and (found := _PITCH.search(note)):
            octave = 4 + len(found[0]) if found[0].islower() else 5 - len(found[0])
            letter, raised = found[1].upper(), note.count("#") - note.count("-")
            pitch, spelling = 12 * octave + SEMITONES[letter] + raised, FIFTHS[letter] + 7 * raised
            notes.append((length_of(note), pitch, "[" in note or "_" in note, spelling))
    return Sound(next(filter(None, map(length_of, timed)), None), tuple(notes))


def _is_music(member: str, is_alone: bool) -> bool:
    """Nearly every letter is some sign in kern, so a word shows in how they are put together."""
    durations, pitches = _DURATION.findall(member), _PITCH.findall(member)
    if len(durations) > 1 or len(pitches) > 1 or _ORDINAL.fullmatch(member):
        return False
    if re.match(r">[A-Z\[]", member) or (pitches and "." in member and not durations):
        return False
    opening = _DURATION.split(member)[0]
    if len(set(re.findall("[a-z]", opening)) - set("qny")) > 2:
        return False
    if pitches or "r" in member or not durations:
        return True
    # A duration with signs but no pitch takes its time, as an unpitched stroke does.
    return is_alone and not opening and not re.fullmatch(r"[0-9.):,]+", member)
