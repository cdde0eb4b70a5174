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
    "REDIS_PASSWORD": "w0rd" * 6,
    "POSTGRES_PASSWORD": "w0rd" * 7,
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
            "@redis:": "@127.0.0.1:",
            "@postgres:": "@127.0.0.1:",
            "0.0.0.0": "127.0.0.1",
            "/var/lib/postgresql/data": str(self.folder / "database"),
            "/corpus": str(corpus),
            **{path: f"{self.folder}{path}" for path in ("/results", "/owner")},
            "/tmp/healthy": str(self.folder / "healthy"),
        }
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
        command = map(self.localised, [*entrypoint, *service["command"]])
        log = self.folder / f"{len(self.processes)}.txt"
        self.processes.append(Process(command, log, **self.options(service)))
        return self.processes[-1]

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
    assert all(service["restart"] != "no" for service in services.values())
    assert services["worker"]["command"][:3] == ["worker", "--jobs", "1"]
    assert services["scheduler"]["environment"]["STYLEGRID_RETRY"] == "no"
    assert services["scheduler"]["environment"]["CORPUS"] == ""
    assert [volume["type"] for volume in services["postgres"]["volumes"]] == ["volume"]
    corpus = services["scheduler"]["volumes"][0]
    assert corpus["read_only"] and not corpus["bind"].get("create_host_path")
    assert Path(corpus["source"]).is_dir()


def test_the_services_sweep_a_corpus_into_the_output_folder(host, tunes, local_results):
    grid = ("--omega", "2-4", "--models", "6,22")
    services = services_with(CORPUS=str(tunes), SWEEP_OPTIONS=" ".join(grid))
    host.up(services["redis"], services["postgres"])
    host.up(services["worker"], services["flower"])
    # Its change of user is tested below, since this Python may be for its owner alone.
    host.start(services["scheduler"] | {"entrypoint": []}).ends()
    results = host.folder / "results"
    assert results_in(results / "tunes.db") == local_results(*grid)
    with (results / "tunes.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 36
    assert "balanced accuracy" in (results / "tunes.html").read_text().lower()


@pytest.mark.skipif(not IS_ROOT, reason="changing user needs root")
@pytest.mark.parametrize(("owner", "runs_as"), [(1234, 1234), (0, 10001)])
def test_the_scheduler_leaves_root_and_can_write_its_results(host, owner, runs_as):
    program("setpriv")
    (host.folder / "results").mkdir()
    (host.folder / "owner").touch()
    os.chown(host.folder / "owner", owner, owner)
    host.start(services_with()["scheduler"] | {"command": ["touch", "/results/file"]}).ends()
    assert (host.folder / "results/file").stat().st_uid == runs_as


@pytest.mark.parametrize("unset", ["REDIS_PASSWORD", "POSTGRES_PASSWORD", "CLUSTER_ADDRESS"])
def test_many_machines_need_every_setting(unset):
    with pytest.raises(ValueError, match=unset):
        services_with(**CLUSTER | {unset: ""})


def test_many_machines_need_real_passwords_even_on_an_old_volume(host):
    def logs_in(password):
        url = f"postgresql://stylegrid:{password}@127.0.0.1:{host.ports['5432']}/postgres"
        try:
            psycopg.connect(url).close()
        except psycopg.OperationalError as error:
            assert "password" in str(error)
            return False
        return True

    host.up(services_with()["postgres"])
    assert logs_in("unpublished")
    host.down()

    weak = services_with(**CLUSTER | {"REDIS_PASSWORD": "a", "POSTGRES_PASSWORD": "unpublished"})
    for name in ("redis", "postgres"):
        refusal = host.start(weak[name])
        refusal.ends(2)
        assert "20 or more letters and digits" in refusal.output

    services = services_with(**CLUSTER)
    host.up(services["redis"], services["postgres"])
    assert logs_in(CLUSTER["POSTGRES_PASSWORD"])
    assert not logs_in("unpublished") and not logs_in("")
    with pytest.raises(redis.AuthenticationError):
        redis.Redis("127.0.0.1", host.ports["6379"]).ping()
    assert redis.from_url(
        host.localised(services["worker"]["environment"]["STYLEGRID_BROKER"])
    ).ping()
