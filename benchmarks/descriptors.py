"""Every family of descriptors for whole pieces, beside music21 and musif, on one core."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import heading, row, run

_OURS = """
import sys
from stylegrid import api
pieces = api.load(*sys.argv[1:], jobs=1)
api.Describe("22+everything", parts="all").fit_transform(pieces)
"""
_MUSIC21 = """
import sys
from music21 import converter, features
from music21.features import jSymbolic, native
data = features.DataSet(classLabel="")
data.runParallel = False
data.addFeatureExtractors([*jSymbolic.featureExtractors, *native.featureExtractors])
for path in sys.argv[1:]:
    data.addData(converter.parse(path, forceSource=True))
data.process()
"""
_MUSIF = """
import shutil, sys, tempfile
from musif.extract.extract import FeaturesExtractor
folder = tempfile.mkdtemp()
for path in sys.argv[1:]:
    shutil.copy(path, folder)
features = "core ambitus melody tempo density texture lyrics scale key dynamics rhythm".split()
FeaturesExtractor(
    None, data_dir=folder, parallel=1, basic_modules=["scoring"], features=features,
    log={"log_file": folder + "/log", "file_log_level": "ERROR", "console_log_level": "ERROR"},
).extract()
shutil.rmtree(folder)
"""
_EVERY = 18


def compare(corpora: Path) -> None:
    """Whole processes, from unread files. The peers take a sample, scaled by the files' size.

    musif needs an environment of its own, whose Python is MUSIF_PYTHON.
    """
    heading("Seconds to describe the whole pieces of scores", "", "seconds", "times")
    files = sorted((corpora / "scores").glob("*/*.mxl"))
    sample = files[::_EVERY]
    scale = sum(path.stat().st_size for path in files) / sum(path.stat().st_size for path in sample)
    peers = {"music21": (sys.executable, _MUSIC21), "musif": (os.getenv("MUSIF_PYTHON"), _MUSIF)}
    with tempfile.TemporaryDirectory() as cache:
        one_core = {"OMP_NUM_THREADS": 1, "STYLEGRID_CACHE": cache}
        ours = run(sys.executable, "-c", _OURS, *files, memory=False, **one_core).seconds
        row("stylegrid", f"{ours:.1f}", 1)
        for name, (python, program) in peers.items():
            if python:
                start = run(python, "-c", f"import {name}", memory=False, **one_core).seconds
                work = run(python, "-c", program, *sample, memory=False, **one_core).seconds - start
                row(name, f"{start + scale * work:.0f}", f"{(start + scale * work) / ours:.0f}")
