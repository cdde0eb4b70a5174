"""The results of experiments."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Engine

from stylegrid.descriptors.point import Point
from stylegrid.experiment.grid import Batch
from stylegrid.experiment.result import Result
from stylegrid.store.database import upsert
from stylegrid.store.schema import experiments
from stylegrid.store.sweeps import Sweep

DONE, FAILED = "done", "failed"

_POINT = (experiments.c.omega, experiments.c.delta)
_STORED = Result._fields[:-1]
_ROWS_AT_ONCE = 2500


class Progress(NamedTuple):
    total: int
    done: int
    failed: int


def save_results(engine: Engine, study_id: int, results: Sequence[Result]) -> None:
    """Store results, except those of experiments that are already done."""
    rows = [
        dict(zip(_STORED, result, strict=False), study_id=study_id, state=_state(result))
        # In the order of the key, so that two writers cannot deadlock.
        for result in sorted(results, key=lambda result: result[:4])
    ]
    with engine.begin() as connection:
        connection.execute(_saving(engine.name), rows)


def load_results(engine: Engine, sweep: Sweep, counts: bool = False) -> Iterator[Result]:
    """The sweep's done and failed experiments, in the order of its grid.

    They are fetched a few thousand at a time, so a slow reader blocks no writer.
    """
    grid = sweep.grid
    place: dict[tuple[object, ...], int] = {cell: index for index, cell in enumerate(grid.cells)}
    columns = [experiments.c[name] if counts or name != "counts" else sa.null() for name in _STORED]
    query = sa.select(*columns, experiments.c.state == FAILED).where(*_within(sweep))
    step = max(1, _ROWS_AT_ONCE // len(place))
    for first in range(0, len(grid.points), step):
        points = grid.points[first : first + step]
        with engine.connect() as connection:
            span = sa.tuple_(*_POINT).between(sa.tuple_(*points[0]), sa.tuple_(*points[-1]))
            rows = connection.execute(query.where(span)).all()
        wanted = set(points)
        results = [Result(*row) for row in rows if row[:2] in wanted]
        yield from sorted(results, key=lambda result: (result[:2], place[result[2:4]]))


def count_progress(engine: Engine, sweep: Sweep) -> Progress:
    states: Counter[str] = Counter()
    for (_, state), count in _count_by_point(engine, sweep).items():
        states[state] += count
    return Progress(len(sweep.grid), states[DONE], states[FAILED])


def missing(engine: Engine, sweep: Sweep) -> list[Batch]:
    """The sweep's experiments that are not done, failed ones included, point by point."""
    cells = sweep.grid.cells
    counts = _count_by_point(engine, sweep)
    points = [point for point in sweep.grid.points if counts.get((point, DONE), 0) < len(cells)]
    if not any((point, DONE) in counts for point in points):
        return [Batch(point, cells) for point in points]
    query = sa.select(*_POINT, experiments.c.model, experiments.c.classifier)
    with engine.connect() as connection:
        rows = connection.execute(query.where(*_within(sweep), experiments.c.state == DONE))
        done = {tuple(row) for row in rows}
    batches = (Batch(at, tuple(cell for cell in cells if at + cell not in done)) for at in points)
    return [batch for batch in batches if batch.cells]


def _count_by_point(engine: Engine, sweep: Sweep) -> dict[tuple[Point, str], int]:
    groups = (*_POINT, experiments.c.state)
    query = sa.select(*groups, sa.func.count()).where(*_within(sweep)).group_by(*groups)
    points = set(sweep.grid.points)
    with engine.connect() as connection:
        rows = connection.execute(query).all()
    return {(Point(*row[:2]), row[2]): row[3] for row in rows if row[:2] in points}


def _within(sweep: Sweep) -> list[sa.ColumnElement[bool]]:
    """Conditions for the sweep's study and cells. Its points are too many for a query."""
    return [
        experiments.c.study_id == sweep.study_id,
        experiments.c.model.in_(sweep.grid.models),
        experiments.c.classifier.in_(sweep.grid.classifiers),
    ]


def _state(result: Result) -> str:
    return FAILED if result.failed else DONE


@cache
def _saving(dialect: str) -> Any:
    insert = upsert(dialect, experiments)
    return insert.on_conflict_do_update(
        index_elements=experiments.primary_key.columns,
        set_={name: insert.excluded[name] for name in ("state", *_STORED[4:])},
        where=experiments.c.state != DONE,
    )
