"""Time, memory and database size against the size of the corpus."""

import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks.invented import invented_corpus
from benchmarks.measure import STYLEGRID, as_options, heading, row, run
from benchmarks.plans import plan_of
from benchmarks.search import split_time
from stylegrid.processes import usable_cores
from stylegrid.scheduler.settings import Settings

REDUCED_GRID = {"omega": "4,8,16,32,64", "delta": "4,8,16"}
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

    heading(f"One huge point: ω = 16, δ = 1 on {size:,} melodies", "--jobs", "seconds", "peak MB")
    for jobs in sorted({1, usable_cores()}):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            cost = run(STYLEGRID, "sweep", corpus, "--omega", 16, "--delta", 1, "--jobs", jobs)
        row(jobs, f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}")
