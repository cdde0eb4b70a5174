"""What a musician counts a descriptor in."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Floats
from stylegrid.music.melody import PULSES_PER_QUARTER


class Unit(NamedTuple):
    """`words` follow a number, and `amounts` gives that from a column's values.

    Where something is `counted`, little of it is a lack, which no passage of the piece can show.
    Nor can one show a total, such as the number of notes.
    """

    words: str
    amounts: Callable[[Floats], Floats] = np.asarray
    counted: bool = False
    is_total: bool = False

    def of_roots(self) -> Unit:
        return self._replace(amounts=lambda roots: self.amounts(np.square(roots)))


SHARE = Unit("%", lambda shares: 100 * shares, counted=True)
ROOT_SHARE = SHARE.of_roots()
RATE = SHARE._replace(words="per 100 notes")
SEMITONES = Unit("semitones")
PITCH = Unit("as a MIDI pitch (middle C is 60)")
QUARTERS = Unit("quarter notes", lambda pulses: pulses / PULSES_PER_QUARTER)
