"""The spines of a kern piece: their paths, and what interpretations say about their staves."""

import re
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.kern.tokens import reciprocal
from stylegrid.music.formats.measures import FREE_METER, Staff, beats_in, sum_of_signatures
from stylegrid.music.formats.text import name_from
from stylegrid.music.key import SEMITONES, Key
from stylegrid.music.sheet import Signature

KERN = "**kern"

_METER = re.compile(r"(?:^\*M|\+)([0-9+.]{1,30})/([0-9]{1,9}(?:%[0-9]{1,9})?)")
_KEY = re.compile(r"\*([A-Ga-g])([#-]*):([a-z]*)")
# What each note adds to its staff's claim to be the melody. Other vocal roles take 2 from it.
_ROLES = {"*VRlead": 2, "*VRcall": 0}
_MAIN_VOICES = {"*Hstimme": 1, "*Nstimme": -1, "*]stimme": 0}
_INSTRUMENTS = {
    "vox": "Voice",
    "soprn": "Soprano",
    "cant": "Cantus",
    "mezzo": "Mezzo-soprano",
    "calto": "Alto",
    "alto": "Alto",
    "tenor": "Tenor",
    "barit": "Baritone",
    "bass": "Bass",
    "violn": "Violin",
    "viola": "Viola",
    "cello": "Cello",
    "cbass": "Double bass",
    "flt": "Flute",
    "clars": "Clarinet",
    "fagot": "Bassoon",
    "cor": "Horn",
    "tromp": "Trumpet",
    "cemba": "Harpsichord",
    "forte": "Fortepiano",
    "guitr": "Guitar",
    "drum": "Drums",
}


@dataclass(eq=False)
class Track:
    """What all the parts of a split spine share."""

    staff: Staff = field(default_factory=Staff)
    signature: Signature | None = None
    key: tuple[Key, bool] | None = None
    key_named_at: float = 0.0
    is_percussion: bool = False
    is_sung: bool = False


@dataclass(slots=True)
class Spine:
    """`end` is when its latest note or rest ends. A spine of words has its music's `track`.

    `held` are its notes that have no duration, and so last until its next.
    """

    kind: str
    track: Track
    end: float = 0.0
    is_ossia: bool = False
    role: int = 0
    rank: int = 0
    held: tuple[list[Any], ...] = ()

    def interpret(self, token: str, now: float) -> None:
        track, staff = self.track, self.track.staff
        if token[:2] == "*M" and (terms := _METER.findall(token[:100])):
            track.signature = sum_of_signatures(
                (beats_in(beats), reciprocal(unit)) for beats, unit in terms
            )
        elif token in ("*MX", "*M?"):
            track.signature = FREE_METER
        elif key := _KEY.match(token):
            tonic = SEMITONES[key[1].upper()] + key[2].count("#") - key[2].count("-")
            # A church mode counts as major or minor by its third.
            minor = key[3] not in ("ion", "lyd", "mix") if key[3] else key[1].islower()
            track.key, track.key_named_at = (Key(tonic % 12, minor), True), now
        elif token.startswith("*k["):
            major, _ = Key.of_signature(token.count("#") - token.count("-"))
            named = track.key[0] if track.key and track.key[1] else None
            if not named or (track.key_named_at != now and major not in (named, named.relative)):
                track.key = major, False
        elif token.startswith(('*I"', "*I:")):
            staff.name = name_from(token[3:].strip("[]").replace("\\n", " ")) or staff.name
        elif re.fullmatch(r"\*I[a-z]+", token):
            staff.name = staff.name or _INSTRUMENTS.get(token[2:], token[2:30].capitalize())
        elif token == "*ICvox":
            track.is_sung = True
        elif token.startswith("*VR"):
            self.role = _ROLES.get("*VRlead" if "*vrlead" in token.lower() else token, -2)
        elif token in _MAIN_VOICES:
            self.rank = _MAIN_VOICES[token]
        elif token in ("*ossia", "*Xossia", "*Xstrophe", "*S-"):
            self.is_ossia = token == "*ossia"
        elif token.startswith("*clef"):
            track.is_percussion = token.startswith("*clefX")


def after_paths(spines: list[Spine], tokens: list[str]) -> list[Spine]:
    """The spines that are left by a line that splits, merges, exchanges, adds or ends some."""
    after, exchanged = [], []
    for merges, run in groupby(zip(spines, tokens, strict=True), lambda one: one[1] == "*v"):
        if merges:
            after += _merged([spine for spine, _ in run])
            continue
        for spine, token in run:
            exchanged += [len(after)] * (token == "*x")
            after += [] if token == "*-" else [spine]
            if token in ("*^", "*+"):
                after.append(replace(spine, held=()) if token == "*^" else Spine("", Track()))
    if len(exchanged) % 2:
        raise InputError("a spine has no other to be exchanged with")
    for one, other in zip(exchanged[::2], exchanged[1::2], strict=True):
        after[one], after[other] = after[other], after[one]
    if len(after) > 3 * limits.TRACKS:
        raise limits.past(limits.TRACKS, "tracks")
    return after


def _merged(spines: list[Spine]) -> list[Spine]:
    """Neighbours that merge. Two staves that each merge their own halves on one line stay apart."""
    runs = [list(run) for _, run in groupby(spines, lambda spine: (spine.track, spine.kind))]
    return [
        replace(run[0], end=max(spine.end for spine in run), is_ossia=False)
        for run in (runs if min(map(len, runs)) > 1 else [spines])
    ]
