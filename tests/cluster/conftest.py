import os
import subprocess
import sys
from contextlib import closing
from functools import cache

import pytest

from tests.cluster.rig import DESCRIPTORS, PASSWORD, PLUGIN, Rig, results_in
from tests.plugin_packages import write_plugin
from tests.services import Redis
from tests.tunes import write_corpus


@pytest.fixture(scope="session")
def tunes(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("cluster") / "tunes", files=4, bars=28)


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    return write_plugin(tmp_path_factory.mktemp("plugin"), PLUGIN, DESCRIPTORS)


@pytest.fixture(scope="session")
def local_results(tunes, plugin, tmp_path_factory):
    """What the local pool gives for these options."""

    @cache
    def sweep(*options):
        folder = tmp_path_factory.mktemp("local")
        (folder / "mended").touch()
        command = [sys.executable, "-m", "stylegrid", "sweep", tunes, *options]
        subprocess.run(command, cwd=folder, env=os.environ | plugin, check=True)
        return results_in(folder / "stylegrid.db")

    return sweep


@pytest.fixture
def redis():
    with closing(Redis(PASSWORD)) as server:
        yield server


@pytest.fixture
def rig(tmp_path, postgres, redis, plugin):
    with closing(Rig(tmp_path, postgres.new_database(), redis, plugin)) as rig:
        yield rig
