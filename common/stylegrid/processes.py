"""Process pools whose children stop with their parent."""

import gc
import logging
import mmap
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import loky
import psutil
from threadpoolctl import threadpool_limits

from stylegrid.arrays import slices
from stylegrid.errors import InputError, check_jobs
from stylegrid.memory import available_bytes, gigabytes

FORKS = sys.platform == "linux"
"""Forked children inherit the imports and the loaded kernels, but elsewhere forking is unsafe."""

JOB_BYTES = 100_000_000 if FORKS else 250_000_000
"""What a process takes before it is given any work."""

_ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "VECLIB_MAXIMUM")
}


_while_waiting: ContextVar[Callable[[], None]] = ContextVar("while_waiting")
_spare = mmap.mmap(-1, 1)
"""A byte that forked children share with their parent."""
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
    """A pool of `jobs` processes that each use one thread, and start with `prepare(*arguments)`.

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
        pool = loky.ProcessPoolExecutor(jobs, env=_ONE_THREAD, **setup)
    try:
        # Forked children inherit the limit. Setting it there would first start OpenBLAS's threads.
        with threadpool_limits(1):
            # The first task starts them all. Python warns of forking beside any thread, and pandas
            # has one, in Arrow's allocator, which is safe to fork.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                pool.submit(int)
            yield pool
    except BaseException:
        # By id, since loky's processes have no `kill`.
        for child in list(pool._processes):
            with suppress(OSError):
                os.kill(child, getattr(signal, "SIGKILL", signal.SIGTERM))
        raise
    finally:
        lend_cores(0)
        pool.shutdown()


def lend_cores(count: int) -> None:
    """Let each of this process's forked jobs use so many cores beside its own, from now on."""
    _spare[0] = min(max(count, 0), 255)


def cores_at_hand() -> int:
    """In a job: its own core, and those that are lent to it because other jobs have no work."""
    return 1 + _spare[0]


def first_completed[Value](futures: Collection[Future[Value]]) -> set[Future[Value]]:
    """Wait in short spells, because on Windows Ctrl-C does not interrupt a wait."""
    while not (done := wait(futures, 0.2, FIRST_COMPLETED).done):
        pass
    return done


@contextmanager
def meanwhile(work: Callable[[], None]) -> Iterator[None]:
    """If the block comes to wait for `map_in_pool`, this process does `work` in that time."""
    token = _while_waiting.set(work)
    try:
        yield
    finally:
        _while_waiting.reset(token)


def map_in_pool[Value](
    function: Callable[[Any], Value], items: Sequence[Any], jobs: int, doing: str
) -> Iterator[Value]:
    """`map` in `jobs` processes, with a message if one dies. With one job, it is `map` itself.

    The function reaches each process once, so it may hold much.
    """
    # A service's other threads could hold a lock that the children would inherit.
    if jobs == 1 or threading.current_thread() is not threading.main_thread():
        yield from map(function, items)
        return
    size = min(1 + len(items) // (16 * jobs), 32)
    try:
        with process_pool(jobs, _take_function, function) as pool:
            waiting = deque(pool.submit(_map, items[some]) for some in slices(len(items), size))
            _while_waiting.get(lambda: None)()
            while waiting:
                yield from first_completed([waiting.popleft()]).pop().result()
    except BrokenExecutor as error:
        raise InputError(
            f"a process that was {doing} files was killed, perhaps for memory; try --jobs 1"
        ) from error


def use_one_thread() -> None:
    """Stop the numerical libraries from starting threads in this process and its children.

    There is already a process for each core, and the order of their sums depends on the threads.
    """
    # For those that load later.
    os.environ.update(_ONE_THREAD)
    threadpool_limits(1)


_function: Callable[[Any], Any]


def _take_function(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function


def _map(items: Sequence[Any]) -> list[Any]:
    return [_function(item) for item in items]


def _start_child(parent: int, prepare: Callable[..., None] | None, arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Or looking for garbage would touch, and so copy, every page of the parent.
    gc.freeze()
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    os.environ.update(_ONE_THREAD)
    if prepare:
        prepare(*arguments)


def _exit_with(parent: int) -> None:
    # On Windows, os.getppid() goes on naming a parent that has ended.
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)
