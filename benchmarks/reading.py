"""A cold and a warm read of a corpus, beside a plain mido loop over the same files.

Each read runs in a new process. Times are wall-clock seconds, and leave out the imports.
"""

import os
import statistics
import subprocess
import sys
import tempfile

_MIDO_LOOP = """
import mido
files = [file for file in corpus.rglob("*") if file.suffix.lower() in (".mid", ".midi", ".kar")]
start = time.perf_counter()
for file in files:
    mido.MidiFile(file)
"""
_STYLEGRID = """
from stylegrid.corpus.reading import read_corpus
from stylegrid.music.making import ReadOptions
start = time.perf_counter()
read_corpus(corpus, ReadOptions(jobs=int(sys.argv[2]) or None))
"""


def _seconds(script, corpus, cache, jobs):
    program = "import pathlib, sys, time\ncorpus = pathlib.Path(sys.argv[1])\n"
    program += script + "print(time.perf_counter() - start)"
    command = [sys.executable, "-c", program, str(corpus), str(jobs or 0)]
    return float(subprocess.check_output(command, env={**os.environ, "STYLEGRID_CACHE": cache}))


def measure(corpus, jobs=None, rounds=3):
    """The median seconds of "mido", "cold" (an empty cache) and "warm" (the same read again)."""
    times = {"mido": [], "cold": [], "warm": []}
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as cache:
            for way, script in (("mido", _MIDO_LOOP), ("cold", _STYLEGRID), ("warm", _STYLEGRID)):
                times[way].append(_seconds(script, corpus, cache, jobs))
    return {way: statistics.median(seconds) for way, seconds in times.items()}
