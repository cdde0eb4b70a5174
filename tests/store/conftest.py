import numpy as np
import pytest

from stylegrid.corpus.corpus import PieceInfo
from stylegrid.experiment.grid import Grid, make_windows
from stylegrid.experiment.study import Study
from stylegrid.store.database import open_store
from stylegrid.store.studies import save_study
from stylegrid.store.sweeps import start_sweep
from tests.tunes import melody_of, random_notes


@pytest.fixture
def engine(db):
    with open_store(db, create=True) as engine:
        yield engine


@pytest.fixture(scope="session")
def melodies():
    rng = np.random.default_rng(0)
    return [melody_of(random_notes(rng, 4)) for _ in range(4)]


@pytest.fixture
def start(engine, melodies):
    """Start a sweep of two models on a study that depends on `seed` alone."""

    def start(name="one", omega="1-2", seed=0, engine=engine):
        names = ("a/1", "a/é'; --", "b/1", "b/2")
        held_out = np.array([[1, 0, 1, 0], [0, 1, 0, 1]], np.bool_)
        digests = tuple(melody.digest for melody in melodies)
        study = Study(tuple("aabb"), held_out, names, names, digests, seed, 1)
        grid = Grid(make_windows(omega, "1/3,1"), ("6", "22"), ("nn",))
        digest = save_study(engine, study, melodies)
        made = {"settings": {"corpus": "c", "keys": "auto"}, "command": omega, "versions": {}}
        return start_sweep(
            engine, digest, grid, made, [dict.fromkeys(PieceInfo.__annotations__)], name, "stem"
        )

    return start
