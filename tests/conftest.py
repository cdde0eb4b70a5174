import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_settings(tmp_path_factory):
    """Keep the tests away from the user's cache, database and broker."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STYLEGRID_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("STYLEGRID_DB", raising=False)
        patch.delenv("STYLEGRID_BROKER", raising=False)
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of reference corpora, which is not part of the project."""
    if not (SHARED / "corpora").is_dir():
        pytest.skip(f"needs the reference corpora in {SHARED}")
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
