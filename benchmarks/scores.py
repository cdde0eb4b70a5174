"""The whole `inspect` process on one core with no cache, beside verovio only loading the files."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

_VEROVIO = """
import pathlib, sys, verovio
verovio.enableLog(verovio.LOG_OFF)
toolkit = verovio.toolkit()
toolkit.setOptions({"breaks": "none"})
for file in pathlib.Path(sys.argv[1]).rglob("*"):
    if file.suffix in (".mxl", ".musicxml", ".xml", ".krn"):
        toolkit.loadFile(str(file))
"""


def _timed(*arguments):
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        output = subprocess.check_output(
            [sys.executable, *arguments],
            env={**os.environ, "STYLEGRID_CACHE": cache},
            stderr=subprocess.DEVNULL,
        )
        return time.perf_counter() - start, output


def measure(folder, rounds=3):
    """The number of pieces, and the median seconds of stylegrid and of verovio."""
    ours, theirs = [], []
    for _ in range(rounds):
        seconds, output = _timed("-m", "stylegrid", "inspect", folder, "--jobs", "1", "--json")
        ours.append(seconds)
        theirs.append(_timed("-c", _VEROVIO, folder)[0])
    return len(json.loads(output)), statistics.median(ours), statistics.median(theirs)


def beside_exports(folder, rounds=5):
    """The number of MuseScore files, and the median seconds for them and for their exports."""
    songs = sorted(folder.glob("*.mscz"))
    command = ("-m", "stylegrid", "inspect", "--jobs", "1", "--json")
    lists = songs, [song.with_suffix(".mxl") for song in songs]
    times = [[_timed(*command, *files)[0] for files in lists] for _ in range(rounds)]
    return len(songs), *map(statistics.median, zip(*times, strict=True))
