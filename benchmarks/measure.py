"""Timing whole processes, and printing tables."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

CORPORA = Path(__file__).resolve().parents[2] / "shared/corpora"
STYLEGRID = str(Path(sys.executable).with_name("stylegrid"))


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the process and its children together, with shared pages counted once."""


def run(*command: object, memory: bool = True, **environment: object) -> Cost:
    """Run a command to its end, with some more environment variables.

    Watching its `memory` takes a few percent of the cores from it.
    """
    # The user's own database and broker must not be touched.
    settings = {"STYLEGRID_DB": "", "STYLEGRID_BROKER": "", **environment}
    env = os.environ | {name: str(value) for name, value in settings.items()}
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = psutil.Popen(
            [*map(str, command)], env=env, stdout=subprocess.DEVNULL, stderr=errors
        )
        peaks, ended = [0], threading.Event()

        def sample() -> None:
            while memory and not ended.wait(0.2):
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    sizes = [member.memory_full_info() for member in family]
                    peaks.append(sum(getattr(size, "pss", size.rss) for size in sizes))

        threading.Thread(target=sample).start()
        status = process.wait()
        seconds = time.perf_counter() - start
        ended.set()
        if status:
            errors.seek(0)
            raise RuntimeError(f"{command} ended with {status}: {errors.read()}")
    return Cost(seconds, max(peaks) / 1e6)


def as_options(grid: dict[str, str]) -> list[str]:
    return [word for name, value in grid.items() for word in (f"--{name}", value)]


def median(costs: Sequence[Cost]) -> Cost:
    """The middle time, with the highest peak."""
    return Cost(sorted(costs)[len(costs) // 2].seconds, max(cost.megabytes for cost in costs))


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
