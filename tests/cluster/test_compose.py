"""The compose files, with each service's own command run as a local process.

Only what a container would supply is changed: host names, ports and mounted paths.
"""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
import redis

from tests.cluster.rig import Process, results_in
from tests.services import free_port, postgres_programs, program, wait_until

ROOT = Path(__file__).parents[2]
CLUSTER = {
    "COMPOSE_FILE": os.pathsep.join(["docker-compose.yml", "docker-compose.cluster.yml"]),
    "CLUSTER_ADDRESS": "127.0.0.1",
}
IS_ROOT = os.geteuid() == 0


def services_with(**settings):
    command = [program("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    done = subprocess.run(command, cwd=ROOT, env=settings, capture_output=True, text=True)
    if done.returncode:
        raise ValueError(done.stderr)
    return json.loads(done.stdout.replace("$$", "$"))["services"]


class Host:
    def __init__(self, corpus):
        # Not pytest's folder, which PostgreSQL's user could not enter.
        self.folder = Path(tempfile.mkdtemp(prefix="stylegrid-compose-"))
        self.folder.chmod(0o777)
        self.ports = {usual: free_port() for usual in ("6379", "5432", "5555")}
        self.places = {usual: str(port) for usual, port in self.ports.items()} | {
            "0.0.0.0": "127.0.0.1",
            "/var/lib/postgresql/data": str(self.folder / "database"),
            "/corpus": str(corpus),
            **{path: f"{self.folder}{path}" for path in ("/results", "/owner", "/secrets")},
            "/tmp/healthy": str(self.folder / "healthy"),
        }
        (self.folder / "secrets").mkdir()
        programs = [Path(sys.executable).parent, postgres_programs(), os.environ["PATH"]]
        self.env = os.environ | {"PATH": os.pathsep.join(map(str, programs))}
        self.processes = []

    def localised(self, text):
        pattern = "|".join(map(re.escape, self.places))
        return re.sub(pattern, lambda found: self.places[found[0]], text)

    def options(self, service):
        env = {name: self.localised(value) for name, value in service["environment"].items()}
        user = "nobody" if IS_ROOT and service.get("user") == "postgres" else None
        return {"env": self.env | env, "cwd": self.folder, "user": user}

    def start(self, service):
        image = ["stylegrid"] if service["image"] == "stylegrid" else []
        entrypoint = service["entrypoint"] if service["entrypoint"] is not None else image
        command = map(self.localised, [*entrypoint, *(service["command"] or [])])
        log = self.folder / f"{len(self.processes)}.txt"
        self.processes.append(Process(command, log, **self.options(service)))
        return self.processes[-1]

    def make_secrets(self, services):
        """The URLs that the services get, by their files' names."""
        self.start(services["secrets"]).ends()
        files = list((self.folder / "secrets").glob("*-url"))
        for file in files:
            file.write_text(
                file.read_text()
                .replace("@redis:", "@127.0.0.1:")
                .replace("@postgres:", "@127.0.0.1:")
            )
        return {file.name: file.read_text().strip() for file in files}

    def is_healthy(self, service):
        kind, *words = map(self.localised, service["healthcheck"]["test"])
        options = self.options(service) | {"shell": kind == "CMD-SHELL", "capture_output": True}
        return subprocess.run(words, **options).returncode == 0

    def up(self, *services):
        assert not any(map(self.is_healthy, services))
        processes = [self.start(service) for service in services]
        for service in services:
            wait_until(lambda service=service: self.is_healthy(service))
        return processes

    def down(self):
        for process in reversed(self.processes):
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill_all()

    def close(self):
        self.down()
        outputs = "\n".join(process.output for process in self.processes)
        shutil.rmtree(self.folder)
        print(outputs)
        assert "w0rd" not in outputs


@pytest.fixture
def host(tunes):
    program("redis-server")
    with closing(Host(tunes)) as host:
        yield host


def test_the_defaults_are_safe():
    services = services_with()
    published = {name: one["ports"] for name, one in services.items() if "ports" in one}
    assert list(published) == ["flower"]
    assert [port["host_ip"] for port in published["flower"]] == ["127.0.0.1"]
    assert {name for name, one in services.items() if one.get("restart", "no") == "no"} == {
        "secrets",
        "submit",
    }
    assert services["worker"]["command"][:3] == ["worker", "--jobs", "1"]
    assert services["submit"]["environment"]["STYLEGRID_RETRY"] == "no"
    others = services_with(CORPUS=str(ROOT), SWEEP_OPTIONS="--omega 4", RETRY="yes")
    assert [name for name in services if services[name] != others[name]] == ["submit"]
    assert {volume["type"] for volume in services["postgres"]["volumes"]} == {"volume"}
    corpus = services["submit"]["volumes"][0]
    assert corpus["read_only"] and not corpus["bind"].get("create_host_path")
    assert Path(corpus["source"]).is_dir()


def test_the_services_sweep_a_corpus_into_the_output_folder(host, tunes, local_results):
    grid = ("--omega", "2-4", "--models", "6,22")
    services = services_with(CORPUS=str(tunes), SWEEP_OPTIONS=" ".join(grid))
    host.make_secrets(services)
    servers = host.up(services["redis"], services["postgres"])
    host.up(services["worker"], services["flower"])
    # Its change of user is tested below, since this Python may be for its owner alone.
    host.start(services["submit"] | {"entrypoint": []}).ends()
    host.start(services["scheduler"] | {"entrypoint": []}).says("is results/tunes.html")
    scaling = host.start(services_with()["submit"] | {"entrypoint": []})
    scaling.ends()
    assert "no sweep is added" in scaling.output
    assert "does not exist" not in servers[1].output
    results = host.folder / "results"
    assert results_in(results / "tunes.db") == local_results(*grid)
    with (results / "tunes.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 36
    assert "balanced accuracy" in (results / "tunes.html").read_text().lower()


@pytest.mark.skipif(not IS_ROOT, reason="changing user needs root")
@pytest.mark.parametrize("owner", [1234, 0])
def test_the_scheduler_runs_as_the_owner_and_can_write_its_results(host, owner):
    program("setpriv")
    (host.folder / "results").mkdir()
    (host.folder / "owner").touch()
    os.chown(host.folder / "owner", owner, owner)
    host.start(services_with()["scheduler"] | {"command": ["touch", "/results/file"]}).ends()
    assert (host.folder / "results/file").stat().st_uid == owner


def test_many_machines_need_an_address():
    with pytest.raises(ValueError, match="CLUSTER_ADDRESS"):
        services_with(**CLUSTER | {"CLUSTER_ADDRESS": ""})


def test_passwords_are_random_and_kept_even_on_an_old_volume(host):
    def logs_in(url):
        try:
            psycopg.connect(url).close()
        except psycopg.OperationalError as error:
            assert "password" in str(error)
            return False
        return True

    old = host.make_secrets(services_with(POSTGRES_PASSWORD="unpublished"))["database-url"]
    host.up(services_with()["postgres"])
    assert logs_in(old)
    host.down()

    refusal = host.start(services_with(**CLUSTER, REDIS_PASSWORD="a")["secrets"])
    refusal.ends(2)
    assert "20 or more letters and digits" in refusal.output

    services = services_with(**CLUSTER)
    urls = host.make_secrets(services)
    assert urls == host.make_secrets(services)
    assert len({re.search(":([0-9a-f]{40})@", url)[1] for url in urls.values()}) == 2
    host.up(services["redis"], services["postgres"])
    assert not logs_in(old)
    with pytest.raises(redis.AuthenticationError):
        redis.Redis("127.0.0.1", host.ports["6379"]).ping()
    joining = dict(
        line.split("=") for line in (host.folder / "secrets/join.env").read_text().split()
    )
    assert logs_in(joining["STYLEGRID_DB"])
    assert redis.from_url(joining["STYLEGRID_BROKER"]).ping()
