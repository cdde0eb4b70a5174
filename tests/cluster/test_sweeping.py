import base64
import json
import shutil
import signal
import subprocess

import psutil
import psycopg
import pytest

from stylegrid.errors import InputError
from stylegrid.scheduler.launch import run_sweep
from stylegrid.scheduler.queue.dispatch import WINDOW
from stylegrid.scheduler.settings import Settings
from stylegrid.store.workers import RELEASE
from stylegrid.worker.broker import Broker
from tests.cluster.rig import DESCRIPTORS, PLUGIN, results_in
from tests.plugin_packages import write_plugin
from tests.services import Redis, free_port, program, wait_until
from tests.tunes import write_scores

GRID = ("--omega", "whole,1-5,40", "--delta", "1/2,1-3", "--models", "6,7,10,13,22,top-3")
OTHER_METHOD = (
    "import stylegrid.experiment as e; e.METHOD_VERSION += 1; "
    "from stylegrid.__main__ import main; main()"
)
OTHER_RELEASE = (
    "import importlib.metadata as m; found = m.version; "
    "m.version = lambda name: '9.0' if name == 'stylegrid' else found(name); "
    "from stylegrid.__main__ import main; main()"
)


def test_the_queue_gives_the_local_pools_results(rig, tunes, local_results):
    rig.start("worker", "--jobs", 2)
    for task_size in ("experiment", "point"):
        rig.run("sweep", tunes, *GRID, "--task-size", task_size, "--name", task_size)
        assert results_in(rig.db) == local_results(*GRID)
        assert not rig.queued()
        if task_size == "experiment":
            rig.run("export", "-o", "portable.db")
            assert results_in(rig.folder / "portable.db") == local_results(*GRID)
            rig.run("delete", task_size)


def test_workers_get_all_parts_from_the_database(rig):
    scores, study = (
        write_scores(rig.folder / "scores"),
        ["--parts", "all", "--folds", "leave-one-out"],
    )
    study += [
        "--omega",
        "4,whole",
        "--delta",
        "2,4",
        "--models",
        "6,ngrams+vertical",
        "--classifiers",
        "ridge,nn",
    ]
    rig.run("sweep", scores, *study, "--broker", "", "--db", "local.db")
    scheduler = rig.start("sweep", scores, *study)
    wait_until(rig.queued)
    shutil.rmtree(scores)
    rig.start("worker", "--jobs", 2)
    scheduler.ends(0)
    assert results_in(rig.db) == results_in(rig.folder / "local.db")


def test_sqlite_and_scikit_learn_from_python(rig, tunes, local_results):
    rig.db = rig.env["STYLEGRID_DB"] = rig.folder / "results.db"
    rig.start("worker", "--jobs", 2)
    settings = Settings(tunes, omega="3-4", delta="2", models="6,22", classifiers="nn,logistic")
    sweep = run_sweep(settings, rig.db, jobs=1, progress=False, broker=rig.redis.url)
    assert sweep.state == "done"
    assert results_in(rig.db) == local_results(*settings.command().split()[3:])


def test_waiting_cancelling_and_restarting_with_no_worker(rig, tunes):
    scheduler = rig.start("sweep", tunes)
    scheduler.says("Waiting for a worker")
    messages = rig.queued()
    assert len(messages) == WINDOW and max(map(len, messages)) < 800
    arguments = [json.loads(base64.b64decode(json.loads(one)["body"]))[0] for one in messages]
    windows = [window for _, _, window, _, _ in arguments]
    points = [*dict.fromkeys(map(tuple, windows))]
    assert points == sorted(points) and {len(one[3]) for one in arguments} == {1}
    wait_until(lambda: rig.status()["notices"])
    assert "Waiting for a worker" in rig.run("status")

    rig.run("cancel")
    scheduler.ends(1)
    assert not rig.queued()
    assert "(cancelled)" in rig.run("sweep", tunes, "--no-retry", status=1)
    status = json.loads(rig.run("status", "--json"))
    assert [status[key] for key in ("state", "total", "done", "failed")] == [
        "cancelled",
        22750,
        0,
        0,
    ]

    resumed = rig.start("sweep", tunes)
    wait_until(rig.queued)
    resumed.send_signal(signal.SIGINT)
    resumed.ends(130)
    assert not rig.queued()
    assert "run it again" in rig.status()["notices"][0]


def test_mismatched_workers_take_nothing_and_say_why(rig, tunes, tmp_path):
    changed = write_plugin(tmp_path / "changed", PLUGIN + "    EDITION = 2", DESCRIPTORS)
    worker = ("worker", "--jobs", 1)
    workers = {
        "it uses another database, other.db": rig.start(*worker, "--db", "other.db"),
        "version 1 of the method": rig.start(*worker, python=("-c", OTHER_METHOD)),
        "the worker runs stylegrid 9.0": rig.start(*worker, python=("-c", OTHER_RELEASE)),
        "unknown model or descriptor 'first'": rig.start(*worker, PYTHONPATH=""),
        "another version of its descriptors": rig.start(*worker, **changed),
    }
    scheduler = rig.start("sweep", tunes, "--omega", "2", "--models", "6,a=first")
    for reason, process in workers.items():
        process.says(reason)
        scheduler.says(reason)
    scheduler.says("Waiting for a worker")
    assert len(rig.queued()) == 8
    wait_until(lambda: len(rig.status()["notices"]) == 7)
    assert f"9.0, and the sweep's scheduler {RELEASE}; install the same" in rig.run("status")
    rig.start(*worker)
    scheduler.ends()


def test_an_encrypted_broker(rig, tunes, tmp_path):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    request = [
        program("openssl"),
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=a",
    ]
    request += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(request, check=True, capture_output=True)
    files = ["--tls-key-file", key, "--tls-cert-file", certificate]
    server = Redis("", "--tls-port", port, "--tls-auth-clients", "no", *files)
    try:
        url = f"rediss://127.0.0.1:{port}"
        with pytest.raises(InputError, match="certificate verify failed"):
            Broker(url).check()
        rig.env["STYLEGRID_BROKER"] = f"{url}?ssl_ca_certs={certificate}"
        rig.start("worker", "--jobs", 1)
        assert "10 of 10" in rig.run("sweep", tunes, "--omega", "1")
    finally:
        server.close()


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("redis://:w0rd@127.0.0.1:{port}", "the password is wrong or missing"),
        ("redis://:w0rd@127.0.0.1:{closed}", "Connection refused"),
        ("redis://:w0rd/x@127.0.0.1:{port}", "write / as %2F"),
        ("redis://127.0.0.1:{port}?password=w0rd", "only rediss:// takes options"),
        ("amqp://me:w0rd@127.0.0.1:{closed}", "is not like redis://"),
        ("w0rd@127.0.0.1:{closed}", "is not like redis://"),
    ],
)
def test_a_bad_broker_is_refused_without_its_password(redis, tunes, tmp_path, url, cause):
    url = url.format(port=redis.port, closed=free_port())
    with pytest.raises(InputError, match=cause) as error:
        run_sweep(Settings(tunes), tmp_path / "new.db", broker=url)
    assert "w0rd" not in str(error.value)
    assert not (tmp_path / "new.db").exists()


def test_options_that_need_a_broker(stylegrid, tunes):
    assert "give --broker" in stylegrid("sweep", tunes, "--task-size", "point", status=2).stderr
    assert "no broker" in stylegrid("worker", status=2).stderr


def test_a_worker_whose_processes_are_spawned(rig, tunes, local_results):
    spawning = (
        "import billiard, stylegrid.__main__ as m; billiard.set_start_method('spawn'); m.main()"
    )
    rig.start("worker", "--jobs", 1, python=("-c", spawning))
    rig.run("sweep", tunes, *GRID)
    assert results_in(rig.db) == local_results(*GRID)


def test_a_worker_runs_as_many_jobs_as_fit_its_memory(rig, tunes):
    many = "import stylegrid.processes as p, stylegrid.__main__ as m;"
    many += "p.usable_cores = lambda: 3; m.main()"
    worker = rig.start("worker", python=("-c", many), STYLEGRID_MEMORY="400MB")
    worker.says("ready with 3 jobs")

    def processes():
        return len(psutil.Process(worker.pid).children())

    rig.shut("first")
    grid = ("--omega", "whole,2", "--models", "a=first", "--classifiers", "bayes-full")
    scheduler = rig.start("sweep", tunes, *grid)
    wait_until(lambda: rig.tries("first") and processes() == 1)
    assert "Running 1 of 3 jobs, to fit in memory" in worker.output
    rig.open("first")
    scheduler.ends()
    wait_until(lambda: processes() == 3)
    rig.run("sweep", tunes, "--omega", "3")
    huge = rig.start(
        "sweep",
        tunes,
        "--omega",
        "1",
        "--delta",
        "1/100",
        "--models",
        "rich",
        "--classifiers",
        "bayes-full",
    )
    huge.says("of memory, and 0.40 GB is available")


def test_a_scheduler_whose_database_was_dropped_stops(rig, tunes):
    scheduler = rig.start("sweep", tunes, "--omega", "2")
    wait_until(rig.queued)
    server, _, name = rig.db.rpartition("/")
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
    scheduler.ends(2)
    assert "removed or replaced" in scheduler.output
