"""Every timing in docs/performance.md, as Markdown tables.

    python -m benchmarks [PART...] [--corpora FOLDER]

FOLDER holds the reference corpora `paper-shaped`, `large` and `scores`. Keep the machine idle.
"""

import argparse
from pathlib import Path

from benchmarks import classifiers, cluster, commands, grid, reading, scaling, scores, search
from benchmarks.invented import invented_corpus
from benchmarks.measure import CORPORA, heading, row


def whole_grid(corpora: Path) -> None:
    grid.compare(corpora / "paper-shaped")
    grid.compare(corpora / "scores", runs=3)
    grid.compare(corpora / "large", runs=1, every=20)


def every_command(corpora: Path) -> None:
    grids = {corpora / name: {} for name in ("paper-shaped", "scores", "large")}
    commands.compare(grids | {invented_corpus(10_000): scaling.REDUCED_GRID})


def reading_midi(corpora: Path) -> None:
    heading("Seconds to read a corpus", "", "plain mido loop", "cold", "cached", "times, cold")
    for corpus in (corpora / "paper-shaped", corpora / "large", invented_corpus(10_000)):
        times = reading.measure(corpus, rounds=1 if "invented" in corpus.name else 3)
        ratio = times["mido"] / times["cold"]
        row(corpus.name, *(f"{seconds:.2f}" for seconds in times.values()), f"{ratio:.1f}")


def reading_scores(corpora: Path) -> None:
    heading("Seconds to read scores", "", "pieces", "stylegrid", "verovio", "times")
    for name in ("scores", "masses"):
        pieces, ours, theirs = scores.measure(corpora / name)
        row(name, pieces, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}")


PARTS = {
    "grid": whole_grid,
    "search": lambda corpora: search.compare(corpora / "paper-shaped"),
    "classifiers": lambda corpora: classifiers.compare(corpora / "paper-shaped"),
    "scores": reading_scores,
    "commands": every_command,
    "reading": reading_midi,
    "scaling": lambda _: scaling.compare(),
    "queue": lambda corpora: cluster.compare(corpora / "paper-shaped"),
}

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__.splitlines()[0])
parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default")
parser.add_argument("--corpora", type=Path, default=CORPORA, metavar="FOLDER")
arguments = parser.parse_args()
if unknown := set(arguments.parts) - PARTS.keys():
    parser.error(f"no such part: {', '.join(unknown)}")
if arguments.parts != ["scaling"] and not (arguments.corpora / "paper-shaped").is_dir():
    parser.error(f"{arguments.corpora} lacks the reference corpora; only scaling runs without them")
for part in arguments.parts or PARTS:
    PARTS[part](arguments.corpora.resolve())
