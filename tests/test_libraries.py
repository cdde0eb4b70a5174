"""What is assumed of other libraries. The queue's tests cover the insides of Celery and Flower."""

import ast
import re
import sqlite3
import sys
import tomllib
from contextlib import closing
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import sqlalchemy as sa
from kombu import Connection
from packaging.requirements import Requirement

from stylegrid import api
from stylegrid.scheduler.queue.messages import Queue
from stylegrid.store.database import open_store
from stylegrid.store.runs import acquire_lease
from stylegrid.store.sweeps import find_sweep, set_state
from stylegrid.worker.app import make_app
from stylegrid.worker.broker import Broker
from tests.services import Redis
from tests.tunes import write_corpus

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DECLARED = {one.name: one.specifier for one in map(Requirement, PROJECT["dependencies"])}


def test_every_imported_library_is_declared():
    imported = set()
    for path in ROOT.glob("[cws]*/stylegrid/**/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported.add((getattr(node, "module", None) or node.names[0].name).split(".")[0])
    packages = packages_distributions()
    others = imported - sys.stdlib_module_names - {"stylegrid", "music21"}
    assert {packages[name][0].lower() for name in others} <= DECLARED.keys()


def test_those_whose_insides_are_used_have_an_upper_bound():
    for name in ("billiard", "celery", "flower", "kombu", "llvmlite", "numba"):
        assert "<" in str(DECLARED[name]), name


def test_redis_is_new_enough_for_kombu():
    (wanted,) = (one for one in map(Requirement, requires("kombu")) if one.name == "redis")
    assert re.search(">=([0-9.]+)", str(DECLARED["redis"]))[1] in wanted.specifier


def test_kombu_reads_our_messages_as_it_reads_celerys():
    with closing(Redis()) as server:
        app = make_app(broker := Broker(server.url))
        app.send_task("experiment", [1, "é"], queue="q", argsrepr="shown")
        Queue(broker, "q").send([([1, "é"], "shown")])
        with Connection(broker.url) as connection:
            theirs, ours = (connection.default_channel.basic_get("q", no_ack=True) for _ in "12")
        assert ours.decode()[:2] == theirs.decode()[:2]
        for name in ("lang", "task", "argsrepr"):
            assert ours.headers[name] == theirs.headers[name]
        Queue(broker, "q").delete()
        assert server.client.keys() == []


def test_a_damaged_kernel_cache_costs_one_compilation(stylegrid, tmp_path):
    write_corpus(tmp_path / "tunes", files=2)

    def compiles(db):
        sweep = "sweep", "tunes", "--omega", 2, "--classifiers", "bayes", "--db", db
        return "Compiling" in stylegrid(*sweep, env={"NUMBA_CACHE_DIR": str(tmp_path / "k")}).stderr

    assert compiles("first.db")
    indexes, code = (sorted(tmp_path.glob(f"k/**/*.{suffix}")) for suffix in ("nbi", "nbc"))
    for path, kept in zip([*indexes[:2], *code[2:]], [0, 90, 0, 900], strict=True):
        path.write_bytes(path.read_bytes()[:kept])
    assert compiles("second.db")
    assert not compiles("third.db")


def test_sqlite_need_not_have_returning(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3.dbapi2, "sqlite_version_info", (3, 34, 1))
    statements = []

    def record(connection, cursor, statement, *_):
        statements.append(statement)

    sa.event.listen(sa.Engine, "before_cursor_execute", record)
    try:
        api.sweep(write_corpus(tmp_path / "tunes"), omega=2, db=tmp_path / "a.db")
        with open_store(tmp_path / "a.db") as engine:
            set_state(engine, find_sweep(engine), "running")
            assert acquire_lease(engine, find_sweep(engine), "scheduler", 9)
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", record)
    assert statements and not [one for one in statements if "RETURNING" in one]


def test_loading_compiled_kernels_does_not_set_up_the_compiler(stylegrid, tmp_path):
    sweep = "sweep", write_corpus(tmp_path / "tunes", files=2), "--omega", 2
    stylegrid(*sweep, "--db", "compiling.db")
    imports = stylegrid(*sweep, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "numba" in imports and "scipy.linalg" not in imports
