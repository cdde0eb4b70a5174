"""Telling composers apart by all their voices: the figures in docs/attribution.md.

python -m benchmarks.attribution
"""

from dataclasses import replace

import numpy as np

from benchmarks.cases import BUNDLED
from benchmarks.measure import CORPORA
from stylegrid import api
from stylegrid.corpus.frames import one_corpus
from stylegrid.corpus.reading import read_files
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.descriptors.window import Window
from stylegrid.experiment import metrics
from stylegrid.experiment.grid import Batch, Configuration
from stylegrid.experiment.result import counts_of
from stylegrid.experiment.study import make_study
from stylegrid.music.piece import ReadOptions
from stylegrid.music.voices import Line, Voices
from stylegrid.worker.runner import Runner

MODEL, WHOLE = "ngrams+vertical", Window(0, 0.0)


def read(corpus):
    return read_files([one_corpus(corpus)], ReadOptions(parts="all")).pieces


def show(title, pieces, model=MODEL, classifier="ridge", among=None):
    study = make_study(pieces, 0, "leave-one-out")
    runner = Runner(study, [piece.melody for piece in pieces])
    (result,) = runner.run(
        Batch(WHOLE, (Configuration(resolve_descriptor_set(model).key, classifier),))
    )
    shares = metrics.file_shares(study, counts_of(study, [result]))
    shares[0, [piece.group not in (among or study.groups) for piece in pieces]] = np.nan
    score, tested = metrics.balanced(study, shares)[0], np.isfinite(shares).sum()
    print(f"{score:6.1%}  {title} ({tested} pieces, {len(study.held_out)} folds)", flush=True)
    return score


def edited(piece, semitones=0, stretch=1, bars=None):
    """Only what the patterns read."""
    melody = piece.melody
    lines = melody.bar_lines[: bars and bars + 1]

    def changed(notes):
        kept = notes.onset < lines[-1]
        onset, duration, pitch = (column[kept] for column in notes)
        return Line(
            onset * stretch,
            np.minimum(duration, int(lines[-1]) - onset) * stretch,
            pitch + semitones,
        )

    sounding = [line for line in map(changed, melody.voices.lines) if len(line.onset)]
    voices = Voices(tuple(sounding), changed(melody.voices.chord_notes))
    key = dict.fromkeys(("tonic", "minor"), 0 * sounding[0].onset)
    grid = {"bar_lines": lines * stretch, "beats": melody.beats[: len(lines) - 1] * stretch}
    return replace(
        piece, melody=replace(melody, **sounding[0]._asdict(), **key, **grid, voices=voices)
    )


def accuracy():
    masses, rng = read(CORPORA / "masses"), np.random.default_rng(0)
    show("masses", masses)
    table = api.inspect(CORPORA / "masses")
    aside = {one for _, own in table.groupby("style") for one in sorted(set(own["group"]))[2::3]}
    files = set(table["file"][table["group"].isin(aside)])
    show(
        "the masses that were set aside",
        masses,
        among={one.group for one in masses if one.name in files},
    )
    for model in ("ngrams_top", "ngrams", "vertical"):
        show(model, masses, model)
    show("rich, kernel-ridge", masses, "rich", "kernel-ridge")
    show("transposed by up to six semitones", [edited(one, rng.integers(-6, 7)) for one in masses])
    show("half doubled", [edited(one, stretch=rng.integers(1, 3)) for one in masses])
    show("first 40 bars", [edited(one, bars=40) for one in masses if one.melody.bars >= 40])
    styles, scores = {one.group: one.style for one in masses}, []
    for _ in range(10):
        dealt = dict(zip(styles, rng.permutation([*styles.values()]).tolist(), strict=True))
        scores.append(show("shuffled", [replace(one, style=dealt[one.group]) for one in masses]))
    print(f"{np.mean(scores):6.1%}  their mean")

    table = api.labels(BUNDLED / "palestrina", style="composer", group="work")
    table = table[table["group"].isin(sorted(set(table["group"]))[::5])].assign(style="Palestrina")
    show("with a fifth of Palestrina's masses", [*masses, *read(table)])
    quartets = []
    for composer in ("haydn", "mozart", "beethoven"):
        for path in sorted((BUNDLED / composer).rglob("*.mxl")):
            work = path.relative_to(BUNDLED / composer).parts[0]
            quartets += [{"file": str(path), "style": composer, "group": work}] * (work != "k545")
    quartets = read(type(table)(quartets))
    show("quartets, by work", quartets)
    show("quartets, by movement", [replace(one, group=one.name) for one in quartets])
    two = [replace(one, group=one.name) for one in quartets if one.style != "beethoven"]
    show("Haydn and Mozart, by movement", two)


if __name__ == "__main__":
    accuracy()
