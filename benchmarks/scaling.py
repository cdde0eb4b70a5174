"""Time and memory against the size of the corpus, and on inputs that could be slow."""

import tempfile
import time
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.invented import invented_corpus
from benchmarks.measure import STYLEGRID, Cost, as_options, heading, median, row, run
from stylegrid import api
from stylegrid.classifiers.folded_data import FoldedData
from stylegrid.classifiers.registry import resolve_classifier
from stylegrid.corpus.copies import pairs_of_copies
from stylegrid.corpus.fingerprints import make_fingerprint
from stylegrid.descriptors.table import unnamed_table
from stylegrid.processes import usable_cores

WHOLE_PIECES = {"omega": "whole"}
RIDGE = {"parts": "all", "omega": "16,whole", "delta": "16"}
RIDGE |= {"models": "ngrams+vertical", "classifiers": "ridge"}


def many_melodies() -> None:
    def commands(corpus: Path) -> dict[str, list[object]]:
        return {
            "`inspect`, nothing cached": ["inspect", corpus],
            "`train`": ["train", corpus, "-o", "model"],
            "`classify`": ["classify", "model", corpus],
            "`sweep --omega whole`": ["sweep", corpus, *as_options(WHOLE_PIECES)],
            "`report`": ["report"],
        }

    sizes = (10_000, 100_000)
    _table("Short melodies", {n: commands(invented_corpus(n, short=True)) for n in sizes})


def many_segments() -> None:
    sweeps = {
        n: {"`sweep`": ["sweep", invented_corpus(n, 4), *as_options(RIDGE)]} for n in (200, 2000)
    }
    _table("Four voices, with ridge at ω = 16 and whole", sweeps)


def many_voices() -> None:
    trains = {n: {"`train`": ["train", invented_corpus(n, 4), "-o", "m"]} for n in (2000, 20_000)}
    _table("Four voices, from unread files", trains)


def new_melodies(corpus: Path) -> None:
    heading(f"`classify` on {corpus.name}, as unread files", "model", "seconds", "files a second")
    count = sum(path.is_file() for path in corpus.glob("*/*"))
    for model in ("everything", "broad"):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            run(STYLEGRID, "train", corpus, "--model", model, "-o", "model")
            command = STYLEGRID, "classify", "model", corpus
            cost = median([run(*command, memory=False, STYLEGRID_CACHE=n) for n in range(5)])
        row(model, f"{cost.seconds:.2f}", f"{count / cost.seconds:.0f}")


def _table(title: str, by_size: dict[int, dict[str, list[object]]]) -> None:
    columns: list[dict[str, Cost]] = []
    for commands in by_size.values():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            columns.append(
                {
                    name: run(STYLEGRID, *one, STYLEGRID_CACHE="cache")
                    for name, one in commands.items()
                }
            )
    heading(f"{title}: seconds (peak MB)", "", *(f"{size:,}" for size in by_size), "times")
    for name in columns[0]:
        costs = [column[name] for column in columns]
        cells = (f"{cost.seconds:.1f} ({cost.megabytes:,.0f})" for cost in costs)
        row(name, *cells, f"{costs[-1].seconds / costs[0].seconds:.1f}")


def awkward_cases(corpora: Path) -> None:
    heading("Awkward inputs: seconds", "", "usual", "awkward", "times")
    for name, (usual, awkward) in {
        "copies among 2,000 and 8,000 near variants": map(_near_variants, (2000, 8000)),
        "`nn` on 20,000 rows, and with one value far out": map(_far_out, (0, 1e9)),
        "`knn` on the 21 collections of `sources`, k = 5 and 1,000": (
            _many_neighbours(corpora / "sources", k) for k in (5, 1000)
        ),
    }.items():
        row(name, f"{usual:.3g}", f"{awkward:.3g}", f"{awkward / usual:.1f}")


def _near_variants(count: int) -> float:
    """Each shares many of its runs of intervals with many others, but half with none."""
    rng = np.random.default_rng(0)
    tunes = np.tile(60 + rng.integers(-6, 7, 200), (count, 1))
    tunes += rng.integers(1, 4, tunes.shape) * (rng.random(tunes.shape) < 0.08)
    onsets = 6 * np.arange(200)
    fingerprints = [make_fingerprint(onsets, tune, 1.0 * onsets, tune, None) for tune in tunes]
    return _seconds(lambda: list(pairs_of_copies(fingerprints)))


def _far_out(value: float) -> float:
    values = np.random.default_rng(0).normal(size=(20_000, 22)).cumsum(axis=0)
    values[777, 3] += value
    files = np.arange(1000)
    folds = 20 * np.arange(1001), files % 2, 2, files // 2 % 10 == np.arange(10)[:, None]
    data = FoldedData(unnamed_table(values), *folds, np.array([6, 7, 10, 13, 22]))
    return _seconds(lambda: resolve_classifier("nn").predict_folds(replace(data)))


def _many_neighbours(corpus: Path, k: int) -> float:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        api.labels(corpus, style="folder:2", output="labels.csv")
        options = {"omega": 32, "delta": 32, "classifiers": f"knn:k={k}"}
        return run(STYLEGRID, "sweep", "labels.csv", *as_options(options), memory=False).seconds


def _seconds(call) -> float:
    """The least of five."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def huge_point(corpus: Path, models: str) -> None:
    heading(f"ω = 16, δ = 1 on {corpus.name}, with {models}", "--jobs", "seconds", "peak MB")
    run(STYLEGRID, "inspect", corpus)
    for jobs in sorted({1, usable_cores()}):
        options = {"omega": 16, "delta": 1, "models": models, "jobs": jobs}
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            cost = run(STYLEGRID, "sweep", corpus, *as_options(options))
        row(jobs, f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}")
