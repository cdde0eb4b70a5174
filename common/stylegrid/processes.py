"""Process pools whose children stop with their parent."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

import loky

from stylegrid.errors import check_jobs


def usable_cores(jobs: int | None = None) -> int:
    """`jobs` if given, else the cores that this process may use, by affinity and CPU quota."""
    check_jobs(jobs)
    return jobs or int(loky.cpu_count())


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
    if sys.platform == "linux":
        # Forked children inherit the imports and the loaded kernels, which saves a second.
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), **setup)
    else:
        # Unlike multiprocessing's spawn, loky does not run the user's script again.
        pool = loky.ProcessPoolExecutor(jobs, **setup)
    try:
        yield pool
    except BaseException:
        for child in list(pool._processes.values()):
            child.kill()
        raise
    finally:
        pool.shutdown()


def _start_child(parent: int, prepare: Callable[..., None] | None, arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    if prepare:
        prepare(*arguments)


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
