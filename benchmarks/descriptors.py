"""Every family of descriptors for whole pieces, beside music21's features, on one core."""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import heading, row, run

_OURS = """
import sys
from stylegrid import api
from stylegrid.descriptors.registry import FAMILIES
pieces = api.load(*sys.argv[1:], jobs=1)
api.Describe("+".join(family.name for family in FAMILIES), parts="all").fit_transform(pieces)
"""
_MUSIC21 = """
import sys
from music21 import converter, features
for path in sys.argv[1:]:
    features.base.allFeaturesAsList(converter.parse(path, forceSource=True))
"""
_SAMPLE = 6


def compare(corpora: Path) -> None:
    """Whole processes, from unread files. music21 takes a sample, scaled by the files' size."""
    heading("Seconds to describe whole pieces", "", "files", "stylegrid", "music21", "times")
    for name, pattern in {"scores": "*/*.mxl", "masses": "*/*.krn"}.items():
        files = sorted((corpora / name).glob(pattern))
        sample = files[:: len(files) // _SAMPLE]
        with tempfile.TemporaryDirectory() as cache:
            one_core = {"OMP_NUM_THREADS": 1, "STYLEGRID_CACHE": cache}
            ours = run(sys.executable, "-c", _OURS, *files, memory=False, **one_core).seconds
            theirs = run(sys.executable, "-c", _MUSIC21, *sample, memory=False, **one_core).seconds
        theirs *= sum(path.stat().st_size for path in files)
        theirs /= sum(path.stat().st_size for path in sample)
        row(name, len(files), f"{ours:.1f}", f"{theirs:.0f}", f"{theirs / ours:.0f}")
