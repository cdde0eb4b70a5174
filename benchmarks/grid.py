"""The paper's whole grid: stylegrid's whole process beside scikit-learn and cKDTree."""

import tempfile
from pathlib import Path
from statistics import fmean

from benchmarks import peers
from benchmarks.measure import STYLEGRID, Cost, heading, median, row, run
from benchmarks.plans import plan_of
from stylegrid.processes import usable_cores
from stylegrid.scheduler.settings import Settings
from stylegrid.store.database import open_store
from stylegrid.store.results import load_results
from stylegrid.store.sweeps import find_sweep

PEERS = {"scikit-learn": peers.scikit_learn, "cKDTree and NumPy": peers.kd_tree}


def compare(corpus: Path, runs: int = 5, every: int = 10) -> None:
    """The peers run the middle width of each `every`, and are scaled by the number of points."""
    heading(f"The whole grid on {corpus.name}", "", "seconds", "MB", "times", "mean nn success")
    plan = plan_of(Settings(corpus))
    sample = [
        window for window in plan.grid.windows if window.omega % every == (every + 1) // 2 % every
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def sweep(label: str, cache: str, *options: str, memory: bool = False) -> Cost:
            command = [STYLEGRID, "sweep", corpus, "--db", folder / f"{label}.db", *options]
            return run(
                *command,
                memory=memory,
                STYLEGRID_CACHE=folder / cache,
                NUMBA_CACHE_DIR=folder / "kernels",
            )

        run(STYLEGRID, "inspect", corpus, STYLEGRID_CACHE=folder / "warm")
        small = ("--omega", "1", "--delta", "1")
        first, second = (sweep(label, "warm", *small) for label in ("first", "second"))
        # In turn, so that a slow spell of the machine falls on all alike.
        costs, timings = [], {rival: [] for rival in PEERS}
        for number in range(runs):
            costs.append(sweep(str(number), f"cold-{number}"))
            for rival, peer in PEERS.items():
                timings[rival] += peers.time_peer(peer, plan, sample[number::runs], usable_cores())
        ours = median(costs)
        again = sweep("cached", "cold-0", memory=True)
        stored = (folder / "0.db").stat().st_size / 1e6
        with open_store(folder / "0.db") as engine:
            results = load_results(engine, find_sweep(engine))
            accuracy = fmean(
                one.accuracy or 0
                for one in results
                if one.classifier == "nn" and one.window in sample
            )
    row("stylegrid", f"{ours.seconds:.2f}", f"{again.megabytes:.0f}", 1, f"{accuracy:.2%}")
    for rival, points in timings.items():
        seconds = fmean(one.seconds for one in points) * len(plan.grid.windows) / usable_cores()
        row(
            rival,
            f"{seconds:.0f}",
            "",
            f"{seconds / ours.seconds:.1f}",
            f"{fmean(one.nn_accuracy for one in points):.2%}",
        )
    print(f"\nWith the files' melodies cached: {again.seconds:.2f} s. Database: {stored:.0f} MB.")
    print(f"Compiling, in a first run: {first.seconds - second.seconds:.1f} s.")
