"""Studies and their pieces."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np
import sqlalchemy as sa
from sqlalchemy import Connection, Engine

from stylegrid.errors import Damaged
from stylegrid.experiment.study import Study
from stylegrid.music.packing import pack_piece, unpack_piece
from stylegrid.music.piece import Piece
from stylegrid.store import schema
from stylegrid.store.database import Vanished, decoding, exclusive, upsert
from stylegrid.store.schema import files, studies

_SETTINGS = ("seed", "reader_version", "method_version")


def id_of(digest: str) -> sa.ScalarSelect[int]:
    """A study's id, as part of a query."""
    return sa.select(studies.c.id).where(studies.c.digest == digest).scalar_subquery()


def save_study(engine: Engine, study: Study, pieces: Sequence[Piece]) -> str:
    """The digest of the stored study, after storing it if it is new.

    One that another version of the reader gave the same music is the same study.
    """
    with decoding("its studies"), exclusive(engine) as connection:
        stored = connection.execute(sa.select(studies.c.reader_version, studies.c.digest)).all()
        for version in sorted({version for version, _ in stored}):
            digest = replace(study, reader_version=version).digest
            if (version, digest) in stored:
                return digest
        _insert(connection, study, pieces)
    return study.digest


def load_study(engine: Engine, digest: str) -> Study:
    with decoding("a study"), engine.connect() as connection:
        stored = connection.execute(studies.select().where(studies.c.digest == digest)).first()
        if not stored:
            raise Vanished(engine)
        # An earlier revision is read as it is, and lacks the later columns.
        present = {column["name"] for column in sa.inspect(connection).get_columns(files.name)}
        columns = (one if one.name in present else sa.null() for one in files.c)
        query = sa.select(*columns).where(files.c.study_id == stored.id)
        rows = connection.execute(query.order_by(files.c.position)).all()
        held_out = np.zeros((stored.fold_count, len(rows)), np.bool_)
        for row in rows:
            held_out[row.tested_in, row.position] = True
        _, _, names, labels, groups, melodies, _, sources = zip(*rows, strict=True)
        settings = (getattr(stored, name) for name in _SETTINGS)
        study = Study(labels, held_out, names, groups, melodies, *settings)
        study = replace(study, sources=sources if all(sources) else ())
        if study.digest != digest:
            raise Damaged("a study does not match its digest")
    return study


def load_pieces(engine: Engine, digest: str) -> list[Piece]:
    """The music of each of the study's files, in their order, with no names or labels."""
    query = (
        sa.select(schema.melodies.c.content)
        .outerjoin_from(files, schema.melodies)
        .where(files.c.study_id == id_of(digest))
        .order_by(files.c.position)
    )
    with decoding("a melody"), engine.connect() as connection:
        pieces = [unpack_piece(content) for content in connection.scalars(query)]
    if not pieces:
        raise Vanished(engine)
    return pieces


def _insert(connection: Connection, study: Study, pieces: Sequence[Piece]) -> None:
    connection.execute(
        upsert(connection.dialect.name, schema.melodies).on_conflict_do_nothing(),
        [
            {"digest": one.digest, "content": pack_piece(replace(one, header={}))}
            for one in sorted(pieces, key=lambda one: one.digest)
        ],
    )
    settings = {name: getattr(study, name) for name in ("digest", *_SETTINGS)}
    connection.execute(studies.insert().values(**settings, fold_count=len(study.held_out)))
    study_id = connection.scalar(sa.select(id_of(study.digest)))
    tested_in = (np.flatnonzero(folds).tolist() for folds in study.held_out.T)
    labels, sources = (study.names, study.labels, study.groups), study.sources or repeat(None)
    columns = zip(*labels, study.melodies, tested_in, sources, strict=False)
    rows = ((study_id, position, *row) for position, row in enumerate(columns))
    connection.execute(
        files.insert(), [dict(zip(files.c.keys(), row, strict=True)) for row in rows]
    )
