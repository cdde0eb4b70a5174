from types import SimpleNamespace

import numpy as np
import pytest

from stylegrid.experiment.grid import Batch, Grid, make_windows
from stylegrid.scheduler import progress
from stylegrid.scheduler.workload import Workload
from tests.tunes import melody_of, random_notes


@pytest.mark.parametrize("waits_after", [0, 3, 50])
def test_the_time_left_does_not_count_waiting(monkeypatch, waits_after):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    # Wider than the melody, so that every point costs the same.
    grid = Grid(make_windows("101-200", "1"), ("6",), ("nn",))
    melodies = [melody_of(random_notes(np.random.default_rng(0), 4))]
    workload = Workload(melodies, [Batch(window, grid.configs) for window in grid.windows], 1)
    estimator = progress.EtaEstimator(workload, 100)
    for done, window in enumerate(grid.windows):
        if done == waits_after:
            clock.now += 3600
            pace = estimator.pace(is_working=False)
            assert (pace.rate, pace.seconds_left) == (None, None)
        clock.now += 20
        estimator.add(window, done=1)
        assert estimator.pace().seconds_left == pytest.approx(20 * (99 - done))
