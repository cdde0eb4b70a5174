"""After each fault, work resumes within 30 s, and the results are the local pool's."""

import os
import signal
import time

import pytest

from tests.cluster.rig import LEASE, results_in
from tests.services import wait_until

GRID = ("--omega", "whole,1-6", "--models", "6,22,a=first,b=second", "--classifiers", "nn")
TOTAL = 88
SOON = 30


class Stalled:
    """A sweep in mid-run: both its processes are held at a gate, and the rest is in the queue."""

    def __init__(self, rig, tunes, expected):
        self.rig, self.expected, self.command = rig, expected, ("sweep", tunes, *GRID)
        rig.shut("first")
        rig.shut("second")
        self.worker, self.scheduler = rig.start("worker", "--jobs", 2), rig.start(*self.command)
        wait_until(lambda: rig.tries("first") and rig.tries("second"))
        wait_until(lambda: rig.status()["workers"][0]["leases"] == 2)

    def runs_all_but_the_slow_one(self):
        self.rig.open("second")
        wait_until(lambda: self.rig.status()["done"] == TOTAL - 1, SOON)

    def finishes(self, *schedulers, tries):
        self.rig.open("first")
        for scheduler in schedulers or [self.scheduler]:
            scheduler.ends()
        assert len(self.rig.tries("first")) == tries
        assert results_in(self.rig.db) == self.expected


@pytest.fixture
def stalled(rig, tunes, local_results):
    return Stalled(rig, tunes, local_results(*GRID))


def test_a_killed_pool_child(stalled, rig):
    os.kill(rig.tries("first")[0], signal.SIGKILL)
    wait_until(lambda: len(rig.tries("first")) == 2, SOON)
    stalled.runs_all_but_the_slow_one()
    stalled.finishes(tries=2)


def test_a_killed_worker_with_the_default_lease(rig, tunes, local_results):
    del rig.env["STYLEGRID_LEASE"]
    stalled = Stalled(rig, tunes, local_results(*GRID))
    stalled.worker.kill_all()
    rig.open("second")
    rig.start("worker", "--jobs", 2)
    wait_until(lambda: len(rig.tries("first")) == 2, SOON)
    stalled.finishes(tries=2)


def test_a_killed_scheduler(stalled, rig):
    stalled.scheduler.kill_all()
    # Its queue goes too, so that only the rerun can finish the sweep.
    rig.redis.client.flushall()
    rerun = rig.start(*stalled.command)
    stalled.runs_all_but_the_slow_one()
    stalled.finishes(rerun, tries=1)


def test_a_redis_restart_that_loses_the_queue(stalled, rig):
    rig.redis.stop()
    stalled.scheduler.says("Lost redis://")
    rig.redis.start()
    stalled.runs_all_but_the_slow_one()
    stalled.finishes(tries=1)
    assert "Traceback" not in stalled.worker.output and "DUMP" not in stalled.worker.output


def test_a_postgresql_restart_longer_than_a_lease(stalled, rig, postgres):
    postgres.stop()
    try:
        # This result has to wait for the database.
        rig.open("second")
        time.sleep(LEASE + 1)
    finally:
        postgres.start()
    wait_until(lambda: rig.status()["done"] == TOTAL - 1, SOON)
    stalled.finishes(tries=1)
    assert len(rig.tries("second")) == 1
    assert "Lost postgresql://" in stalled.scheduler.output
    assert "Traceback" not in stalled.worker.output


def test_two_schedulers_and_a_slow_task_that_runs_once(stalled, rig):
    started = time.monotonic()
    other = rig.start(*stalled.command)
    other.says("Another scheduler has sweep tunes")
    stalled.runs_all_but_the_slow_one()
    # An idle process is ready for it all this time.
    time.sleep(max(0, started + 1.6 * LEASE - time.monotonic()))
    status = rig.status()
    assert status["rate"] > 0 and status["seconds_left"] > 0
    assert [(worker["jobs"], worker["leases"]) for worker in status["workers"]] == [(2, 1)]
    stalled.finishes(stalled.scheduler, other, tries=1)


def test_a_leaving_worker_finishes_its_tasks(stalled, rig):
    stalled.worker.terminate()
    other = rig.start("worker", "--jobs", 1)
    wait_until(lambda: rig.status()["done"] == TOTAL - 2)
    rig.open("second")
    stalled.finishes(tries=1)
    stalled.worker.ends()
    assert len(rig.status()["workers"]) == 1
    other.send_signal(signal.SIGINT)
    other.ends(130)


@pytest.mark.parametrize("task_size", ["experiment", "point"])
def test_faulty_experiments_fail_alone_and_a_rerun_retries(rig, tunes, local_results, task_size):
    grid = ("--omega", "whole,1-3", "--models", "6,r=raising,k=killing,x=exiting")
    grid += ("--classifiers", "bayes")
    sweep = ("sweep", tunes, *grid, "--task-size", task_size)
    rig.start("worker", "--jobs", 2)
    rig.run(*sweep, status=1)
    status = rig.run("status")
    assert "25 / 28 experiments, 3 failed" in status
    assert "1 × descriptor raising raised ValueError: out of  tune" in status
    assert "its process died" in status
    # The first try, perhaps in a packed task, is not counted if it kills before it has a lease.
    packed = task_size == "point"
    assert len(rig.tries("raising")) in (3, 3 + packed)
    assert 3 <= len(rig.tries("killing")) <= 4 + packed

    (rig.folder / "mended").touch()
    if task_size == "experiment":
        assert "3 failed" in rig.run(*sweep, status=1, STYLEGRID_RETRY="no")
    rig.run(*sweep)
    assert results_in(rig.db) == local_results(*grid)
