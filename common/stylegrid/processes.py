"""Process pools whose children stop with their parent."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import loky
from threadpoolctl import threadpool_limits

from stylegrid.errors import InputError, check_jobs
from stylegrid.memory import available_bytes, gigabytes

FORKS = sys.platform == "linux"
"""Forked children inherit the imports and the loaded kernels, but elsewhere forking is unsafe."""

JOB_BYTES = 100_000_000 if FORKS else 250_000_000
"""What a process takes before it is given any work."""

Value = TypeVar("Value")

_log = logging.getLogger(__name__)


def usable_cores() -> int:
    """The cores that this process may use, by affinity and CPU quota."""
    return int(loky.cpu_count())


def usable_jobs(jobs: int | None, job_bytes: float, available: float | None = None) -> int:
    """`jobs` if given, else one for each core, or as many of `job_bytes` as fit in memory."""
    check_jobs(jobs)
    wanted = jobs or usable_cores()
    available = available_bytes() if available is None else available
    fitting = max(int(available // job_bytes), 1)
    if fitting >= wanted:
        return wanted
    cause = f"each needs about {gigabytes(job_bytes)}, and {gigabytes(available)} is available"
    if jobs:
        _log.warning("%d jobs may run out of memory: %s.", jobs, cause)
    else:
        _log.warning("Running %d of %d jobs, to fit in memory: %s.", fitting, wanted, cause)
    return jobs or fitting


@contextmanager
def process_pool(
    jobs: int, prepare: Callable[..., None] | None = None, *arguments: Any
) -> Iterator[ProcessPoolExecutor]:
    """A pool of `jobs` processes that each start with `prepare(*arguments)`.

    Leaving the block kills them, so Ctrl-C never waits for a long task.
    """
    setup: dict[str, Any] = {
        "initializer": _start_child,
        "initargs": (os.getpid(), prepare, arguments),
    }
    if FORKS:
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), **setup)
    else:
        # Unlike multiprocessing's spawn, loky does not run the user's script again.
        pool = loky.ProcessPoolExecutor(jobs, **setup)
    try:
        yield pool
    except BaseException:
        # By id, since loky's processes have no `kill`.
        for child in list(pool._processes):
            with suppress(OSError):
                os.kill(child, getattr(signal, "SIGKILL", signal.SIGTERM))
        raise
    finally:
        pool.shutdown()


def map_in_pool(
    function: Callable[[Any], Value], items: Sequence[Any], jobs: int, doing: str, *start: Any
) -> Iterator[Value]:
    """`map` in a `process_pool(jobs, *start)`, with a message if one of its processes dies."""
    try:
        with process_pool(jobs, *start) as pool:
            yield from pool.map(function, items, chunksize=min(1 + len(items) // (16 * jobs), 32))
    except BrokenExecutor as error:
        raise InputError(
            f"a process that was {doing} files was killed, perhaps for memory; try --jobs 1"
        ) from error


def use_one_thread() -> None:
    """Stop the numerical libraries from starting threads in this process and its children.

    There is already a process for each core, and the order of their sums depends on the threads.
    """
    # Those that load later read these.
    for library in ("OMP", "OPENBLAS", "MKL", "BLIS"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    threadpool_limits(1)


def _start_child(parent: int, prepare: Callable[..., None] | None, arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    if prepare:
        prepare(*arguments)


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
