"""The package away from the checkout."""

import os
import site
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.services import obeying_permissions
from tests.tunes import write_corpus

PROJECT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "-q"]
OFFLINE = ["--no-build-isolation", "--no-index", "--no-deps"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


# The neighbour search takes long to compile, so only one of them has it.
@pytest.mark.parametrize(("source", "classifier"), [("wheel", "nn"), ("git", "bayes")])
def test_a_read_only_installation_runs_a_sweep(source, classifier):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if source == "wheel":
            run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, PROJECT)
            (package,) = folder.glob("*.whl")
        elif (PROJECT / ".git").exists():
            package = f"git+{PROJECT.as_uri()}"
        else:
            pytest.skip("needs a git checkout")
        run(*PIP, "install", *OFFLINE, "--no-compile", "--target", folder / "site", package)
        assert {path.name.partition("-")[0] for path in (folder / "site").iterdir()} == {
            "bin",
            "stylegrid",
        }
        write_corpus(folder / "tunes")
        (folder / "home").mkdir()
        run("chmod", "-R", "a-w", folder / "site", folder / "home")
        env = {
            # With -S, the libraries are found but not the link to the checkout.
            "PYTHONPATH": os.pathsep.join([str(folder / "site"), *site.getsitepackages()]),
            "HOME": str(folder / "home"),
            "STYLEGRID_CACHE": str(folder / "cache"),
        }
        command = [*obeying_permissions(), sys.executable, "-S", folder / "site/bin/stylegrid"]
        grid = ("--omega", "2", "--classifiers", classifier)
        output = run(*command, "sweep", "tunes", *grid, cwd=folder, env=env)
        assert "10 of 10 experiments done" in output
        assert list((folder / "cache/kernels").rglob("*.nbc"))
        run(*command, "report", "-o", "report.html", cwd=folder, env=env)
        assert not list((folder / "site").rglob("__pycache__"))
