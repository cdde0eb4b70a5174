"""Whether a MIDI file seems to open with a pickup that no rest or short bar makes room for."""

import numpy as np

from stylegrid.music.formats.measures import bar_length
from stylegrid.music.sheet import Sheet, rounded

_SIXTEENTH = 3
_FEWEST_BARS = 6
_LEAD_OVER_THE_DOWNBEAT = 1.4
_LEAST_SHARE = 1 / 6


def pickup_remarks(sheet: Sheet) -> list[str]:
    """Long notes mostly start on the downbeat, so no other place in the bar should draw far more.

    The notes are not moved, since that would spoil too many files that are right.
    """
    signatures = {(meter.numerator, meter.denominator) for meter in sheet.meters} or {(4, 4)}
    parts = [part for part in sheet.parts if not part.drums]
    if len(signatures) > 1 or not parts or sheet.separate_tracks:
        return []
    bar = bar_length(*signatures)
    first = round(min(part.start[0] for part in sheet.parts))
    last = round(max(part.start[-1] for part in parts))
    if bar % _SIXTEENTH or bar < 6 * _SIXTEENTH or first % bar or not last % bar:
        return []
    # The first half of the piece and the second, since chance would not favour one place in both.
    halves = np.zeros((2, int(bar)))
    for part in parts:
        onsets = rounded(part.start)
        waits = np.minimum(onsets[1:] - onsets[:-1], bar)
        places = onsets[:-1] % int(bar) + int(bar) * (2 * onsets[:-1] > first + last)
        halves += np.bincount(places, waits, halves.size).reshape(halves.shape)
    weights = halves.sum(axis=0)
    on_the_grid, strongest = weights[::_SIXTEENTH].sum(), weights.argmax()
    # Just before the bar line, a long note is an anticipation.
    if (
        on_the_grid < max(_FEWEST_BARS * bar, 0.8 * weights.sum())
        or weights[strongest] < _LEAST_SHARE * on_the_grid
        or strongest % _SIXTEENTH
        or strongest > 0.75 * bar
        or (halves[:, strongest] <= _LEAD_OVER_THE_DOWNBEAT * halves[:, 0]).any()
    ):
        return []
    return ["it may open with a pickup that has no rest before it, which would shift its bar lines"]
