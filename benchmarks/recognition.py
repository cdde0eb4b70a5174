"""How well `train`'s default recognises style: the figures in docs/recognising.md.

    python benchmarks/recognition.py CORPORA [PART...]

CORPORA is the folder that holds `large`, `paper-shaped` and `scores`. Every figure is a
`melody_accuracy`. With no PART, all are run.
"""

import argparse
import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from stylegrid.arrays import Bools, offsets_of
from stylegrid.classifiers.folded_data import FoldedData
from stylegrid.classifiers.registry import resolve_classifier
from stylegrid.corpus.corpus import LabelledPiece
from stylegrid.corpus.loading import READER_VERSION
from stylegrid.corpus.reading import read_corpus
from stylegrid.descriptors.histograms import HISTOGRAMS, MODELS
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.sets import describe_segments, resolve_descriptor_set
from stylegrid.descriptors.window import Window
from stylegrid.experiment import metrics
from stylegrid.experiment.grid import Batch, Configuration
from stylegrid.experiment.study import Study, make_study
from stylegrid.music.melody import Melody
from stylegrid.music.piece import ReadOptions
from stylegrid.processes import use_one_thread
from stylegrid.training.classification import evaluate
from stylegrid.training.fit import Recipe, fit
from stylegrid.training.prediction import Prediction, predict_styles
from stylegrid.worker.runner import Runner

DEFAULT = Recipe()
RICH = Recipe(model="rich", classifier="kernel-ridge")
COMPARED = [
    DEFAULT,
    RICH,
    Recipe(Window(16, 8.0), "22", "nn"),
    Recipe(Window(16, 8.0), "22", "svm"),
]


def fixed(corpora: Path) -> None:
    """Ten stratified folds, and the default under other deals."""
    pieces = read(corpora / "large")
    recipes = [*COMPARED, Recipe(Window(16, 8.0))]
    for recipe, score in zip(recipes, cross_validate(pieces, recipes), strict=True):
        print(f"  {score:6.1%}  {name(recipe)}")
    others = [cross_validate(pieces, [DEFAULT], seed)[0] for seed in range(10)]
    print(f"  {np.mean(others):6.1%}  default, seeds 0-9: {min(others):.1%} to {max(others):.1%}")


def histograms(corpora: Path) -> None:
    """Each histogram alone, and `neutral` without it."""
    pieces = read(corpora / "large")
    study, segments = stratified(pieces), cut(Notes([one.melody for one in pieces]), DEFAULT.window)
    values = describe_segments(segments, MODELS["neutral"])
    files = (offsets_of(np.bincount(segments.melody)), study.file_styles, len(study.styles))

    def score(chosen: Bools) -> float:
        data = FoldedData(
            values.compress(chosen, 1), *files, study.held_out, chosen.sum(keepdims=True)
        )
        predictions = resolve_classifier(RICH.classifier).predict(data)
        counts = np.eye(len(study.styles), dtype=np.int64)[predictions].transpose(0, 2, 1)
        return metrics.melody_accuracy(study, counts).item()

    for title, histogram in HISTOGRAMS.items():
        own = np.isin(MODELS["neutral"], list(histogram))
        print(f"  {score(own):6.1%} alone  {score(~own):6.1%} without  {title} ({own.sum()})")


def length(corpora: Path) -> None:
    """The default where length says nothing, or misleads."""
    pieces = read(corpora / "large")
    folds = stratified(pieces).held_out
    show("tested melodies played three times", hold_out(pieces, folds, DEFAULT, thrice))
    for bars in 16, 32:
        short = [replace(piece, melody=opening(piece.melody, bars)) for piece in pieces]
        show(f"every melody cut to {bars} bars", hold_out(short, folds, DEFAULT))


def sources(corpora: Path) -> None:
    """Jazz against classical. Each source is tested by a model trained on all the others."""
    source = {row["file"]: row["source"] for row in table(corpora / "large/manifest.csv")}
    pieces = [piece for piece in read(corpora / "large") if piece.style in ("classical", "jazz")]
    shared = {piece.group for piece in pieces if source[piece.name] != source[piece.group]}
    pieces = [piece for piece in pieces if piece.group not in shared]
    names = sorted({source[piece.name] for piece in pieces})
    folds = np.array([[source[piece.name] == one for piece in pieces] for one in names])
    print(f"  {len(pieces)} files, without {len(shared)} tunes that two sources share")
    for recipe in COMPARED:
        outcomes = hold_out(pieces, folds, recipe)
        show(name(recipe), outcomes)
        for one in names:
            own = [pair for pair in outcomes if source[pair[0].name] == one]
            right = sum(piece.style == prediction.style for piece, prediction in own)
            print(f"          {right:3} of {len(own):3}  {one}")


def transfer(corpora: Path) -> None:
    """Trained on `paper-shaped`, and tested on the `scores` whose file and title `large` lacks."""
    listed = table(corpora / "large/manifest.csv")
    paths = {row["source_path"] for row in listed}
    titles = {title_of(row) for row in listed}
    new = {
        row["file"]
        for row in table(corpora / "scores/files.csv")
        if row["path"] not in paths and title_of(row) not in titles
    }
    testing = [piece for piece in read(corpora / "scores") if piece.name in new]
    print(f"  {len(testing)} of {len(new)} read: {dict(Counter(one.style for one in testing))}")
    for recipe in COMPARED:
        show(name(recipe), judge(read(corpora / "paper-shaped"), testing, recipe))


Outcomes = list[tuple[LabelledPiece, Prediction]]


def judge(
    training: Sequence[LabelledPiece], testing: Sequence[LabelledPiece], recipe: Recipe
) -> Outcomes:
    """What `train` and then `classify` give."""
    trained = fit(training, recipe, validated=False)
    return list(zip(testing, predict_styles(trained, [one.melody for one in testing]), strict=True))


def hold_out(
    pieces: Sequence[LabelledPiece],
    folds: Bools,
    recipe: Recipe,
    alter: Callable[[Melody], Melody] = lambda melody: melody,
) -> Outcomes:
    outcomes = []
    for held_out in folds:
        training = [pieces[index] for index in np.flatnonzero(~held_out)]
        testing = [pieces[index] for index in np.flatnonzero(held_out)]
        altered = [replace(piece, melody=alter(piece.melody)) for piece in testing]
        outcomes += judge(training, altered, recipe)
    return outcomes


def cross_validate(
    pieces: Sequence[LabelledPiece], recipes: list[Recipe], seed: int = 0
) -> list[float]:
    """What `sweep --folds stratified` gives."""
    study = stratified(pieces, seed)
    runner = Runner(study, [piece.melody for piece in pieces])
    figures = []
    for recipe in recipes:
        config = Configuration(
            resolve_descriptor_set(recipe.model).key, resolve_classifier(recipe.classifier).key
        )
        (result,) = runner.run(Batch(recipe.window, (config,)))
        if result.melody_accuracy is None:
            raise RuntimeError(f"{name(recipe)}: {result.reason}")
        figures.append(result.melody_accuracy)
    return figures


def stratified(pieces: Sequence[LabelledPiece], seed: int = 0) -> Study:
    return make_study(pieces, READER_VERSION, "stratified", seed)


def opening(melody: Melody, bars: int) -> Melody:
    kept = melody.onset + melody.duration <= melody.bar_lines[: bars + 1][-1]
    notes = {column: getattr(melody, column)[kept] for column in _NOTE_COLUMNS}
    lines = melody.bar_lines.searchsorted(notes["onset"][-1] + notes["duration"][-1])
    return Melody(**notes, bar_lines=melody.bar_lines[: lines + 1], beats=melody.beats[:lines])


def thrice(melody: Melody) -> Melody:
    starts = np.arange(3)[:, None] * int(melody.bar_lines[-1])
    notes = {column: np.tile(getattr(melody, column), 3) for column in _NOTE_COLUMNS}
    notes["onset"] = (starts + melody.onset).ravel()
    bar_lines = np.append(0, starts + melody.bar_lines[1:])
    return Melody(**notes, bar_lines=bar_lines, beats=np.tile(melody.beats, 3))


_NOTE_COLUMNS = ("onset", "duration", "pitch", "tonic", "minor")


def show(title: str, outcomes: Outcomes) -> None:
    labels, predictions = [piece.style for piece, _ in outcomes], [one for _, one in outcomes]
    metrics = evaluate(sorted(set(labels)), labels, predictions)
    rows = metrics.confusion.items()
    right = {style: (row[style], sum(row.values())) for style, row in rows}
    variance = sum(hits * (size - hits) / size**3 for hits, size in right.values())
    counts = ", ".join(f"{style} {hits}/{size}" for style, (hits, size) in right.items())
    margin = 1.96 * variance**0.5 / len(right)
    print(f"  {metrics.melody_accuracy:6.1%}  ±{margin:.1%}  {title} ({counts})", flush=True)


def name(recipe: Recipe) -> str:
    return f"{recipe.window}, {recipe.model}, {recipe.classifier}"


def title_of(row: dict[str, str]) -> tuple[str, str]:
    return row["style"], re.sub(r"\(.*|\W", "", row["title"].casefold())


def table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def read(folder: Path) -> tuple[LabelledPiece, ...]:
    return read_corpus(folder, ReadOptions(jobs=1)).pieces


PARTS = {part.__name__: part for part in (fixed, histograms, length, sources, transfer)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    arguments = parser.parse_args()
    use_one_thread()
    for part in [PARTS[one] for one in arguments.parts or PARTS]:
        print(f"{part.__name__}: {part.__doc__}", flush=True)
        part(arguments.corpora)


if __name__ == "__main__":
    main()
