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
from tests.tunes import write_corpus

# The gate holds the widest windows back until its file exists.
GATE = """
    import os, time

    def gate(segment):
        while segment.onset[-1] - segment.onset[0] > 48 * 4 and not os.path.exists("open"):
            time.sleep(0.05)
        return len(segment.pitch)
"""
GATED = ("sweep", "tunes", "--omega", "1-3,8", "--models", "gate")


def start(folder, *arguments, env=None, python=("-m", "stylegrid")):
    return subprocess.Popen(
        [sys.executable, *python, *map(str, arguments)],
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


@pytest.mark.parametrize("replaced", [False, True])
def test_a_sweep_whose_database_went_away_stops(stylegrid, held, stored, tmp_path, replaced):
    process, _ = held
    (tmp_path / "stylegrid.db").unlink()
    if replaced:
        write_corpus(tmp_path / "other/tunes", seed=1)
        stylegrid("sweep", "other/tunes", "--omega", "2")
    (tmp_path / "open").touch()
    assert "removed or replaced" in process.communicate(timeout=60)[1]
    assert process.returncode == 2
    assert count_rows(tmp_path / "stylegrid.db") == (20 if replaced else None)
    assert (tmp_path / "stylegrid.db").exists() == replaced


def test_a_widened_sweep_is_not_done_when_its_first_command_is(stylegrid, held, tmp_path):
    first, env = held
    wider = ("sweep", "tunes", "--name", "tunes", "--omega", "1-3,8", "--models", "gate,6")
    with start(tmp_path, *wider, env=env) as second:
        wait_until(lambda: "/ 56 experiments" in stylegrid("status").stdout)
        second.kill()
    (tmp_path / "open").touch()
    assert "28 of 28 experiments done" in first.communicate(timeout=60)[0]
    assert first.returncode == 0
    assert "Cancelled sweep tunes" in stylegrid("cancel").stderr


def test_ctrl_c_in_a_pool_that_is_spawned(corpus, tmp_path):
    env = write_plugin(tmp_path / "plugin", GATE, descriptors=["gate"])
    spawning = "import stylegrid.processes as p, stylegrid.__main__ as m; p.FORKS = False; m.main()"
    with start(tmp_path, *GATED, env=env, python=("-c", spawning)) as process:
        wait_until(lambda: count_rows(tmp_path / "stylegrid.db") == 12)
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130


def test_children_end_with_a_killed_parent_whose_id_they_keep_as_on_windows(corpus, tmp_path):
    env = write_plugin(tmp_path / "plugin", GATE, descriptors=["gate"])
    keeping = "import os, stylegrid.__main__ as m; os.getppid = lambda id=os.getpid(): id; m.main()"
    with start(tmp_path, *GATED, env=env, python=("-c", keeping)) as process:
        wait_until(lambda: count_rows(tmp_path / "stylegrid.db") == 12)
        children = psutil.Process(process.pid).children()
        process.kill()
    assert children
    wait_until(lambda: all(map(has_ended, children)))


@pytest.mark.parametrize("module", ["click", "numpy._core.multiarray", "sqlalchemy.sql", "numba"])
def test_ctrl_c_during_an_import(corpus, tmp_path, module):
    interrupting = (
        "import signal, sys; from stylegrid.__main__ import main; sys.addaudithook(lambda event, "
        f"given: event == 'import' and given[0] == {module!r} and signal.raise_signal(2)); main()"
    )
    process = start(tmp_path, "sweep", "tunes", python=("-c", interrupting))
    assert process.communicate(timeout=60)[1].strip().endswith("stylegrid: interrupted")
    assert process.returncode == 130
