import sqlite3
from contextlib import closing

import numpy as np
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from stylegrid import api
from stylegrid.errors import InputError
from stylegrid.store.database import VERSION_TABLE, migrate, open_store
from stylegrid.store.schema import metadata
from stylegrid.store.sweeps import list_sweeps
from tests.services import free_port
from tests.tunes import write_corpus


def refusal(db, create=True):
    with pytest.raises(InputError) as error, open_store(db, create) as engine:
        list_sweeps(engine)
    assert "\n" not in str(error.value)
    return str(error.value)


def test_the_migrations_make_the_schema(engine):
    with engine.begin() as connection:
        metadata.drop_all(connection)
        connection.execute(sa.text(f"DROP TABLE {VERSION_TABLE}"))
        migrate(connection)
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []


def test_reading_makes_no_database(db):
    assert "`stylegrid sweep`" in refusal(db, create=False)
    assert "`stylegrid sweep`" in refusal(db, create=False)


def test_a_newer_database(db, engine):
    with engine.begin() as connection:
        connection.execute(sa.text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    assert "newer stylegrid" in refusal(db)


def test_foreign_and_corrupt_files_are_left_as_they_are(tmp_path):
    foreign, text, cut = (tmp_path / name for name in ("foreign.db", "text.db", "cut.db"))
    with closing(sqlite3.connect(foreign)) as connection:
        connection.execute("CREATE TABLE recipes (name)")
    text.write_text("omega,delta\n" * 100)
    with open_store(cut, create=True):
        pass
    cut.write_bytes(cut.read_bytes()[:5000])
    for path, cause in {
        foreign: "not a stylegrid",
        text: "not a database",
        cut: "malformed",
    }.items():
        before, message = path.read_bytes(), refusal(path)
        assert str(path) in message and cause in message
        assert path.read_bytes() == before


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://stylegrid:w0rd@127.0.0.1:{closed}/db",
        "postgresql://nobody:w0rd@127.0.0.1:{port}/postgres",
        "postgresql://stylegrid@127.0.0.1:{port}/absent?password=w0rd",
        "postgresql://stylegrid:p@w0rd@127.0.0.1:{closed}/db",
        "postgresql://stylegrid:w0rd",
        "postgresql:/stylegrid:w0rd@127.0.0.1:{closed}/db",
        "mysql://stylegrid:w0rd@127.0.0.1:{closed}/db",
        "postgresql//stylegrid:w0rd@127.0.0.1:{closed}/db",
        "postgresql;//stylegrid:w0rd@127.0.0.1:{closed}/db",
        "postgresql://stylegrid;w0rd@127.0.0.1:{port}/postgres",
        "postgresql://stylegridw0rd@127.0.0.1:{port}/postgres",
        "postgresql://stylegrid@127.0.0.1:{port}/db;password=w0rd",
        "postgresql/stylegrid/w0rd@127.0.0.1/db",
        "//stylegrid:w0rd@127.0.0.1/db",
        "stylegrid;w0rd@127.0.0.1/db",
        "sqlite://stylegrid:w0rd@127.0.0.1/db",
        "host=127.0.0.1 port={closed} password=w0rd",
    ],
)
def test_no_password_in_errors(postgres, url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "w0rd" not in refusal(url.format(port=postgres.port, closed=free_port()))
    assert not any(tmp_path.iterdir())


def test_a_file_may_have_any_ordinary_name(tmp_path):
    for name in ("me@home/run #2?.db", "100%25 é.db", "postgres.db", "10:30.db"):
        with open_store(str(tmp_path / name), create=True) as engine:
            assert list_sweeps(engine) == []
        assert (tmp_path / name).stat().st_size


def test_a_url_in_the_wrong_place_keeps_its_password(stylegrid):
    url = "postgresql://me:w0rd@127.0.0.1/db"
    for arguments in (["list", url], ["sweep", url]):
        assert "w0rd" not in stylegrid(*arguments, status=2).stderr


def test_a_sweep_counts_only_its_own_windows(tmp_path):
    corpus, db = write_corpus(tmp_path / "tunes", files=3), tmp_path / "shared.db"
    for name, delta in {"a": "1/64,1/3,2", "b": "1/63,33/100,1/3"}.items():
        api.sweep(corpus, name=name, omega="2,3", delta=delta, models=6, db=db, jobs=1)
    assert api.status("a", db=db)["done"] == api.status("b", db=db)["done"] == 12
    assert set(api.results("b", db=db)["delta"]) == {1 / 63, 0.33, 1 / 3}


def test_damage_inside_a_page_gets_one_line_or_does_no_harm(tmp_path):
    sound, db, rng = tmp_path / "sound.db", tmp_path / "damaged.db", np.random.default_rng(0)
    corpus = write_corpus(tmp_path / "tunes", files=3)
    api.sweep(corpus, omega="2,4", delta=2, models=6, db=sound, jobs=1)
    data, refused = sound.read_bytes(), 0
    # Most of a page is unused, and holds zeros.
    for at in rng.choice(np.flatnonzero(np.frombuffer(data, np.uint8)), 150):
        size = rng.choice([1, 1, 16])
        db.write_bytes(data[:at] + rng.bytes(size) + data[at + size :])
        try:
            api.status(db=db)
            api.list_sweeps(db=db)
            api.export(tmp_path / "out.csv", per="fold", db=db)
            api.summary(db=db)
        except InputError as error:
            assert str(error).startswith(f"{db}: ") and "\n" not in str(error)
            refused += 1
    assert 40 < refused < 150
