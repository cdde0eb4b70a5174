"""The timings in docs/performance.md, and some more, as Markdown tables.

    python -m benchmarks [PART...] [--corpora FOLDER]

FOLDER holds the reference corpora. Keep the machine idle.
"""

import argparse
import compileall
from pathlib import Path

from benchmarks import (
    classifiers,
    cluster,
    commands,
    descriptors,
    grid,
    reading,
    scaling,
    scores,
)
from benchmarks.cases import BUNDLED, cases
from benchmarks.invented import invented_corpus
from benchmarks.measure import CORPORA, heading, row


def whole_grid(corpora: Path) -> None:
    grid.compare(corpora / "paper-shaped")
    grid.compare(corpora / "scores", runs=3)
    grid.compare(corpora / "large", runs=1, every=20)


def other_classifiers(corpora: Path) -> None:
    classifiers.compare(corpora / "paper-shaped")
    grids = {
        "knn": {"omega": "8,32", "delta": "4,8"},
        "kernel-ridge": {"omega": "whole", "models": "22"},
        "bayes-full": {"omega": "4-64:4", "delta": "1,2,4"},
    }
    classifiers.compare(corpora / "sources", grids)
    classifiers.overhead(corpora / "paper-shaped")


def reading_midi(corpora: Path) -> None:
    heading("Seconds to read a corpus", "", "plain mido loop", "cold", "cached", "times, cold")
    for corpus in (corpora / "paper-shaped", corpora / "large", invented_corpus(10_000)):
        times = reading.measure(corpus, rounds=1 if "invented" in corpus.name else 3)
        ratio = times["mido"] / times["cold"]
        row(corpus.name, *(f"{seconds:.2f}" for seconds in times.values()), f"{ratio:.1f}")


def reading_scores(corpora: Path) -> None:
    heading("Seconds to read scores", "", "pieces", "stylegrid", "verovio", "times")
    for name, rounds in {"scores": 5, "masses": 1}.items():
        pieces, ours, theirs = scores.measure(corpora / name, rounds)
        row(name, pieces, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}")
    heading("Seconds to read MuseScore files", "songs", "as saved", "as MusicXML")
    songs, *seconds = scores.beside_exports(corpora / "formats" / "musescore")
    row(songs, *(f"{one:.2f}" for one in seconds))
    heading("Reading ABC", "", "tunes", "seconds", "tunes a second")
    for name in ("essenFolksong", "oneills1850"):
        tunes, seconds, _ = scores.measure(BUNDLED / name, rounds=1)
        row(name, tunes, f"{seconds:.2f}", f"{tunes / seconds:.0f}")


PARTS = {
    "grid": whole_grid,
    "classifiers": other_classifiers,
    "descriptors": descriptors.compare,
    "scores": reading_scores,
    "commands": lambda corpora: commands.compare(cases(corpora)),
    "reading": reading_midi,
    "classify": lambda corpora: scaling.new_melodies(corpora / "large"),
    "melodies": lambda _: scaling.many_melodies(),
    "segments": lambda _: scaling.many_segments(),
    "voices": lambda _: scaling.many_voices(),
    "awkward": scaling.awkward_cases,
    "memory": lambda corpora: scaling.huge_point(corpora / "large", "rich"),
    "queue": lambda corpora: cluster.compare(corpora / "paper-shaped"),
    "workers": lambda _: cluster.large_study(invented_corpus(100_000, short=True)),
}

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__.splitlines()[0])
parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default")
parser.add_argument("--corpora", type=Path, default=CORPORA, metavar="FOLDER")
arguments = parser.parse_args()
if unknown := set(arguments.parts) - PARTS.keys():
    parser.error(f"no such part: {', '.join(unknown)}")
if (
    set(arguments.parts or PARTS) - {"melodies", "segments", "voices", "workers"}
    and not (arguments.corpora / "paper-shaped").is_dir()
):
    parser.error(f"{arguments.corpora} lacks the reference corpora, which these parts need")
# As an installation does, or with PYTHONDONTWRITEBYTECODE every process would do it again.
for root in ("common", "worker", "scheduler"):
    compileall.compile_dir(Path(__file__).parents[1] / root, quiet=1)
for part in arguments.parts or PARTS:
    PARTS[part](arguments.corpora.resolve())
