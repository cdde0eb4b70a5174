import pytest

from stylegrid.store.database import open_store
from stylegrid.store.results import load_results
from stylegrid.store.sweeps import find_sweep
from tests.tunes import write_corpus


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "tunes")


@pytest.fixture
def stored(tmp_path):
    """A sweep's results, counts included, from a database in `tmp_path`."""

    def load(db="stylegrid.db", name=None):
        with open_store(tmp_path / db) as engine:
            return list(load_results(engine, find_sweep(engine, name), counts=True))

    return load
