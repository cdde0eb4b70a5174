"""Some bars of a piece, and where in them one column can be seen."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Ints, offsets_of
from stylegrid.descriptors.family import Found, Places, places_of
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.registry import family_of
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.sets import DescriptorSet
from stylegrid.descriptors.table import Columns, Key
from stylegrid.descriptors.window import Window
from stylegrid.music.piece import Piece
from stylegrid.music.sheet import rounded

ATTACKS_IN_A_LINE = 20


class Passage(NamedTuple):
    """Bars count from 0."""

    piece: Piece
    first: int
    stop: int

    @property
    def line_length(self) -> int:
        """How many of its bars fill a line of music."""
        if self.piece.is_free:
            return 2
        bars = self.piece.bar_of(np.unique(rounded(self.piece.columns["onset"])))
        bars = bars[(bars >= self.first) & (bars < self.stop)]
        return min(max(round(ATTACKS_IN_A_LINE * len(set(bars)) / max(len(bars), 1)), 1), 4)

    def cases(self, key: Key) -> Found:
        """All that lie wholly in it. An extreme, such as the longest rest, is its own."""
        piece, family = self.piece, family_of(key)
        start, stop = piece.bar_lines[[self.first, self.stop]]
        if not family.unit(key).counted:
            onset = rounded(piece.columns["onset"])
            own = piece.columns["in_melody"] * ((onset >= start) & (onset < stop))
            piece = replace(piece, columns={**piece.columns, "in_melody": own})
        found = list(family.search(piece, [key])) if piece.melody_notes else []
        places, offsets = (
            places_of(found),
            offsets_of(np.array([len(one.places.first) for one in found])),
        )
        kept = np.flatnonzero((places.first >= start) & (places.last < stop))

        def notes(at: int) -> Ints:
            part = int(offsets.searchsorted(kept[at], "right")) - 1
            return found[part].notes(kept[at] - offsets[part])

        return Found(Places(*(column[kept] for column in places)), notes)

    def most_marked(self, described: DescriptorSet, key: Key, is_high: bool) -> list[range]:
        """The quarter of its lines where a measure is highest, or lowest. The plainest is first."""
        width = self.line_length
        lines = cut(Notes([self.piece]), Window(width, width))
        columns = Columns((key,))
        values = described.behind(columns).describe(lines).select(columns).dense[:, 0]
        starts = lines.start_bar.astype(np.int64)
        inside = np.flatnonzero((starts >= self.first) & (starts + width <= self.stop))
        if len(set(values[inside])) < 2 or family_of(key).unit(key).is_total:
            return []
        # A line that is mostly rests can give any value.
        bars = np.diff(lines.notes.bar, prepend=-1).astype(np.bool_).cumsum()
        sizes = bars[lines.stop - 1] - bars.take(lines.first, mode="clip")
        full = inside[sizes[inside] >= np.median(sizes[inside])]
        best = full[np.argsort(values[full] * (-1 if is_high else 1), kind="stable")]
        return [range(at, at + width) for at in starts[best[: 1 + len(best) // 4]].tolist()]
