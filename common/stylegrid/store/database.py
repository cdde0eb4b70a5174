"""Opening a database, and the few places where SQLite and PostgreSQL differ."""

import os
import re
import sqlite3
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import sqlalchemy as sa
from sqlalchemy import URL, Connection, Engine
lazy from alembic import command, config
lazy from sqlalchemy.dialects import postgresql, sqlite

from stylegrid.errors import Damaged, InputError
from stylegrid.files import mode_of, user_path
from stylegrid.store.schema import metadata

REVISION = "0003"
_READ_AS_THEY_ARE = ("0001", "0002")
"""Earlier revisions, which are left as they are until a sweep is run in them."""
VERSION_TABLE = "stylegrid_version"

type Database = str | Path | None
"""A SQLite file or a URL. None means STYLEGRID_DB, or else stylegrid.db."""

# Taken for a file's name, a mistyped URL would show its password in messages and in the folder.
_MEANT_AS_URL = re.compile(r"[:;]//|^\W*postgres[\w+]*([:;]|//|.*@)|\bpassword *=", re.IGNORECASE)
_MAY_HOLD_A_LOGIN = re.compile(r"(?<!^[A-Za-z])[:;].*@|//.*@")
_URL_ADVICE = "the database URL is not like postgresql://user:password@host/db"
_GONE = re.compile(r'no such table|(database|relation) ".*" does not exist')
_LOCK = int.from_bytes(b"stylegrd")
_SIGNS_OF_DAMAGE = (
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError),
    *(struct.error, zlib.error, sa.exc.NoResultFound),
)
_SQLITE_TIMEOUT = 600
"""Seconds to wait for another process's transaction."""
# Without these, a query on a link that is cut waits for a quarter of an hour or more.
_POSTGRES_TIMEOUTS = {
    "connect_timeout": 10,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 11_000,
}
_NOW = {
    "sqlite": "((julianday('now') - 2440587.5) * 86400)",
    "postgresql": "date_part('epoch', clock_timestamp())",
}


class NoDatabase(InputError):
    """There is no database yet, but a sweep could make one."""


class Vanished(InputError):
    """What was being worked on is no longer in the database."""

    def __init__(self, engine: Engine, what: str = "the sweep") -> None:
        super().__init__(
            f"{shown(engine.url)}: {what} was deleted, or the database was removed or replaced, "
            "while it was in use"
        )


def database_url(db: Database) -> URL:
    """No error repeats the text, because it may hold a password."""
    text = str(db or os.environ.get("STYLEGRID_DB") or "stylegrid.db")
    is_url = _MEANT_AS_URL.search(text) or (
        _MAY_HOLD_A_LOGIN.search(text) and not os.path.isfile(user_path(text))  # noqa: PTH113
    )
    if not is_url:
        return URL.create("sqlite", database=str(user_path(text)))
    try:
        url = sa.make_url(text)
    except sa.exc.ArgumentError, ValueError:
        raise InputError(f"{_URL_ADVICE}; a file of such a name is sqlite:///NAME") from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        if "@" in f"{url.host}{url.database}":
            raise InputError("the database URL has a second @: in a password, write it as %40")
        if re.search("[;=]", f"{url.username}{url.host}{url.database}"):
            raise InputError(_URL_ADVICE)
        return url.set(drivername="postgresql+psycopg")
    is_file = url.database not in (None, "", ":memory:") and not (url.host or url.username)
    if url.get_backend_name() != "sqlite" or not is_file:
        raise InputError("the database must be a SQLite file or a postgresql:// URL")
    return url


def shown(url: URL) -> str:
    """A database's name for messages, with no password."""
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    # A user with no password may be both, with the colon between them left out.
    user = url.username if url.password else None
    return str(URL.create("postgresql", user, url.password, url.host, url.port, url.database))


def connect(db: Database) -> Engine:
    """An engine that has not touched its database yet."""
    url = database_url(db)
    if url.get_backend_name() != "sqlite":
        defaults = {key: value for key, value in _POSTGRES_TIMEOUTS.items() if key not in url.query}
        try:
            return sa.create_engine(url, hide_parameters=True, connect_args=defaults)
        except sa.exc.ArgumentError:
            raise InputError(f"{shown(url)}: a host or port after the ? is not valid") from None
    # No pool, because a SQLite connection must not be open across a fork.
    address = f"{file_uri(Path(str(url.database)).absolute())}?mode=rw"

    def open_file() -> sqlite3.Connection:
        """This never makes the file, so one that was deleted stays deleted."""
        connection = sqlite3.connect(address, timeout=_SQLITE_TIMEOUT, uri=True)
        connection.execute("PRAGMA foreign_keys = ON")
        return connection

    return sa.create_engine(url, creator=open_file, hide_parameters=True, poolclass=sa.NullPool)


def file_uri(path: PurePath) -> str:
    """Unlike `as_uri`, it leaves a share's server in the path, since SQLite refuses a host."""
    text = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{text}" if text.startswith("/") else f"file:///{text}"


@contextmanager
def open_store(db: Database, create: bool = False) -> Iterator[Engine]:
    """A database at the current schema. Its errors inside the block become an InputError."""
    engine = connect(db)
    name, opened = shown(engine.url), False
    try:
        if engine.name == "sqlite" and not mode_of(Path(name)):
            if not create:
                raise NoDatabase(f"{name}: no such database; `stylegrid sweep` makes one")
            _make_file(Path(name))
        bring_up_to_date(engine, create)
        opened = True
        yield engine
    except Damaged as error:
        raise InputError(f"{name}: the database is damaged: {error}") from None
    except sa.exc.DBAPIError as error:
        if opened and is_gone(engine, error):
            raise Vanished(engine) from None
        raise InputError(explain(engine, error)) from None
    finally:
        engine.dispose()


def explain(engine: Engine, error: sa.exc.DBAPIError) -> str:
    """A database's error as one line, with no password."""
    text = " ".join(str(error.orig).split())
    if not engine.url.password:
        text = re.sub(r'(user|role) "[^"]*"', r"\1", text)
    return f"{shown(engine.url)}: {text[:500]}"


def is_gone(engine: Engine, error: sa.exc.DBAPIError) -> bool:
    """Whether the database was removed or emptied, which no waiting will mend."""
    if engine.name == "sqlite" and not Path(shown(engine.url)).exists():
        return True
    moved = getattr(error.orig, "sqlite_errorname", "") == "SQLITE_READONLY_DBMOVED"
    return moved or bool(_GONE.search(str(error.orig)))


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """A block that reads stored values, and finds them Damaged if they make no sense."""
    try:
        yield
    except InputError:
        raise
    except _SIGNS_OF_DAMAGE as error:
        raise Damaged(f"{what} cannot be read") from error


def is_outage(error: sa.exc.DBAPIError) -> bool:
    """Whether the same statement may succeed later."""
    return isinstance(error, sa.exc.OperationalError) or error.connection_invalidated


def is_full(error: sa.exc.DBAPIError) -> bool:
    codes = (getattr(error.orig, name, None) for name in ("sqlstate", "sqlite_errorname"))
    return any(code in ("53100", "SQLITE_FULL") for code in codes)


def now(engine: Engine) -> sa.ColumnElement[float]:
    """Seconds since 1970 by the database's clock, on which all machines agree."""
    return sa.literal_column(_NOW[engine.name], sa.Double)


@contextmanager
def exclusive(engine: Engine) -> Iterator[Connection]:
    """A transaction that waits until no other exclusive one is open, to read and then write."""
    with engine.begin() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK)))
        yield connection


def upsert(dialect: str, table: sa.Table) -> Any:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    if dialect == "sqlite":
        return sqlite.insert(table)
    return postgresql.insert(table)


def bring_up_to_date(engine: Engine, create: bool) -> None:
    """Migrate an older database and, if `create`, set up an empty one."""
    name = shown(engine.url)
    with decoding("its tables"), engine.connect() as connection:
        tables = sa.inspect(connection).get_table_names()
        if VERSION_TABLE in tables:
            revision = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
            if revision == REVISION or (revision in _READ_AS_THEY_ARE and not create):
                return
            if not (int(revision) > 0 and len(revision) == len(REVISION)):
                raise ValueError(revision)
            if revision > REVISION:
                raise InputError(f"{name}: made by a newer stylegrid; upgrade to open it")
        elif tables and engine.name == "sqlite":
            raise InputError(f"{name}: this is not a stylegrid database")
        elif not create:
            raise NoDatabase(f"{name}: holds no sweep yet; `stylegrid sweep` starts one")

    with exclusive(engine) as connection:
        if sa.inspect(connection).has_table(VERSION_TABLE):
            migrate(connection)
        else:
            # Without Alembic, whose import would slow every first sweep.
            metadata.create_all(connection, checkfirst=False)
            connection.execute(sa.text(f"CREATE TABLE {VERSION_TABLE} (version_num TEXT NOT NULL)"))
            connection.execute(sa.text(f"INSERT INTO {VERSION_TABLE} VALUES ('{REVISION}')"))


def migrate(connection: Connection) -> None:
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "stylegrid.store:migrations")
    command.upgrade(settings, REVISION)


def _make_file(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    except OSError as error:
        raise InputError(f"{path}: cannot be made: {error.strerror}") from error


def delete_rows(
    connection: Connection, table: sa.Table, rows: Sequence[sa.Row[Any]], *only: Any
) -> None:
    """Delete the rows that have these primary keys."""
    matches = [column == sa.bindparam(column.name) for column in table.primary_key.columns]
    if rows:
        connection.execute(table.delete().where(*matches, *only), [row._asdict() for row in rows])
