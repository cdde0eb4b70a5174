"""One sweep as a SQLite file, which every command that reads results opens."""

from itertools import batched
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy import Engine

from stylegrid.errors import InputError
from stylegrid.files import replacing
from stylegrid.store.database import decoding, open_store
from stylegrid.store.results import count_progress, load_results, save_results
from stylegrid.store.schema import sweeps
from stylegrid.store.set_aside import load_set_aside, save_set_aside
from stylegrid.store.studies import id_of, load_pieces, load_study, save_study
from stylegrid.store.sweeps import Sweep, is_row_of, list_sweeps, load_facts

_ROWS_AT_ONCE = 5000


def export_sweep(engine: Engine, sweep: Sweep, path: Path) -> None:
    """Write a sweep, with its pieces and results, to a new SQLite database.

    A file that is already there is replaced only if it holds nothing but this sweep.
    """
    check_nothing_is_lost(engine, sweep, path)
    with decoding("a sweep"), engine.connect() as connection:
        row = connection.execute(sweeps.select().where(is_row_of(sweep))).one()._asdict()
    study, pieces = load_study(engine, sweep.study), load_pieces(engine, sweep.study)
    set_aside = load_set_aside(engine, sweep.id, load_facts(engine, sweep))
    with replacing(path) as scratch:
        scratch.touch()
        with open_store(scratch, create=True) as copy:
            save_study(copy, study, pieces)
            with copy.begin() as connection:
                row |= {
                    "study_id": id_of(sweep.study),
                    "started_at": sweep.started_at,
                    "provenance": sweep.provenance,
                }
                connection.execute(sa.insert(sweeps).values(row))
                save_set_aside(connection, sweep.id, set_aside)
            results = load_results(engine, sweep, counts=True)
            for some in batched(results, _ROWS_AT_ONCE, strict=False):
                save_results(copy, sweep.study, some)


def check_nothing_is_lost(engine: Engine, sweep: Sweep, path: Path) -> None:
    """Raise InputError if the file holds anything that an export of this sweep would not."""
    if not (path.is_file() and path.stat().st_size):
        return
    if engine.name == "sqlite" and path.samefile(str(engine.url.database)):
        raise InputError(f"{path}: this is the database being exported; choose another file")
    done = count_progress(engine, sweep).done
    with open_store(path) as target:
        for held in list_sweeps(target):
            if (
                (held.name, held.study) != (sweep.name, sweep.study)
                or not sweep.grid.covers(held.grid)
                or count_progress(target, held).done > done
            ):
                raise InputError(
                    f"{path}: holds results of sweep {held.name!r} that would be lost; "
                    "choose another file, or delete it"
                )
