"""Sweeps: starting, finding, changing their state and deleting them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

import sqlalchemy as sa
from sqlalchemy import Connection, Engine

from stylegrid.corpus.corpus import PieceInfo, completed
from stylegrid.descriptors.window import Window
from stylegrid.errors import InputError
from stylegrid.experiment.grid import Grid
from stylegrid.music.piece import Piece
from stylegrid.store.database import Vanished, decoding, delete_rows, exclusive, shown
from stylegrid.store.schema import experiments, files, melodies, studies, sweeps
from stylegrid.store.set_aside import save_set_aside
from stylegrid.store.studies import id_of

RUNNING, CANCELLED, DONE = "running", "cancelled", "done"


class Provenance(TypedDict):
    """What reproduces a sweep: its options by name, its command, and the libraries' versions.

    `passed_over` names the files of its folder that are in no format that is read.
    """

    settings: dict[str, Any]
    command: str
    versions: dict[str, str]
    passed_over: NotRequired[list[str]]


@dataclass(frozen=True)
class Sweep:
    """A named grid over a study, and how far it has come.

    `study` is its study's digest, and `inputs` one of the files and settings that it was last made
    from.
    """

    id: int
    name: str
    study: str
    state: str
    started_at: datetime
    grid: Grid
    provenance: Provenance
    inputs: str

    @property
    def corpus(self) -> Path:
        """As it was typed."""
        return Path(str(self.provenance["settings"]["corpus"]))


def is_row_of(sweep: Sweep) -> sa.ColumnElement[bool]:
    """The condition for a sweep's row. An id alone could be another's, in a new database."""
    return sa.and_(
        sweeps.c.id == sweep.id,
        sweeps.c.name == sweep.name,
        sweeps.c.study_id == id_of(sweep.study),
    )


def start_sweep(
    engine: Engine,
    study: str,
    grid: Grid,
    provenance: Provenance,
    facts: Sequence[PieceInfo],
    name: str | None,
    stem: str,
    inputs: str = "",
    set_aside: Sequence[Piece] = (),
) -> Sweep:
    """Make the sweep, or find it and make it the latest. A cancelled one stays so.

    A named sweep's grid may grow. Without a name, it is the sweep with this very study and grid, or
    a new one named after `stem`.
    """
    stored = {"points": grid.windows, "models": grid.models, "classifiers": grid.classifiers}
    values = {"grid": stored, "facts": facts, "inputs": inputs, "started_at": datetime.now(UTC)}
    with exclusive(engine) as connection:
        known = {sweep.name: sweep for sweep in _select(connection)}
        if name is None:
            same = (one.name for one in known.values() if (one.study, one.grid) == (study, grid))
            numbered = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
            name = next(same, None) or next(free for free in numbered if free not in known)
        if old := known.get(name):
            _check_continues(old, study, grid)
            if grid != old.grid:
                state = RUNNING if old.state == DONE else old.state
                kept = connection.scalar(sa.select(sweeps.c.provenance).where(is_row_of(old)))
                values |= {"provenance": dict(kept or {}, **provenance), "state": state}
            connection.execute(sweeps.update().where(sweeps.c.id == old.id).values(values))
        else:
            values |= {"name": name, "study_id": id_of(study), "state": RUNNING}
            connection.execute(sweeps.insert().values(**values, provenance=provenance))
        (sweep,) = _select(connection, sweeps.c.name == name)
        save_set_aside(connection, sweep.id, set_aside)
        return sweep


def make_latest(engine: Engine, sweep: Sweep) -> None:
    update = sweeps.update().where(is_row_of(sweep)).values(started_at=datetime.now(UTC))
    with engine.begin() as connection:
        connection.execute(update)


def list_sweeps(engine: Engine) -> list[Sweep]:
    """All sweeps, the latest last."""
    with engine.connect() as connection:
        return _select(connection)


def find_sweep(engine: Engine, name: str | None = None) -> Sweep:
    """The sweep of this name, or the latest."""
    known = list_sweeps(engine)
    found = [sweep for sweep in known if name in (None, sweep.name)]
    if not found:
        wanted = "no sweep" if name is None else f"no sweep named {name!r}"
        names = ", ".join(sweep.name for sweep in known)
        raise InputError(f"{shown(engine.url)}: {wanted}" + (f"; it has {names}" if names else ""))
    return found[-1]


def reload_sweep(engine: Engine, sweep: Sweep) -> Sweep:
    """The sweep as it stands now."""
    with engine.connect() as connection:
        if found := _select(connection, is_row_of(sweep)):
            return found[0]
    raise Vanished(engine, f"sweep {sweep.name!r}")


def load_facts(engine: Engine, sweep: Sweep) -> list[PieceInfo]:
    """What was read from each file of the sweep's corpus, as `inspect` gives it."""
    with decoding("the account of a sweep's files"), engine.connect() as connection:
        facts = list(connection.scalar(sa.select(sweeps.c.facts).where(is_row_of(sweep))) or [])
        if any(row.keys() != facts[0].keys() for row in facts):
            raise KeyError
        return [completed(row) for row in facts]


def state_of(engine: Engine, sweep: Sweep) -> str:
    """The state now."""
    with engine.connect() as connection:
        state: str | None = connection.scalar(sa.select(sweeps.c.state).where(is_row_of(sweep)))
    if state is None:
        raise Vanished(engine, f"sweep {sweep.name!r}")
    return state


def mark_done(connection: Connection, sweep: Sweep) -> None:
    """In an exclusive transaction, end a running sweep, unless its grid has grown meanwhile."""
    running = is_row_of(sweep), sweeps.c.state == RUNNING
    if [stored.grid for stored in _select(connection, *running)] == [sweep.grid]:
        connection.execute(sweeps.update().where(*running).values(state=DONE))


def set_state(engine: Engine, sweep: Sweep, state: str) -> None:
    with engine.begin() as connection:
        connection.execute(sweeps.update().where(is_row_of(sweep)).values(state=state))


def delete_sweep(engine: Engine, sweep: Sweep) -> None:
    """Delete a sweep, and the results, study and melodies that no other sweep uses."""
    with exclusive(engine) as connection:
        connection.execute(sweeps.delete().where(is_row_of(sweep)))
        others = _select(connection, sweeps.c.study_id == id_of(sweep.study))
        if not others:
            connection.execute(studies.delete().where(studies.c.digest == sweep.study))
            used = sa.exists().where(files.c.melody == melodies.c.digest)
            connection.execute(melodies.delete().where(~used))
            return
        kept = [(set(other.grid.windows), set(other.grid.configs)) for other in others]
        key = experiments.primary_key.columns
        rows = connection.execute(
            sa.select(*key).where(experiments.c.study_id == id_of(sweep.study))
        )
        unused = [
            row for row in rows if not any(row[1:3] in at and row[3:] in of for at, of in kept)
        ]
        delete_rows(connection, experiments, unused)


def _check_continues(old: Sweep, study: str, grid: Grid) -> None:
    if old.study != study:
        cause = "has other files, labels or folds"
    elif not grid.covers(old.grid):
        cause = "has experiments that this grid lacks, or another version's classifier or plug-in"
    else:
        return
    raise InputError(f"sweep {old.name!r} {cause}: choose another name, or delete it first")


@decoding("a sweep")
def _select(connection: Connection, *conditions: sa.ColumnElement[bool]) -> list[Sweep]:
    columns = [column for column in sweeps.c if column.name != "facts"]
    query = sa.select(*columns, studies.c.digest).outerjoin_from(sweeps, studies).where(*conditions)
    found = []
    for row in connection.execute(query.order_by(sweeps.c.started_at, sweeps.c.id)):
        windows = tuple(Window(int(omega), float(delta)) for omega, delta in row.grid["points"])
        if not windows or not math.isfinite(sum(window.delta for window in windows)):
            raise ValueError(row.grid)
        grid = Grid(windows, tuple(row.grid["models"]), tuple(row.grid["classifiers"]))
        # SQLite keeps no time zone.
        started = row.started_at.replace(tzinfo=row.started_at.tzinfo or UTC).astimezone(UTC)
        stored = {"passed_over": []} | row.provenance
        provenance = cast(Provenance, {key: stored[key] for key in Provenance.__annotations__})
        texts = row.name, row.digest, *(provenance["settings"][key] for key in ("corpus", "keys"))
        if row.state not in (RUNNING, CANCELLED, DONE) or {*map(type, texts)} != {str}:
            raise ValueError(row.state)
        found.append(
            Sweep(row.id, row.name, row.digest, row.state, started, grid, provenance, row.inputs)
        )
    return found
