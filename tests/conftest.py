import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

from stylegrid.classifiers.registry import resolve_classifier, warm_up
from tests.services import Postgres, lacks

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would every command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def private_settings(tmp_path_factory):
    """Keep the tests away from the user's cache, database and broker."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STYLEGRID_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("STYLEGRID_DB", raising=False)
        patch.delenv("STYLEGRID_BROKER", raising=False)
        # Or whichever test came first would see the notice that the kernels are being compiled.
        for name in ("bayes", "nn"):
            warm_up(resolve_classifier(name))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of reference corpora, which is not part of the project."""
    if not (SHARED / "corpora").is_dir():
        lacks(f"needs the reference corpora in {SHARED}")
    return SHARED


@pytest.fixture
def stylegrid(tmp_path):
    """Run the real command in `tmp_path`, and check its exit status."""

    def run(*arguments, status=0, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "stylegrid", *map(str, arguments)],
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return tmp_path / "results.db"
    return request.getfixturevalue("postgres").new_database()
