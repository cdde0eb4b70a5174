"""Working through many pieces a few at a time, so that memory does not grow with them."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence

from stylegrid.arrays import slices
from stylegrid.descriptors.notes import in_batches, note_count
from stylegrid.music.piece import Piece
lazy from stylegrid.processes import map_in_pool, usable_jobs

_JOB_BYTES, _BATCHES_FOR_A_JOB = 500_000_000, 48

_log = logging.getLogger(__name__)


def map_batches[Value](
    function: Callable[[Sequence[Piece]], Value],
    pieces: Sequence[Piece],
    notes: int,
    jobs: int | None,
    doing: str,
) -> Iterator[Value]:
    """For runs of pieces with about so many `notes` or fewer. One run is not worth a pool."""
    total = note_count(pieces)
    if jobs == 1 or total <= notes:
        yield from map(function, in_batches(pieces, notes))
        return
    jobs = min(usable_jobs(jobs, _JOB_BYTES), 2 * total // notes)
    batches = in_batches(pieces, 1 + total // (jobs * math.ceil(total / (jobs * notes))))
    # In rounds, since a forked child keeps its own copy of each page that this process touches.
    for some in slices(len(batches), _BATCHES_FOR_A_JOB * jobs):
        if some.start:
            _log.info(f"{doing}: {sum(map(len, batches[: some.start])):,} of {len(pieces):,} done")
        yield from map_in_pool(function, batches[some], jobs, doing)
