"""The pieces of a sweep that are in no fold: doubtful ones, and the test rows of a split."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy import Engine

from stylegrid.corpus.corpus import PieceInfo, with_facts
from stylegrid.music.packing import pack_piece, unpack_piece
from stylegrid.music.piece import Piece
from stylegrid.store.database import decoding
from stylegrid.store.schema import set_aside


def save_set_aside(connection: sa.Connection, sweep_id: int, pieces: Sequence[Piece]) -> None:
    connection.execute(set_aside.delete().where(set_aside.c.sweep_id == sweep_id))
    if pieces:
        rows = [{"name": piece.name, "content": pack_piece(piece)} for piece in pieces]
        connection.execute(set_aside.insert().values(sweep_id=sweep_id), rows)


def load_set_aside(engine: Engine, sweep_id: int, facts: Sequence[PieceInfo]) -> list[Piece]:
    query = set_aside.select().filter_by(sweep_id=sweep_id).order_by(set_aside.c.name)
    with decoding("a melody"), engine.connect() as connection:
        # An earlier revision is read as it is.
        rows = connection.execute(query) if sa.inspect(connection).has_table(set_aside.name) else ()
        known = {row["file"]: row for row in facts}
        return [with_facts(unpack_piece(row.content), known[row.name]) for row in rows]
