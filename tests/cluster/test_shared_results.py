import multiprocessing
import time

from stylegrid.experiment.result import Result
from stylegrid.worker import shared_results
from stylegrid.worker.shared_results import SharedResults

FORKING = multiprocessing.get_context("fork")


def results(omega):
    return [Result(omega, 1.0, "22", "nn", [3, 4], 0.5, counts=b"\0\1")]


def computing(shared, seconds):
    """Another process, once it has begun to compute."""
    begun = FORKING.Event()

    def compute():
        begun.set()
        time.sleep(seconds)
        return results(1)

    process = FORKING.Process(target=shared.get, args=("point", compute))
    process.start()
    assert begun.wait(30)
    return process


def test_a_process_waits_for_the_one_that_computes():
    process = computing(shared := SharedResults(), 0.3)
    assert shared.get("point", lambda: results(2)) == results(1)
    process.join()


def test_a_killed_process_holds_up_no_other():
    process = computing(shared := SharedResults(), 600)
    process.kill()
    assert shared.get("point", lambda: results(2)) == results(2)
    process.join()


def test_keys_that_share_a_slot_keep_their_own_results(monkeypatch):
    monkeypatch.setattr(shared_results, "_SLOTS", 1)
    shared = SharedResults()
    for omega in (100_000, 2, 100_000):
        assert shared.get(str(omega), lambda omega=omega: results(omega)) == results(omega)
