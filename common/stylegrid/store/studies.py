"""Studies and their melodies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import sqlalchemy as sa
from sqlalchemy import Connection, Engine

from stylegrid.errors import Damaged
from stylegrid.experiment.study import Study
from stylegrid.music.melody import Melody
from stylegrid.store import schema
from stylegrid.store.database import Vanished, decoding, exclusive, upsert
from stylegrid.store.schema import files, studies

_SETTINGS = ("seed", "reader_version", "method_version")


def id_of(digest: str) -> sa.ScalarSelect[int]:
    """A study's id, as part of a query."""
    return sa.select(studies.c.id).where(studies.c.digest == digest).scalar_subquery()


def save_study(engine: Engine, study: Study, melodies: Sequence[Melody]) -> str:
    """The digest of the stored study, after storing it if it is new.

    One that another version of the reader gave the same melodies is the same study.
    """
    with decoding("its studies"), exclusive(engine) as connection:
        stored = connection.execute(sa.select(studies.c.reader_version, studies.c.digest)).all()
        for version in sorted({version for version, _ in stored}):
            digest = replace(study, reader_version=version).digest
            if (version, digest) in stored:
                return digest
        _insert(connection, study, melodies)
    return study.digest


def load_study(engine: Engine, digest: str) -> Study:
    with decoding("a study"), engine.connect() as connection:
        stored = connection.execute(studies.select().where(studies.c.digest == digest)).first()
        if not stored:
            raise Vanished(engine)
        query = files.select().where(files.c.study_id == stored.id).order_by(files.c.position)
        rows = connection.execute(query).all()
        held_out = np.zeros((stored.fold_count, len(rows)), np.bool_)
        for row in rows:
            held_out[row.tested_in, row.position] = True
        _, _, names, labels, groups, melodies, _ = zip(*rows, strict=True)
        settings = (getattr(stored, name) for name in _SETTINGS)
        study = Study(labels, held_out, names, groups, melodies, *settings)
        if study.digest != digest:
            raise Damaged("a study does not match its digest")
    return study


def load_melodies(engine: Engine, digest: str) -> list[Melody]:
    """One for each of the study's files, in their order."""
    query = (
        sa.select(schema.melodies.c.content)
        .outerjoin_from(files, schema.melodies)
        .where(files.c.study_id == id_of(digest))
        .order_by(files.c.position)
    )
    with decoding("a melody"), engine.connect() as connection:
        melodies = [Melody.from_bytes(content) for content in connection.scalars(query)]
    if not melodies:
        raise Vanished(engine)
    return melodies


def _insert(connection: Connection, study: Study, melodies: Sequence[Melody]) -> None:
    connection.execute(
        upsert(connection.dialect.name, schema.melodies).on_conflict_do_nothing(),
        [{"digest": melody.digest, "content": melody.to_bytes()} for melody in melodies],
    )
    settings = {name: getattr(study, name) for name in ("digest", *_SETTINGS)}
    connection.execute(studies.insert().values(**settings, fold_count=len(study.held_out)))
    study_id = connection.scalar(sa.select(id_of(study.digest)))
    tested_in = (np.flatnonzero(folds).tolist() for folds in study.held_out.T)
    columns = zip(study.names, study.labels, study.groups, study.melodies, tested_in, strict=True)
    rows = ((study_id, position, *row) for position, row in enumerate(columns))
    connection.execute(
        files.insert(), [dict(zip(files.c.keys(), row, strict=True)) for row in rows]
    )
