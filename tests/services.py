"""Real servers on free loopback ports. A missing program skips a test, and fails it in CI."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest
import redis


def lacks(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if not found:
        lacks(f"needs {name}, which is not installed")
    return found


def obeying_permissions():
    """What to start a command with. Root may read and write anything, unless it gives that up."""
    if os.geteuid():
        return []
    return [program("setpriv"), "--bounding-set=-dac_override,-dac_read_search"]


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def postgres_programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return Path(program("initdb", *debian)).resolve().parent


class Postgres:
    def __init__(self):
        self.programs = postgres_programs()
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="stylegrid-postgres-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self.port = free_port()
        self.run("initdb", "-U", "stylegrid", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        self.start()

    def run(self, name, *arguments):
        command = [self.programs / name, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder}"
        self.run("pg_ctl", "-w", "-l", self.folder / "log", "-o", options, "start")

    @property
    def pid(self):
        return int((self.folder / "data" / "postmaster.pid").read_text().split()[0])

    def stop(self):
        self.run("pg_ctl", "-w", "-m", "immediate", "stop")

    def new_database(self):
        """The URL of an empty database."""
        server, name = f"postgresql://stylegrid@127.0.0.1:{self.port}", f"d{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)


class Redis:
    """It keeps nothing on disk, so a restart loses every queue."""

    def __init__(self, password="", *options):
        self.port, self.password = free_port(), password
        self.url = f"redis://:{quote(password, safe='')}@127.0.0.1:{self.port}/0"
        self.command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port)]
        self.command += ["--save", "", "--requirepass", password, *map(str, options)]
        self.client = redis.Redis(port=self.port, host="127.0.0.1", password=password or None)
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.port))

    def stop(self):
        self.process.kill()
        self.process.wait()

    close = stop


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.1)
    return value
