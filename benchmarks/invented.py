"""A corpus of any size, from seeded random walks.

Each tune has its own habits, drawn around those of its style, so that styles overlap as real ones
do. Tunes are built from phrases that come back, and are 16 to 400 bars long, 65 on average.
"""

import struct
from pathlib import Path

import numpy as np

from stylegrid.files import cache_folder

DURATIONS = np.array([3, 4, 6, 12, 18, 24, 48])
SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
# Centre of the register, size of a step, share of chromatic notes and of rests, durations' weights.
STYLES = {
    "air": (69, 1.6, 0.01, 0.04, [1, 0.2, 6, 6, 1, 2, 0.5]),
    "dance": (73, 2.0, 0.01, 0.02, [2, 0.5, 12, 4, 0.5, 0.7, 0.1]),
    "study": (74, 2.6, 0.06, 0.06, [6, 1, 6, 3, 0.5, 1, 0.3]),
    "swing": (68, 2.0, 0.10, 0.10, [1, 2, 8, 4, 2, 1.5, 0.7]),
}


def invented_corpus(size: int, voices: int = 1, short: bool = False) -> Path:
    """The folder of `size` pieces in four styles, which is made once. `short` ones have 24 bars."""
    folder = cache_folder() / "benchmarks" / f"invented-{size}{'-short' * short}-{voices}"
    for number in range(size):
        style = list(STYLES)[number % len(STYLES)]
        path = folder / style / f"{number:06}.mid"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            rng = np.random.default_rng(number)
            count = 3 if short else int(np.clip(rng.lognormal(2, 0.55), 2, 50))
            tracks = [_track(rng, style, count, -8 * voice) for voice in range(voices)]
            path.write_bytes(struct.pack(">4sIHHH", b"MThd", 6, 1, voices, 12) + b"".join(tracks))
    return folder


def _track(rng: np.random.Generator, style: str, count: int, semitones: int) -> bytes:
    centre, step, chromatic, rests, weights = STYLES[style]
    centre, step = rng.normal(centre + semitones, 3), step * rng.lognormal(0, 0.2)
    shares = rng.dirichlet(np.array(weights) * 1.5)

    def phrase() -> bytes:
        ends = rng.choice(DURATIONS, 128, p=shares).cumsum()
        durations = np.diff([0, *ends[ends < 8 * 48], 8 * 48]).tolist()
        events, place = bytearray(), 0.0
        for duration in durations:
            place = min(max(0.85 * place + rng.normal(0, step), -12), 12)
            octave, degree = divmod(round(centre * 7 / 12 + place), 7)
            pitch = 12 * octave + SCALE[degree] + (rng.random() < chromatic)
            # A note-on of velocity 0 makes a rest.
            loudness = 0 if rng.random() < rests else 80
            events += bytes([0, 0x90, pitch, loudness, duration, 0x80, pitch, 0])
        return bytes(events)

    phrases = [phrase()]
    for _ in range(count - 1):
        phrases.append(phrases[rng.integers(len(phrases))] if rng.random() < 0.35 else phrase())
    track = b"\0\xff\x59\2\0\0" + b"".join(phrases) + b"\0\xff\x2f\0"
    return struct.pack(">4sI", b"MTrk", len(track)) + track
