"""Time, memory and database size against the size of the corpus."""

import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks.cases import REDUCED_GRID
from benchmarks.invented import invented_corpus
from benchmarks.measure import STYLEGRID, as_options, heading, row, run
from benchmarks.plans import plan_of
from benchmarks.search import split_time
from stylegrid.processes import usable_cores
from stylegrid.scheduler.settings import Settings

SIZES = (100, 300, 1000, 3000, 10_000)


def compare() -> None:
    columns = ("read, s", "sweep, s", "peak MB", "database MB", "search, CPU s", "the rest, CPU s")
    heading("The reduced grid on invented corpora", "melodies", *columns, "pairs, millions")
    for size in SIZES:
        corpus = invented_corpus(size)
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            read = run(STYLEGRID, "inspect", corpus, STYLEGRID_CACHE="cache")
            sweep = run(
                STYLEGRID, "sweep", corpus, *as_options(REDUCED_GRID), STYLEGRID_CACHE="cache"
            )
            stored = Path("stylegrid.db").stat().st_size / 1e6
        plan = plan_of(Settings(corpus, **REDUCED_GRID))
        split = split_time(plan, plan.grid.windows)
        figures = (
            read.seconds,
            sweep.seconds,
            round(sweep.megabytes),
            stored,
            split.search,
            split.rest,
        )
        row(
            f"{size:,}",
            *(f"{x:,.2f}".removesuffix(".00") for x in figures),
            f"{split.pairs / 1e6:,.0f}",
        )
    huge_point(corpus, "6,7,10,13,22")


def huge_point(corpus: Path, models: str) -> None:
    heading(f"ω = 16, δ = 1 on {corpus.name}, with {models}", "--jobs", "seconds", "peak MB")
    run(STYLEGRID, "inspect", corpus)
    for jobs in sorted({1, usable_cores()}):
        options = {"omega": 16, "delta": 1, "models": models, "jobs": jobs}
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            cost = run(STYLEGRID, "sweep", corpus, *as_options(options))
        row(jobs, f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}")
