"""What only some styles' files have, which a model may learn in place of the styles."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.sets import DescriptorSet
from stylegrid.experiment.study import numbered
from stylegrid.music.piece import Piece

_LARGEST_GAP = 0.5

_is_played = Need.PERFORMANCE.is_met_by
_TRAITS: dict[str, tuple[Need, Callable[[Piece], object]]] = {
    "are free performances": (Need.MELODY, lambda one: one.is_free),
    "have several voices": (Need.VOICES, Need.VOICES.is_met_by),
    "record the pedal": (Need.PERFORMANCE, lambda one: _is_played(one) and one.pedal.any()),
    "record loudness": (
        Need.PERFORMANCE,
        lambda one: _is_played(one) and np.ptp(one.columns["velocity"]) > 0,
    ),
}
"""With the need of the models that can see each."""


def giveaways(pieces: Sequence[Piece], model: DescriptorSet) -> Iterator[str]:
    names, styles = sorted({one.style for one in pieces}), numbered([one.style for one in pieces])
    needs, told = {Need.MELODY, *model.needs}, []
    for words, (need, has) in _TRAITS.items():
        found = [need in needs and bool(has(piece)) for piece in pieces]
        shares = np.bincount(styles, found) / np.bincount(styles)
        if np.ptp(shares) >= _LARGEST_GAP and found not in told:
            told.append(found)
            yield (
                f"{shares.max():.0%} of the pieces of {names[shares.argmax()]} {words}, but "
                f"{shares.min():.0%} of those of {names[shares.argmin()]}. The model may tell how "
                "the files were made, and not the styles, so expect less than it says."
            )
