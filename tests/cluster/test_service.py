"""The scheduler service, and the page that shows its sweeps."""

import json
import os
import signal
import time

import psycopg
import pytest

from stylegrid.worker import fair_share
from tests.cluster.rig import results_in
from tests.cluster.test_faults import GRID, SOON
from tests.services import wait_until

DISK_FULL = """
    CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END $$;
    CREATE TRIGGER full_disk BEFORE INSERT ON experiments EXECUTE FUNCTION full_disk()
"""


def test_three_sweeps_and_two_services_outlast_every_fault(rig, tunes, local_results, postgres):
    rig.shut("first")
    grids = {f"seed-{seed}": (*GRID, "--seed", str(seed)) for seed in range(3)}
    for process in [
        rig.start("sweep", tunes, *grid, "--name", name, "--detach", STYLEGRID_BROKER="")
        for name, grid in grids.items()
    ]:
        process.ends()
    assert "start `stylegrid scheduler`" in rig.status()["notices"][0]
    watcher = rig.start("status", "--watch", "--json", "seed-0")
    leader = rig.start("scheduler", "-o", "out")
    worker = rig.start("worker", "--jobs", 2)
    wait_until(lambda: len(rig.tries("first")) == 2)
    other = rig.start("scheduler", "-o", "out")
    other.says("Another scheduler has sweep")

    os.kill(rig.tries("first")[0], signal.SIGKILL)
    leader.kill_all()
    worker.kill_all()
    rig.redis.stop()
    postgres.stop()
    try:
        other.says("Lost postgresql://")
    finally:
        postgres.start()
        rig.redis.start()
    again = rig.start("scheduler", "-o", "out")
    rig.open("first")
    rig.start("worker", "--jobs", 2)
    wait_until(lambda: all(rig.status(name).get("state") == "done" for name in grids), SOON)
    watcher.ends()
    assert json.loads(watcher.output.splitlines()[-1])["state"] == "done"
    wait_until(lambda: (other.output + again.output).count("The report of") == 3)
    assert len(list((rig.folder / "out").iterdir())) == 9
    for name, grid in grids.items():
        assert (
            results_in(rig.db, name)
            == results_in(rig.folder / f"out/{name}.db")
            == local_results(*grid)
        )
    for service in (other, again):
        service.terminate()
        service.ends(130)


@pytest.mark.parametrize(("stop", "goes_on"), [(signal.SIGKILL, True), (signal.SIGTERM, False)])
def test_a_service_takes_over_from_a_killed_command_but_not_a_stopped_one(
    rig, tunes, monkeypatch, stop, goes_on
):
    monkeypatch.setenv("STYLEGRID_LEASE", "3")
    attached = rig.start("sweep", tunes, "--omega", "2")
    wait_until(rig.queued)
    attached.send_signal(stop)
    attached.wait()
    assert bool(rig.queued()) == goes_on
    advice = "start `stylegrid scheduler`" if goes_on else "run it again"
    wait_until(lambda: advice in "".join(rig.status()["notices"]), SOON)


def test_a_full_disk_and_a_full_redis_are_named(rig, tunes):
    def is_named(cause):
        wait_until(
            lambda: cause in service.output and cause in "".join(rig.status()["notices"]), SOON
        )

    rig.run("sweep", tunes, "--omega", "2-5", "--detach")
    with psycopg.connect(rig.db, autocommit=True) as connection:
        connection.execute(DISK_FULL)
        service, worker = rig.start("scheduler"), rig.start("worker", "--jobs", 1)
        worker.says("Working on")
        is_named("its disk is full")
        assert "its disk is full" in worker.output
        rig.redis.client.config_set("maxmemory", 1)
        is_named("out of memory")
        time.sleep(5)
        rig.redis.client.config_set("maxmemory", 0)
        connection.execute("DROP TRIGGER full_disk ON experiments")
    wait_until(lambda: rig.status()["state"] == "done", SOON)
    assert service.output.count("out of memory") == 1
    assert "Lost" not in service.output


def test_queues_get_equal_time_and_cannot_save_it_up(monkeypatch):
    monkeypatch.setattr(fair_share, "SHARES", fair_share.TimeShares())
    order, costs, had = (
        fair_share.LeastTimeFirst(),
        {"slow": 5, "quick": 0.01},
        {"slow": 0, "quick": 0},
    )
    order.update(["idle", *costs])
    while sum(had.values()) < 200:
        # The quick sweep has no task for the first half.
        served = next(
            one
            for one in order.consume(3)
            if one == "slow" or (one == "quick" and had["slow"] >= 100)
        )
        order.rotate(served)
        fair_share.SHARES.used[served] += costs[served]
        had[served] += costs[served]
    assert had["quick"] == pytest.approx(50, abs=6)


def test_a_quick_sweep_overtakes_a_slow_one(rig, tunes):
    rig.run(
        "sweep",
        tunes,
        "--name",
        "slow",
        "--omega",
        "12-60",
        "--delta",
        "12",
        "--models",
        "slow",
        "--classifiers",
        "nn",
        "--detach",
    )
    rig.run("sweep", tunes, "--name", "quick", "--omega", "1-10", "--detach")
    rig.start("scheduler")
    rig.start("worker", "--jobs", 1)
    wait_until(lambda: rig.status("quick")["state"] == "done")
    # Task by task, the slow one would have ended long ago.
    assert 0 < rig.status("slow")["done"] < 40
