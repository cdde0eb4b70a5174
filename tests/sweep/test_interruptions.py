import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

from tests.plugin_packages import write_plugin

# The gate holds the widest windows back until its file exists.
GATE = """
    import os, time

    def gate(segment):
        while segment.onset[-1] - segment.onset[0] > 48 * 4 and not os.path.exists("open"):
            time.sleep(0.05)
        return len(segment.pitch)
"""
GATED = ("sweep", "tunes", "--omega", "1-3,8", "--models", "gate")


def start(folder, *arguments, env=None):
    return subprocess.Popen(
        [sys.executable, "-m", "stylegrid", *map(str, arguments)],
        cwd=folder,
        env={**os.environ, **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def count_rows(path):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM experiments").fetchone()[0]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture
def held(corpus, tmp_path):
    """A sweep that has stored 12 experiments of 28 and waits at the gate, and its environment."""
    env = write_plugin(tmp_path / "plugin", GATE, descriptors=["gate"])
    with start(tmp_path, *GATED, env=env) as process:
        try:
            wait_until(lambda: count_rows(tmp_path / "stylegrid.db") == 12)
            yield process, env
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("send", "number", "status"), [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGKILL, -9)]
)
def test_a_stopped_sweep_resumes(stylegrid, held, stored, tmp_path, send, number, status):
    process, env = held
    children = psutil.Process(process.pid).children()
    send(process.pid, number)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == status
    assert children
    wait_until(lambda: all(map(has_ended, children)))

    (tmp_path / "open").touch()
    assert "| 12 / 28 experiments" in stylegrid(*GATED, env=env).stderr
    stylegrid(*GATED, "--db", "undisturbed.db", env=env)
    assert stored() == stored("undisturbed.db")


@pytest.mark.parametrize(
    ("command", "status", "said"), [("cancel", 1, "(cancelled)"), ("delete", 2, "was deleted")]
)
def test_a_running_sweep_stops_when_told(stylegrid, held, tmp_path, command, status, said):
    process, _ = held
    stylegrid(command, "tunes")
    (tmp_path / "open").touch()
    assert said in "".join(process.communicate(timeout=60))
    assert process.returncode == status


def test_sweeps_at_once_on_a_new_database_all_finish(corpus, db, tmp_path):
    widths = ["1-12", "1-12", "6-16"]
    processes = [start(tmp_path, "sweep", "tunes", "--omega", one, "--db", db) for one in widths]
    for process, total in zip(processes, ["780", "780", "1,210"], strict=True):
        output, errors = process.communicate(timeout=200)
        assert process.returncode == 0, errors
        assert f"{total} of {total} experiments done" in output
