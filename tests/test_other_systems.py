"""What Windows and macOS do differently, as far as Linux can be made to do it too."""

import _thread
import errno
import os
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import PureWindowsPath

import pytest
import threadpoolctl

from stylegrid import processes
from stylegrid.store.database import file_uri, open_store


def test_a_database_on_a_network_share(tmp_path):
    with open_store(path := tmp_path / "é #1.db", create=True):
        # To Windows, the first two folders are a server and its share.
        share = PureWindowsPath("/" + str(path))
    assert share.drive.startswith("\\\\")
    with closing(sqlite3.connect(f"{file_uri(share)}?mode=rw", uri=True)) as connection:
        assert connection.execute("SELECT count(*) FROM sweeps").fetchone() == (0,)
    assert file_uri(PureWindowsPath(r"C:\my music\a.db")) == "file:///C:/my%20music/a.db"


def wait_and_leave_a_mark(path):
    time.sleep(20)
    path.touch()


def test_ctrl_c_that_interrupts_no_wait_still_stops_a_pool(tmp_path):
    ctrl_c = threading.Timer(0.3, _thread.interrupt_main)
    ctrl_c.start()
    with pytest.raises(KeyboardInterrupt):
        list(processes.map_in_pool(wait_and_leave_a_mark, [tmp_path / "ended"], 2, "reading"))
    assert not (tmp_path / "ended").exists()


def threads_of_libraries_that_load_late(_):
    import sklearn.cluster  # noqa: F401

    return {library["num_threads"] for library in threadpoolctl.threadpool_info()}


def test_a_spawned_job_keeps_late_libraries_to_one_thread(monkeypatch):
    monkeypatch.setattr(processes, "FORKS", False)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "3")
    assert list(processes.map_in_pool(threads_of_libraries_that_load_late, [0], 2, "")) == [{1}]


def test_a_closed_pipe_that_is_called_an_invalid_argument():
    script = f"""if True:
        import io, sys, stylegrid.__main__ as command
        class Pipe(io.FileIO):
            def write(self, data):
                try:
                    return super().write(data)
                except BrokenPipeError:
                    raise OSError({errno.EINVAL}, "Invalid argument") from None
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(Pipe(1, "w")))
        command.main()
    """
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        command = [sys.executable, "-c", script, "--help"]
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "")


def test_redirected_errors_keep_letters_that_the_code_page_lacks(stylegrid):
    done = stylegrid("list", "--db", "ω.db", status=2, env={"PYTHONIOENCODING": "cp1252"})
    assert "ω.db: no such database" in done.stderr
