"""The real commands as background processes, with a plug-in that is slow or faulty on demand."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

from stylegrid.errors import InputError
from stylegrid.scheduler.status import sweep_status
from stylegrid.store.database import open_store
from stylegrid.store.results import load_results
from stylegrid.store.sweeps import find_sweep
from tests.services import wait_until

LEASE = 5
PASSWORD = "p@ss/w0rd-for-redis"

# Each acts only on whole melodies, so only one experiment of a model is affected.
PLUGIN = """
    import os, signal, time

    def acts(segment):
        return segment.onset[-1] - segment.onset[0] > 10 * 48

    def note(name):
        with open(f"{name}.log", "a") as log:
            print(os.getpid(), file=log)

    def gate(name, segment):
        if acts(segment) and os.path.exists(f"{name}.shut"):
            note(name)
            while os.path.exists(f"{name}.shut"):
                time.sleep(0.05)
        return segment.pitch.mean()

    def first(segment):
        return gate("first", segment)

    def second(segment):
        return gate("second", segment)

    def slow(segment):
        time.sleep(0.05)
        return segment.pitch.mean()

    def raising(segment):
        if acts(segment) and not os.path.exists("mended"):
            note("raising")
            raise ValueError("out of\\0 tune")
        return segment.pitch.max()

    def killing(segment):
        if acts(segment) and not os.path.exists("mended"):
            note("killing")
            os.kill(os.getpid(), signal.SIGKILL)
        return segment.pitch.min()

    def exiting(segment):
        if acts(segment) and not os.path.exists("mended"):
            raise SystemExit(3)
        return segment.pitch[0]
"""
DESCRIPTORS = ["first", "second", "slow", "raising", "killing", "exiting"]


class Process(subprocess.Popen):
    def __init__(self, command, log, **options):
        self.log = log
        with log.open("w") as file:
            words = [str(word) for word in command]
            super().__init__(words, stdout=file, stderr=file, start_new_session=True, **options)

    @property
    def output(self):
        return self.log.read_text()

    def says(self, text):
        wait_until(lambda: text in self.output or self.poll() is not None)
        assert text in self.output

    def ends(self, status=0):
        assert self.wait(120) == status, self.output
        assert "Traceback" not in self.output

    def kill_all(self):
        """kill -9 of the process and its children."""
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self.wait()


class Rig:
    """Commands that run in `folder`, on one database and one broker."""

    def __init__(self, folder, db, redis, env):
        self.folder, self.db, self.redis = folder, db, redis
        self.env = {"STYLEGRID_DB": db, "STYLEGRID_BROKER": redis.url, "STYLEGRID_LEASE": LEASE}
        self.env |= env
        self.processes = []

    def start(self, *arguments, python=("-m", "stylegrid"), **env):
        env = os.environ | {name: str(value) for name, value in (self.env | env).items()}
        log = self.folder / f"{len(self.processes)}-{arguments[0]}.txt"
        command = [sys.executable, *python, *arguments]
        self.processes.append(Process(command, log, cwd=self.folder, env=env))
        return self.processes[-1]

    def run(self, *arguments, status=0, **env):
        process = self.start(*arguments, **env)
        process.ends(status)
        return process.output

    def status(self, name=None):
        with suppress(InputError), open_store(self.db) as engine:
            return sweep_status(engine, find_sweep(engine, name))
        return {"done": 0, "failed": 0, "workers": [], "notices": []}

    def queued(self):
        """The messages in all the queues, the oldest first."""
        client = self.redis.client
        names = client.scan_iter("stylegrid.*", _type="list")
        return [message for name in names for message in client.lrange(name, 0, -1)[::-1]]

    def tries(self, descriptor):
        """The process id of each try that the descriptor has held up or spoiled."""
        log = self.folder / f"{descriptor}.log"
        return [int(line) for line in log.read_text().split()] if log.exists() else []

    def shut(self, gate):
        (self.folder / f"{gate}.shut").touch()

    def open(self, gate):
        (self.folder / f"{gate}.shut").unlink()

    def close(self):
        for process in self.processes:
            process.kill_all()
            print(f"--- {process.log.name}\n{process.output}")
        for process in self.processes:
            assert "w0rd" not in process.output


def results_in(db, name=None):
    """Every stored field of a sweep's experiments, by default the latest's."""
    with open_store(db) as engine:
        return list(load_results(engine, find_sweep(engine, name), counts=True))
