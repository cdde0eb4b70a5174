"""Each revision-* folder has a database as that revision wrote it. Never regenerate one."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from stylegrid import api
from stylegrid.store.database import REVISION, VERSION_TABLE, open_store
from stylegrid.store.studies import load_pieces, load_study
from stylegrid.store.sweeps import find_sweep

FOLDERS = sorted(Path(__file__).parent.glob("revision-*"))


def test_the_current_revision_is_kept():
    assert FOLDERS[-1].name == f"revision-{REVISION}"


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_an_old_database_opens_whole(folder, tmp_path):
    db = tmp_path / "old.db"
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript((folder / "dump.sql").read_text("utf-8"))
    for per in ("experiment", "file"):
        api.export(tmp_path / "now.csv", per=per, db=db)
        assert (tmp_path / "now.csv").read_text() == (folder / f"{per}s.csv").read_text()
    assert api.summary(db=db)["corpus"]["skipped"] == {"calm/empty.mid": "is empty"}
    with open_store(db) as engine:
        study = find_sweep(engine).study
        digests = tuple(melody.digest for melody in load_pieces(engine, study))
        assert digests == load_study(engine, study).melodies
    with open_store(db, create=True) as engine, engine.connect() as connection:
        assert connection.exec_driver_sql(f"SELECT * FROM {VERSION_TABLE}").scalar() == REVISION
    api.export(tmp_path / "now.csv", per="file", db=db)
    assert (tmp_path / "now.csv").read_text() == (folder / "files.csv").read_text()
