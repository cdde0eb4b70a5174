"""How far a sweep has come, and the progress bar on standard error."""

import sys
import time
from collections import deque
from operator import add, sub
from typing import Any, NamedTuple

from tqdm import tqdm

from stylegrid.descriptors.window import Window
from stylegrid.scheduler.status import describe_pace
from stylegrid.scheduler.workload import Workload
from stylegrid.store.runs import Pace

_MEMORY = 30
"""Rates are those of about this many seconds, so they follow workers that join or leave."""


class _Measure(NamedTuple):
    """Running totals, over the time in which the sweep was working."""

    seconds: float
    experiments: float
    cost: float


class EtaEstimator:
    """Counts experiments, but measures the share done and the time left by their uneven cost.

    `overhead` is what each experiment costs beside its computation, in the workload's units.
    """

    def __init__(
        self, workload: Workload, total: int, failed: int = 0, overhead: float = 0
    ) -> None:
        self._costs = {
            window: workload.costs[window] / len(configs) + overhead
            for window, configs in workload.batches
        }
        self._left = sum(len(batch.configs) for batch in workload.batches)
        self._done, self._failed = total - self._left - failed, failed
        self._cost_left = workload.total + overhead * self._left
        # What was done before is taken to have cost the same, on average.
        self._cost = self._cost_left * total / self._left if self._left else 1
        self._asked_at, self._asked = time.monotonic(), (self._left, self._cost_left)
        self._measured = _Measure(0, 0, 0)
        self._history = deque([self._measured])

    def add(self, window: Window, done: int = 0, failed: int = 0) -> None:
        self._done += done
        self._failed += failed
        self._left -= done + failed
        self._cost_left -= self._costs.get(window, 0) * (done + failed)

    def pace(self, is_working: bool = True) -> Pace:
        """The time since the last call counts only if the sweep `is_working`, and not waiting."""
        now, history = time.monotonic(), self._history
        cost_left = max(self._cost_left, 0) if self._left > 0 else 0
        share = max(1 - cost_left / self._cost, 0)
        since = now - self._asked_at, self._asked[0] - self._left, self._asked[1] - cost_left
        self._asked_at, self._asked = now, (self._left, cost_left)
        if not is_working:
            return Pace(self._done, self._failed, share, None, None)
        latest = self._measured = _Measure(*map(add, self._measured, since, strict=True))
        if history[-1].experiments != latest.experiments:
            history.append(latest)
        while len(history) > 5 and history[1].seconds < latest.seconds - _MEMORY:
            history.popleft()
        seconds, experiments, cost = map(sub, latest, history[0], strict=True)
        rate = experiments / seconds if seconds else 0
        seconds_left = cost_left * seconds / cost if experiments and cost > 0 else None
        return Pace(self._done, self._failed, share, rate, seconds_left)


class Unmonitored(tqdm):  # type: ignore[type-arg]
    """A forked child must not inherit tqdm's monitor thread or its lock."""

    monitor_interval = 0


class Bar:
    def __init__(self, shown: bool = True) -> None:
        self._shown = shown
        self._bar: Any = None
        self._counts: tuple[int, int] | None = None

    def show(self, pace: Pace, total: int) -> None:
        if self._bar is None:
            terminal = sys.stderr.isatty()
            self._bar = Unmonitored(
                total=1,
                initial=pace.share,
                desc=describe_pace(pace, total),
                bar_format="{percentage:3.0f}%|{bar}| {desc}, {elapsed} so far",
                # A log, such as Docker's, shows nothing until a line ends.
                file=sys.stderr if terminal else _Lines(),
                mininterval=0.1 if terminal else 5,
                miniters=0,
                disable=not self._shown,
            )
        if not sys.stderr.isatty() and pace[:2] == self._counts:
            return
        self._counts = pace[:2]
        self._bar.set_description_str(describe_pace(pace, total), refresh=False)
        self._bar.n = pace.share
        self._bar.update(0)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


class _Lines:
    """Standard error, with each drawing of the bar on a line of its own."""

    def write(self, text: str) -> None:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)
