"""How well each of the 24 keys explains some notes.

The model is a logistic regression, the same at every transposition. It sees how long each pitch
class sounds in all, in the first eight bars and in the last four, and which one ends the music.
`benchmarks/key_weights.py` fits the weights.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Floats, Ints
from stylegrid.music.key import Key

KEYS = [Key(tonic, minor) for minor in (False, True) for tonic in range(12)]

_BAR = 48
_FROM_TONIC = (np.arange(12)[:, None] + np.arange(12)) % 12

# By semitones above the tonic. Rows: in all, opening, close and last note; major, then minor.
# fmt: off
WEIGHTS = np.array([
    [  7.8,  -3.5,  -0.4,   0.5,   5.7,  -0.2,  -3.9,   4.9,  -1.4,  -1.2,  -3.0,   1.0],
    [  2.0,  -3.2,   0.6,  -1.1,   2.5,   0.1,  -2.4,   2.4,  -1.2,   0.1,  -3.2,   0.0],
    [  3.4,  -1.8,   0.4,  -0.6,   2.7,   0.6,  -2.5,   2.1,   0.9,   1.5,  -2.2,   0.6],
    [  0.7,  -1.0,  -0.7,  -0.4,   0.4,  -1.2,   0.4,  -0.3,  -0.7,  -0.4,   0.0,  -0.3],
    [  4.8,  -4.4,   0.1,   3.6,  -4.2,   0.5,  -4.8,   7.8,  -1.4,  -6.4,  -1.8,  -0.1],
    [  4.9,  -2.2,   1.1,   3.7,  -2.9,  -0.3,  -1.7,   3.4,   2.0,  -3.5,  -0.5,  -0.6],
    [  2.5,  -1.0,   0.6,   0.0,  -2.0,  -1.5,  -1.3,   2.6,  -0.4,  -3.8,  -1.3,   0.4],
    [  2.4,  -0.8,   0.8,   0.4,  -0.2,  -0.5,  -0.3,   1.3,  -0.6,  -0.3,   1.2,   0.2],
]).reshape(2, -1)
# fmt: on


def key_features(onset: Ints, duration: NDArray[Any], pitch: Ints, finals: Ints) -> Floats:
    """A row for each tonic, from notes in order, in pulses.

    `finals` are the pitches that end the music. A passage that goes on has none, and its close
    stands in for them.
    """
    classes, time = pitch % 12, np.minimum(duration, _BAR)
    opening = slice(onset.searchsorted(onset[0] + 8 * _BAR))
    close = slice(onset.searchsorted(onset[-1] - 4 * _BAR, "right"), None)
    shares = np.array(
        [np.bincount(classes[notes], time[notes], 12) for notes in (slice(None), opening, close)]
    )
    shares = shares / shares.sum(axis=1, keepdims=True)
    last = np.bincount(finals % 12, minlength=12) / len(finals) if len(finals) else shares[-1]
    return np.hstack([row[_FROM_TONIC] for row in (*np.sqrt(shares), last)])


def key_scores(onset: Ints, duration: NDArray[Any], pitch: Ints, finals: Ints) -> dict[Key, float]:
    """Each key's log-odds, up to a constant."""
    scores = WEIGHTS @ key_features(onset, duration, pitch, finals).T
    return dict(zip(KEYS, scores.ravel().tolist(), strict=True))
