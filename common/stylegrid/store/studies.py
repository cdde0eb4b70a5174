"""Studies and their melodies."""

from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa
from sqlalchemy import Connection, Engine

from stylegrid.experiment.study import Study
from stylegrid.music.melody import Melody
from stylegrid.store import schema
from stylegrid.store.database import exclusive, upsert
from stylegrid.store.schema import files, studies


def save_study(engine: Engine, study: Study, melodies: Sequence[Melody]) -> int:
    """The study's id, after storing it if it is new."""
    with exclusive(engine) as connection:
        known = connection.scalar(sa.select(studies.c.id).where(studies.c.digest == study.digest))
        return int(known or _insert(connection, study, melodies))


def load_study(engine: Engine, study_id: int) -> Study:
    with engine.connect() as connection:
        study = connection.execute(studies.select().where(studies.c.id == study_id)).one()
        query = files.select().where(files.c.study_id == study_id).order_by(files.c.position)
        rows = connection.execute(query).all()
    held_out = np.zeros((study.fold_count, len(rows)), np.bool_)
    for row in rows:
        held_out[row.tested_in, row.position] = True
    return Study(
        names=tuple(row.name for row in rows),
        labels=tuple(row.style for row in rows),
        cards=tuple(row.card for row in rows),
        melodies=tuple(row.melody for row in rows),
        held_out=held_out,
        seed=study.seed,
        reader_version=study.reader_version,
        method_version=study.method_version,
    )


def load_melodies(engine: Engine, study_id: int) -> list[Melody]:
    """One for each of the study's files, in their order."""
    query = (
        sa.select(schema.melodies.c.content)
        .join_from(files, schema.melodies)
        .where(files.c.study_id == study_id)
        .order_by(files.c.position)
    )
    with engine.connect() as connection:
        return [Melody.from_bytes(content) for content in connection.scalars(query)]


def _insert(connection: Connection, study: Study, melodies: Sequence[Melody]) -> int:
    connection.execute(
        upsert(connection.dialect.name, schema.melodies).on_conflict_do_nothing(),
        [{"digest": melody.digest, "content": melody.to_bytes()} for melody in melodies],
    )
    insert = studies.insert().values(
        digest=study.digest,
        fold_count=len(study.held_out),
        seed=study.seed,
        reader_version=study.reader_version,
        method_version=study.method_version,
    )
    study_id: int = connection.execute(insert.returning(studies.c.id)).scalar_one()
    rows = [
        {
            "study_id": study_id,
            "position": position,
            "name": name,
            "style": study.labels[position],
            "card": study.cards[position],
            "melody": study.melodies[position],
            "tested_in": np.flatnonzero(study.held_out[:, position]).tolist(),
        }
        for position, name in enumerate(study.names)
    ]
    connection.execute(files.insert(), rows)
    return study_id
