"""What the queue costs: a sweep beside as many no-op Celery tasks, and beside the local pool.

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

from benchmarks.measure import as_options, heading, row
from stylegrid.processes import usable_cores
from stylegrid.scheduler.plan import make_grid
from stylegrid.scheduler.queue.messages import Queue
from stylegrid.scheduler.settings import Settings
from stylegrid.worker.app import IDLE_QUEUE, make_app
from stylegrid.worker.broker import Broker
from tests.services import Postgres, Redis, free_port, is_listening, wait_until

STYLEGRID = (sys.executable, "-m", "stylegrid")
PARTS = ("scheduler", "Redis", "PostgreSQL", "Flower", "worker")
_NO_OP_WORKER = """
import sys
from stylegrid.worker.app import make_app
from stylegrid.worker.broker import Broker
from stylegrid.worker.serve import run_celery

app = make_app(Broker())
@app.task(name="nothing")
def nothing(number):
    pass
run_celery(app, "no-op@here", lambda: int(sys.argv[1]), set)
"""


class Timing(NamedTuple):
    """Wall-clock seconds for so many tasks, and the CPU seconds that they cost each of PARTS."""

    tasks: int
    seconds: float
    cpu: dict[str, float]

    def per_task(self, part: str) -> float:
        return self.cpu[part] / self.tasks


def time_no_ops(tasks: int, in_bulk: bool) -> Timing:
    """Tasks that do nothing, sent by Celery's own call or `in_bulk` as the scheduler sends them."""
    worker = (sys.executable, "-c", _NO_OP_WORKER, str(usable_cores()))
    with _cluster(worker) as (environment, clock):
        broker = Broker(environment["STYLEGRID_BROKER"])
        queue, app = Queue(broker, IDLE_QUEUE), make_app(broker)
        before, own, start = clock(), time.process_time(), time.perf_counter()
        if in_bulk:
            queue.send([([number], str(number)) for number in range(tasks)], "nothing")
        else:
            with app.producer_or_acquire() as producer:
                for number in range(tasks):
                    app.send_task("nothing", [number], producer=producer, ignore_result=True)
        while queue.length():
            time.sleep(0.02)
        seconds, own = time.perf_counter() - start, time.process_time() - own
        app.close()
        return Timing(tasks, seconds, _since(before, clock()) | {"scheduler": own})


def time_queue(
    corpus: Path, grid: dict[str, str], task_size: str, detached: bool = False
) -> Timing:
    """The whole `sweep` command. Its CPU time is less that of a rerun, which has nothing to do."""
    with _cluster((*STYLEGRID, "worker"), detached) as (environment, clock):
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
        "no-op tasks, by send_task": lambda: time_no_ops(size, in_bulk=False),
        "no-op tasks, in bulk": lambda: time_no_ops(size, in_bulk=True),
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
    no_ops = {name: timing for name, timing in medians.items() if name.startswith("no-op")}
    sweeps = {name: timing for name, timing in medians.items() if name not in no_ops}
    bases = [*(timing.seconds for timing in no_ops.values()), local]
    title = f"{size:,} experiments of {corpus.name} on the queue, with Flower"
    heading(title, "", "tasks", "seconds", "× no-op by send_task", "× no-op in bulk", "× local")
    for name, timing in (no_ops | sweeps).items():
        ratios = (f"{timing.seconds / base:.2f}" for base in bases)
        row(name, f"{timing.tasks:,}", f"{timing.seconds:.1f}", *ratios)
    row("local pool", "", f"{local:.1f}", "", "", "")

    heading("CPU milliseconds per task", "", *PARTS)
    for name, timing in (no_ops | sweeps).items():
        row(name, *(f"{1000 * timing.per_task(part):.3f}" for part in PARTS))

    heading("Worker cores that one core of each part can feed", "", *PARTS[:-1])
    for name, timing in sweeps.items():
        row(name, *(f"{timing.cpu['worker'] / max(timing.cpu[p], 0.01):.0f}" for p in PARTS[:-1]))


@contextmanager
def _cluster(
    worker: tuple[str, ...], service: bool = False
) -> Iterator[tuple[dict[str, str], Callable[[], dict[str, float]]]]:
    """New servers, Flower and a worker, all ready: their environment, and their CPU clock."""
    with ExitStack() as stack:
        redis, postgres = (stack.enter_context(closing(kind())) for kind in (Redis, Postgres))
        environment = {"STYLEGRID_BROKER": redis.url, "STYLEGRID_DB": postgres.new_database()}
        port = free_port()
        pids = {"Redis": redis.process.pid, "PostgreSQL": postgres.pid}
        flower = (*STYLEGRID, "flower", "--port", str(port))
        commands = {"worker": worker, "Flower": flower}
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
            wait_until(lambda: is_listening(port) and app.control.ping(limit=1))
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
