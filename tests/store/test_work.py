"""Runs, tasks, leases and heartbeats."""

import pytest

from stylegrid.experiment.grid import Batch
from stylegrid.store import schema
from stylegrid.store.leases import Leases, fail_orphans
from stylegrid.store.results import load_results, save_results
from stylegrid.store.runs import (
    LeaseLost,
    Pace,
    acquire_lease,
    cancel_sweep,
    finish_run,
    latest_pace,
    open_runs,
    record_pace,
    renewing_lease,
)
from stylegrid.store.sweeps import delete_sweep, state_of
from stylegrid.store.tasks import Task, add_tasks, load_tasks
from stylegrid.store.workers import Worker, live_workers, record_heartbeat, sign_off
from tests.store.made_up import failure_of, results_for

PACE = Pace(1, 0, 0.5, 2.0, 3.0, ("slow",))
FIRST = 2**62
LAPSED = -1


@pytest.fixture
def sweep(start):
    return start()


@pytest.fixture
def run(engine, sweep):
    """A run with a task for each of the four points."""
    run = acquire_lease(engine, sweep, "leader", 60)
    batches = (Batch(window, sweep.grid.configs) for window in sweep.grid.windows)
    with renewing_lease(engine, run, PACE) as connection:
        add_tasks(connection, sweep.id, [Task(*pair) for pair in enumerate(batches, FIRST)])
    return run


def test_one_scheduler_leads_until_its_lease_lapses(engine, sweep, run):
    assert acquire_lease(engine, sweep, "other", 60) is None
    record_pace(engine, sweep, PACE._replace(done=7))
    assert latest_pace(engine, sweep)[0] == PACE
    Leases(engine, "worker", 1).claim(FIRST)
    new = acquire_lease(engine, sweep, "other", LAPSED)
    assert open_runs(engine) == [new] and new.queue != run.queue
    assert [task.id for task in load_tasks(engine, sweep.id)] == [FIRST]
    with pytest.raises(LeaseLost), renewing_lease(engine, run, PACE):
        pass
    finish_run(engine, run, sweep)
    assert state_of(engine, sweep) == "running"
    finish_run(engine, new, sweep)
    assert state_of(engine, sweep) == "done" and not open_runs(engine)


def test_a_task_has_one_holder_and_lands_once(engine, sweep, run):
    ours, theirs = Leases(engine, "worker", 1), Leases(engine, "worker", 2)
    assert ours.claim(FIRST) and ours.claim(FIRST) and not theirs.claim(FIRST)
    results = results_for(sweep)
    save_results(engine, sweep.study, [failure_of(results[0])])
    ours.finish([FIRST], sweep.study, results[:2])
    assert not theirs.claim(FIRST)
    theirs.finish(
        [FIRST + 1, FIRST + 2], sweep.study, results_for(sweep, 0.9)[:2] + results[2:6] * 2
    )
    assert list(load_results(engine, sweep, counts=True)) == results[:6]
    assert [(task.id, task.worker) for task in load_tasks(engine, sweep.id)] == [(FIRST + 3, None)]


def test_a_failure_keeps_the_healthy_results(engine, sweep, run):
    good, bad, *_ = results_for(sweep)
    leases = Leases(engine, "worker", 1)
    leases.claim(FIRST)
    leases.fail(FIRST, sweep.study, [good, failure_of(bad)])
    task = load_tasks(engine, sweep.id)[0]
    assert (task.batch.configs, task.cause) == ((bad[2:4],), "it broke")
    assert list(load_results(engine, sweep, counts=True)) == [good]
    assert not leases.claim(FIRST)


def test_only_a_dead_process_loses_its_task(engine, sweep, run):
    for task, holder in enumerate([("worker", 1), ("worker", 2), ("other", 2)], FIRST):
        Leases(engine, *holder).claim(task)
    fail_orphans(engine, "worker", lambda process: process == 1, "died")
    assert [task.cause for task in load_tasks(engine, sweep.id)] == [None, "died", None, None]


def test_cancel_lets_only_started_tasks_finish(engine, sweep, run):
    leases, results = Leases(engine, "worker", 1), results_for(sweep)
    leases.claim(FIRST)
    assert cancel_sweep(engine, sweep) and not cancel_sweep(engine, sweep)
    assert not leases.claim(FIRST + 1) and acquire_lease(engine, sweep, "leader", LAPSED) is None
    leases.finish([FIRST], sweep.study, results[:2])
    leases.finish([FIRST + 1], sweep.study, results[2:4])
    finish_run(engine, run, sweep)
    assert state_of(engine, sweep) == "cancelled"
    assert list(load_results(engine, sweep, counts=True)) == results[:2]


def test_a_result_for_a_deleted_sweep_is_dropped(engine, sweep, run):
    leases, (good, bad, *_) = Leases(engine, "worker", 1), results_for(sweep)
    leases.claim(FIRST)
    delete_sweep(engine, sweep)
    leases.finish([FIRST], sweep.study, [good, bad])
    leases.fail(FIRST, sweep.study, [good, failure_of(bad)])
    assert not list(load_results(engine, sweep))


@pytest.mark.parametrize(
    ("needs", "release"),
    [
        (["one", 1, ["6"], ["nn"]], "0.1.0"),
        (["one", 1, ["6"], ["nn"], 10**8], "0.1.0"),
        (["one", {"stylegrid": "9.0"}, *"a form yet to come"], "9.0"),
    ],
)
def test_a_run_of_any_other_release_is_known_as_such(engine, run, needs, release):
    with engine.begin() as connection:
        connection.execute(schema.runs.update().values(needs=needs))
    assert [(one.sweep_name, one.release) for one in open_runs(engine)] == [("one", release)]


def test_the_first_release_is_known_by_its_heartbeat_and_refuses_our_runs(engine, run):
    record_heartbeat(engine, Worker("id", "1@host", 2, {}))
    with engine.begin() as connection:
        connection.execute(schema.workers.update().values(refusals={}))
        _, method_version, _, _, _ = connection.execute(schema.runs.select()).one().needs
    assert [worker.release for worker in live_workers(engine, 60)] == ["0.1.0"]
    # Its workers compare this with their own, and print both.
    assert method_version != 1 and run.release in str(method_version)


def test_a_worker_is_live_for_a_lease_or_until_it_signs_off(engine):
    worker = Worker("id", "1@host", 2, {"sweep": "why"}, "its disk is full")
    record_heartbeat(engine, worker._replace(refusals={}))
    record_heartbeat(engine, worker)
    assert live_workers(engine, 60) == [worker] and not live_workers(engine, LAPSED)
    sign_off(engine, worker)
    assert not live_workers(engine, 60)
