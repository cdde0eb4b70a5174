"""How often the intervals hold the truth, on real music where the truth is known.

    python -m tests.analysis.simulation CORPUS shuffled 200
    python -m tests.analysis.simulation CORPUS sampled 200 --files 25

With shuffled labels, every experiment is truly at chance. With a sample of each style's files, the
truth is the score of the same experiments, trained on the sample, on the rest of the corpus.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from stylegrid.analysis.statistics import comparisons
from stylegrid.analysis.statistics.bootstrap import BootstrapScores
from stylegrid.corpus.reading import read_corpus
from stylegrid.experiment import resampling
from stylegrid.experiment.grid import PAPER_CLASSIFIERS, PAPER_MODELS, Batch, Grid, make_windows
from stylegrid.experiment.study import make_study
from stylegrid.music.making import ReadOptions
from stylegrid.worker.runner import Runner

GRID = Grid(make_windows("4,8,16,24,32,48,64,96", "4,8,12,16,20"), PAPER_MODELS, PAPER_CLASSIFIERS)


def results_of(study, pieces, grid=GRID):
    runner = Runner(study, pieces)
    return [result for window in grid.windows for result in runner.run(Batch(window, grid.configs))]


def bootstrap_of(pieces, grid=GRID, **folds):
    study = make_study(pieces, 0, **folds)
    return BootstrapScores(study, grid, results_of(study, pieces, grid))


def shuffled(corpus, seed):
    """The corpus's pieces, with their labels dealt at random."""
    labels = np.random.default_rng(seed).permutation([piece.style for piece in corpus.pieces])
    pairs = zip(corpus.pieces, labels.tolist(), strict=True)
    return [replace(piece, style=label) for piece, label in pairs]


def shuffled_trial(corpus, seed, folds):
    bootstrap = bootstrap_of(shuffled(corpus, seed), folds=folds)
    return judge(bootstrap, np.full(bootstrap.compared.shape, 1 / len(corpus.styles)))


def sampled_trial(corpus, seed, folds, files):
    random, study = np.random.default_rng(seed), make_study(corpus.pieces, 0)
    sample = np.zeros(len(study.names), np.bool_)
    for style in range(len(study.styles)):
        sample[random.choice(np.flatnonzero(study.file_styles == style), files, False)] = True
    rest = results_of(replace(study, held_out=~sample[None]), corpus.pieces)
    chosen = [corpus.pieces[at] for at in np.flatnonzero(sample)]
    bootstrap = bootstrap_of([replace(piece, group=piece.name) for piece in chosen], folds=folds)
    truth = np.reshape([result.balanced_accuracy for result in rest], bootstrap.compared.shape)
    return judge(bootstrap, truth)


def judge(bootstrap, truth):
    estimate, (low, high) = bootstrap.corrected()
    picked = truth.flat[np.nanargmax(bootstrap.scores["balanced_accuracy"])]
    by_point, worse = truth.mean(axis=(1, 2)), comparisons.plane(bootstrap).worse

    def all_hold(comparison, names, means):
        true = dict(zip(names, means, strict=True))
        return all(
            pair["interval"][0] <= true[pair["ahead"]] - true[pair["behind"]] <= pair["interval"][1]
            for pair in comparison["pairs"]
        )

    return {
        "truth of the best": picked,
        "its score": bootstrap.top[0].balanced_accuracy,
        "corrected": estimate,
        "width of the interval": high - low,
        "interval holds": low <= picked <= high,
        "classifier intervals hold": all_hold(
            comparisons.classifiers(bootstrap), GRID.classifiers, truth.mean(axis=(0, 1))
        ),
        "model intervals hold": all_hold(
            comparisons.models(bootstrap), GRID.models, truth.mean(axis=(0, 2))
        ),
        "region holds every best point": not worse[by_point == by_point.max()].any(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("kind", choices=["shuffled", "sampled"])
    parser.add_argument("trials", type=int)
    parser.add_argument("--folds", default="paper")
    parser.add_argument("--files", type=int, default=25, help="of each style, when sampled")
    parser.add_argument("--dependence", type=float, default=resampling.DEPENDENCE)
    options = parser.parse_args()
    resampling.DEPENDENCE = options.dependence
    corpus = read_corpus(options.corpus, ReadOptions(jobs=1))
    trials = [
        shuffled_trial(corpus, seed, options.folds)
        if options.kind == "shuffled"
        else sampled_trial(corpus, seed, options.folds, options.files)
        for seed in range(options.trials)
    ]
    for name in trials[0]:
        print(f"{np.mean([trial[name] for trial in trials]):6.1%}  {name}")


if __name__ == "__main__":
    main()
