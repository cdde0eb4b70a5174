"""The results of experiments."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection, Engine

from stylegrid.descriptors.window import Window
from stylegrid.experiment.grid import Batch
from stylegrid.experiment.metrics import covers_every_style
from stylegrid.experiment.result import Result, counts_of, ranked
from stylegrid.store.database import Vanished, decoding
from stylegrid.store.schema import experiments
from stylegrid.store.studies import id_of, load_study
from stylegrid.store.sweeps import Sweep

DONE, FAILED = "done", "failed"

_WINDOW = (experiments.c.omega, experiments.c.delta)
_IS_FAILED = experiments.c.state == FAILED
_STORED = Result._fields[:-1]
_WRITTEN = ("state", *_STORED)
KEEPING_DONE = f"""
    ON CONFLICT ({", ".join(experiments.primary_key.columns.keys())}) DO UPDATE
    SET {", ".join(f"{c.name} = excluded.{c.name}" for c in experiments.c if not c.primary_key)}
    WHERE experiments.state != '{DONE}'
"""
"""The end of an INSERT that replaces failed experiments and no others."""
_ROWS_AT_ONCE = 2500
_LONGEST_REASON = 2000


class Progress(NamedTuple):
    total: int
    done: int
    failed: int


class Tally(NamedTuple):
    """The `experiments` of a configuration that ended alike, with the sums of two scores."""

    model: str
    classifier: str
    state: str
    reason: str | None
    experiments: int
    accuracy: float
    baseline: float


def save_results(engine: Engine, study: str, results: Sequence[Result]) -> None:
    """Store results under a study's digest, except those of experiments that are already done."""
    with engine.begin() as connection:
        write_results(connection, study, results)


def write_results(connection: Connection, study: str, results: Sequence[Result]) -> None:
    """`save_results` as part of a larger transaction."""
    if results:
        study_id = connection.scalar(sa.select(id_of(study)))
        if study_id is None:
            raise Vanished(connection.engine)
        # Straight to the driver: SQLAlchemy's work on each row took a tenth of a sweep.
        mark = "?" if connection.dialect.name == "sqlite" else "%s"
        connection.exec_driver_sql(
            f"INSERT INTO experiments (study_id, {', '.join(_WRITTEN)}) "
            f"VALUES ({mark}{f', {mark}' * len(_WRITTEN)}) {KEEPING_DONE}",
            [(study_id, *row[:5], row[5] and str(row[5]), *row[6:]) for row in _rows(results)],
        )


def as_json(results: Sequence[Result]) -> str:
    """Rows for PostgreSQL's `json_populate_recordset`."""
    # Two sweeps may have sent the same experiment, and a statement takes a key once.
    rows = {row[1:5]: dict(zip(_WRITTEN, row, strict=True)) for row in _rows(results)}
    return json.dumps(list(rows.values()), default=lambda data: "\\x" + data.hex())


def _rows(results: Sequence[Result]) -> list[tuple[Any, ...]]:
    return [
        (FAILED if result.failed else DONE, *result[:-2], result.reason and storable(result.reason))
        # In the order of the key, so that two writers cannot deadlock.
        for result in sorted(results, key=lambda result: result[:4])
    ]


def storable(reason: str) -> str:
    """An error's text without what a database refuses: NUL and lone surrogates."""
    return reason[:_LONGEST_REASON].replace("\0", " ").encode(errors="replace").decode()


def load_results(engine: Engine, sweep: Sweep, counts: bool = False) -> Iterator[Result]:
    """The sweep's done and failed experiments, in the order of its grid.

    They are fetched a few thousand at a time, so a slow reader blocks no writer.
    """
    grid = sweep.grid
    place: dict[tuple[object, ...], int] = {
        config: index for index, config in enumerate(grid.configs)
    }
    columns: dict[str, Any] = {name: experiments.c[name] for name in _STORED}
    columns["counts"] = experiments.c.counts if counts else sa.null()
    query = sa.select(*columns.values(), _IS_FAILED)
    step = max(1, _ROWS_AT_ONCE // len(place))
    for first in range(0, len(grid.windows), step):
        with decoding("a result"), engine.connect() as connection:
            some = query.where(*_within(sweep, grid.windows[first : first + step]))
            results = [_checked(Result._make(row)) for row in connection.execute(some).all()]
            results.sort(key=lambda result: (result[:2], place[result[2:4]]))
        yield from results


def tally_results(engine: Engine, sweep: Sweep) -> list[Tally]:
    c = experiments.c
    alike = (c.model, c.classifier, c.state, c.reason)
    sums = (sa.func.coalesce(sa.func.sum(score), 0) for score in (c.accuracy, c.baseline))
    query = sa.select(*alike, sa.func.count(), *sums).where(*_within(sweep)).group_by(*alike)
    with engine.connect() as connection:
        return sorted(map(Tally._make, connection.execute(query)), key=str)


def count_progress(engine: Engine, sweep: Sweep) -> Progress:
    query = sa.select(sa.func.count(), sa.func.count(sa.case((_IS_FAILED, 1))))
    with engine.connect() as connection:
        ended, failed = connection.execute(query.where(*_within(sweep))).one()
    return Progress(len(sweep.grid), ended - failed, failed)


def count_failures(engine: Engine, sweep: Sweep) -> list[tuple[str, int]]:
    """Each cause of failure with its number of experiments, the commonest first."""
    query = sa.select(experiments.c.reason).where(*_within(sweep), _IS_FAILED)
    with engine.connect() as connection:
        return Counter(connection.scalars(query.order_by(*experiments.primary_key))).most_common()


def forget_failures(engine: Engine, sweep: Sweep) -> None:
    """Make the sweep's failed experiments as if they had never been tried."""
    with engine.begin() as connection:
        connection.execute(experiments.delete().where(*_within(sweep), _IS_FAILED))


def missing(engine: Engine, sweep: Sweep, failed: bool = True) -> list[Batch]:
    """The sweep's experiments that are not done, point by point, with or without `failed` ones."""
    configs = sweep.grid.configs
    states = (DONE,) if failed else (DONE, FAILED)
    query = sa.select(*_WINDOW, experiments.c.model, experiments.c.classifier)
    with engine.connect() as connection:
        rows = connection.execute(query.where(*_within(sweep), experiments.c.state.in_(states)))
        done = {tuple(row) for row in rows}
    if not done:
        return [Batch(window, configs) for window in sweep.grid.windows]
    batches = (
        Batch(at, tuple(config for config in configs if at + config not in done))
        for at in sweep.grid.windows
    )
    return [batch for batch in batches if batch.configs]


def _checked(result: Result) -> Result:
    if result.reason is None:
        scores: Any = result[5:9]
        if not (0 <= min(scores) <= max(scores) <= 1 and min(result.style_segments or [-1]) >= 0):
            raise ValueError(result)
    elif not isinstance(result.reason, str):
        raise TypeError(result)
    return result


def _within(sweep: Sweep, windows: Sequence[Window] = ()) -> list[sa.ColumnElement[bool]]:
    """Conditions for the sweep's experiments, or only those at some of its windows."""
    c, windows = experiments.c, windows or sweep.grid.windows
    # A window goes by a whole number, in the text: they can be too many for parameters.
    numbers = ",".join(str(omega * 2**29 + round(delta * 2**15)) for omega, delta in windows)
    return [
        c.study_id == id_of(sweep.study),
        c.model.in_(sweep.grid.models),
        c.classifier.in_(sweep.grid.classifiers),
        c.omega.between(windows[0].omega, windows[-1].omega),
        sa.literal_column(f"omega * {2**29}.0 + round(delta * {2**15}) IN ({numbers})"),
    ]


def best_result(engine: Engine, sweep: Sweep) -> Result | None:
    """The first in rank among those that tested every style, without loading all their counts."""
    best = sa.func.max(experiments.c.balanced_accuracy)
    query = sa.select(*_WINDOW).where(*_within(sweep)).group_by(*_WINDOW).having(best.is_not(None))
    with engine.connect() as connection:
        windows = connection.execute(query.order_by(best.desc(), *_WINDOW)).all()
    study = load_study(engine, sweep.study)
    # Which files are tested depends on the window alone.
    for window in map(Window._make, windows):
        of_window = replace(sweep, grid=replace(sweep.grid, windows=(window,)))
        stored = ranked(load_results(engine, of_window, counts=True))[:1]
        if stored and covers_every_style(study, counts_of(study, stored))[0]:
            return stored[0]
    return None


def mean_scores(engine: Engine, sweep: Sweep) -> dict[Window, tuple[float | None, int]]:
    """For each point whose experiments have all ended: their mean score, and how many failed.

    The score is balanced accuracy. There is no mean of only some, since it would not be comparable.
    """
    score, wanted = experiments.c.balanced_accuracy, len(sweep.grid.configs)
    mean = sa.case((sa.func.count(score) == wanted, sa.func.avg(score)))
    query = sa.select(*_WINDOW, mean, sa.func.count(sa.case((_IS_FAILED, 1))))
    query = query.where(*_within(sweep)).group_by(*_WINDOW).having(sa.func.count() == wanted)
    with engine.connect() as connection:
        return {Window(*row[:2]): (row[2], row[3]) for row in connection.execute(query)}
