"""What the queue costs: a sweep of each task size, beside the local pool.

It starts its own Redis, PostgreSQL, Flower and one worker with a process for each core.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.measure import as_options, heading, row, run
from stylegrid.processes import usable_cores
from stylegrid.scheduler.plan import make_grid
from stylegrid.scheduler.settings import Settings
from stylegrid.worker.app import make_app
from stylegrid.worker.broker import Broker
from tests.services import Postgres, Redis, free_port, is_listening, wait_until

STYLEGRID = (sys.executable, "-m", "stylegrid")
PARTS = ("scheduler", "Redis", "PostgreSQL", "Flower", "worker")


class Timing(NamedTuple):
    """Wall-clock seconds for so many tasks, and the CPU seconds that they cost each of PARTS."""

    tasks: int
    seconds: float
    cpu: dict[str, float]

    def per_task(self, part: str) -> float:
        return self.cpu[part] / self.tasks


def time_queue(
    corpus: Path, grid: dict[str, str], task_size: str, detached: bool = False
) -> Timing:
    """The whole `sweep` command. Its CPU time is less that of a rerun, which has nothing to do."""
    with _cluster(detached) as (environment, clock):
        command = (*STYLEGRID, "sweep", corpus, *as_options(grid), "--task-size", task_size)
        before = clock()
        seconds, own = _run((*command, *["--detach"] * detached), environment)
        if detached:
            seconds += _run((*STYLEGRID, "status", "--watch"), environment)[0]
        cpu = _since(before, clock()) | {"scheduler": own - _run(command, environment)[1]}
        inspect = make_app(Broker(environment["STYLEGRID_BROKER"])).control.inspect(limit=1)
        (stats,) = inspect.stats().values()
        return Timing(sum(stats["total"].values()), seconds, cpu)


def time_local(corpus: Path, omega: str) -> float:
    """Seconds for the whole `sweep` command, on a new SQLite file."""
    with tempfile.TemporaryDirectory() as folder:
        command = (*STYLEGRID, "sweep", corpus, "--omega", omega, "--db", Path(folder) / "a.db")
        return _run(command, {"STYLEGRID_BROKER": ""})[0]


def compare(corpus: Path, omega: str = "1-100", runs: int = 3) -> None:
    """Print every figure, each from the median of `runs` by wall-clock time."""

    size = len(make_grid(Settings(corpus, omega=omega)))
    time_local(corpus, "1")  # Compiles the kernels and fills the corpus's cache.
    measures = {
        "local": lambda: Timing(0, time_local(corpus, omega), {}),
        "a task per experiment": lambda: time_queue(corpus, {"omega": omega}, "experiment"),
        "a task per point": lambda: time_queue(corpus, {"omega": omega}, "point"),
    }
    # In turn, so that a slow spell of the machine falls on all alike.
    rounds = [{name: measure() for name, measure in measures.items()} for _ in range(runs)]
    medians = {
        name: sorted((one[name] for one in rounds), key=lambda one: one.seconds)[runs // 2]
        for name in measures
    }
    local = medians.pop("local").seconds
    title = f"{size:,} experiments of {corpus.name} on the queue, with Flower"
    heading(title, "", "tasks", "seconds", "× local")
    for name, timing in medians.items():
        row(name, f"{timing.tasks:,}", f"{timing.seconds:.1f}", f"{timing.seconds / local:.2f}")
    row("local pool", "", f"{local:.1f}", "")

    heading("CPU milliseconds per task", "", *PARTS)
    for name, timing in medians.items():
        row(name, *(f"{1000 * timing.per_task(part):.3f}" for part in PARTS))

    heading("Worker cores that one core of each part can feed", "", *PARTS[:-1])
    for name, timing in medians.items():
        row(name, *(f"{timing.cpu['worker'] / max(timing.cpu[p], 0.01):.0f}" for p in PARTS[:-1]))


def large_study(corpus: Path) -> None:
    heading(f"Whole pieces of {corpus.name}, with two workers", "", "seconds", "peak MB")
    with _cluster(service=False, workers=2) as (environment, _):
        cost = run(*STYLEGRID, "sweep", corpus, "--omega", "whole", **environment)
        row("`sweep`", f"{cost.seconds:.0f}", f"{cost.megabytes:,.0f}")
        for worker in (one for one in psutil.Process().children() if "worker" in one.cmdline()):
            status = (Path(f"/proc/{one.pid}/status").read_text() for one in worker.children())
            peak = max(int(text.split("VmHWM:")[1].split()[0]) for text in status)
            row("a worker's process", "", f"{peak / 1000:,.0f}")


@contextmanager
def _cluster(
    service: bool, workers: int = 1
) -> Iterator[tuple[dict[str, str], Callable[[], dict[str, float]]]]:
    """New servers, Flower and workers, all ready: their environment, and their CPU clock."""
    with ExitStack() as stack:
        redis, postgres = (stack.enter_context(closing(kind())) for kind in (Redis, Postgres))
        environment = {"STYLEGRID_BROKER": redis.url, "STYLEGRID_DB": postgres.new_database()}
        port = free_port()
        pids = {"Redis": redis.process.pid, "PostgreSQL": postgres.pid}
        flower = (*STYLEGRID, "flower", "--port", str(port))
        worker = (*STYLEGRID, "worker", "--jobs", str(max(usable_cores() // workers, 1)))
        commands = {"worker" + "'" * at: worker for at in range(workers)} | {"Flower": flower}
        if service:
            commands["service"] = (*STYLEGRID, "scheduler")
        for part, command in commands.items():
            process = subprocess.Popen(
                command,
                env=os.environ | environment,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.STDOUT,
            )
            stack.enter_context(process)
            stack.callback(process.terminate)
            pids[part] = process.pid
        with make_app(Broker(redis.url)) as app:
            wait_until(
                lambda: is_listening(port) and len(app.control.ping(limit=workers)) == workers
            )
        yield environment, lambda: {part: _cpu_seconds(pid) for part, pid in pids.items()}


def _cpu_seconds(pid: int) -> float:
    """Of a process and its descendants, living and dead."""
    process, seconds = psutil.Process(pid), 0.0
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            seconds += sum(member.cpu_times()[:4])
    return seconds


def _since(before: dict[str, float], after: dict[str, float]) -> dict[str, float]:
    return {part: after[part] - before[part] for part in before}


def _run(command: tuple[object, ...], environment: dict[str, str]) -> tuple[float, float]:
    """Wall-clock and CPU seconds."""
    before, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    words = [str(word) for word in command]
    subprocess.run(words, env=os.environ | environment, check=True, capture_output=True)
    seconds = time.perf_counter() - start
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
