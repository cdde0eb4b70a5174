"""Running sweeps, and reading their results."""

import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy from matplotlib.figure import Figure
lazy from pandas import DataFrame
lazy from sqlalchemy import Engine

from stylegrid.analysis.tables.output import data_frame
from stylegrid.api.given import Given, check_no_objects, classifiers_as_text, models_as_text
from stylegrid.corpus.descriptor_tables import Named, with_marks
from stylegrid.corpus.frames import one_corpus
from stylegrid.errors import InputError
from stylegrid.experiment.grid import Listing, items
from stylegrid.files import user_path
lazy from stylegrid.analysis.evidence.gathering import gather_findings
lazy from stylegrid.analysis.plots.figures import draw, save_all
lazy from stylegrid.analysis.plots.report import write_report
lazy from stylegrid.analysis.summary import Summary, summarise
lazy from stylegrid.analysis.tables import exports
lazy from stylegrid.scheduler.demo import run_demo
lazy from stylegrid.scheduler.launch import run_sweep
lazy from stylegrid.scheduler.settings import make_settings
lazy from stylegrid.scheduler.status import describe_sweeps, sweep_status
lazy from stylegrid.store.database import Database, open_store
lazy from stylegrid.store.runs import cancel_sweep
lazy from stylegrid.store.sweeps import Sweep, delete_sweep, find_sweep

_log = logging.getLogger(__name__)


def sweep(
    corpus: Given,
    *,
    name: str | None = None,
    omega: Listing | None = None,
    delta: Listing | None = None,
    models: object = None,
    classifiers: object = None,
    seed: int | None = None,
    folds: str | None = None,
    repeats: int | None = None,
    keys: str | None = None,
    part: str | None = None,
    parts: str | None = None,
    descriptors: Named = None,
    jobs: int | None = None,
    db: Database = None,
    broker: str | None = None,
    task_size: str | None = None,
    retry: bool = True,
    detach: bool = False,
    output: str | Path | None = None,
    progress: bool = True,
) -> dict[str, Any]:
    """Run or resume a grid of experiments: by default, the paper's 22,750.

    Args:
        corpus: A folder with a subfolder for each style, a label table, pieces or a TOML file.
        name: The sweep's name; by default the corpus's.
        omega, delta: The windows' widths and shifts, in bars. Like the next two, each can be text
            such as "4-32:4", a number or any iterable.
        models, classifiers: The sets of descriptors and the classifiers to compare. Among them
            may be functions of a Segment and scikit-learn estimators, or a dictionary of those by
            name, if the sweep runs on this machine.
        seed, folds, repeats: The seed, the kind of folds, and how many seeds' folds to pool.
        keys: "auto" keeps a file's key unless its notes contradict it; or "file", or "estimate".
        part: The melody's part in every piece: a name, a number from 0, or "top"; by default
            chosen.
        parts: "melody", the default, or "all" for every voice.
        descriptors: Your own, as files or data frames by name, each with a `file` column and
            columns of numbers. Each name is then a model for whole pieces.
        jobs: How many processes do the work; by default one per core.
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.
        broker: A Redis URL, to have its workers do the work; by default STYLEGRID_BROKER.
        task_size, retry: On the queue, a task per "experiment" or per "point", and whether to
            retry failed experiments and resume a cancelled sweep.
        detach: Whether only to store the sweep, for `stylegrid scheduler` to run.
        output: A folder for the report, a CSV and a portable database.
        progress: Whether to show a progress bar.

    Returns:
        The sweep's `status`. An experiment that fails raises nothing: it is counted in `failed`.

    >>> from stylegrid import api
    >>> api.sweep("melodies", omega=[4, 8], delta=4, progress=False)["state"]
    'done'
    """
    grid = {"omega": omega, "delta": delta}
    grid["models"] = None if models is None else models_as_text(models)
    grid["classifiers"] = None if classifiers is None else classifiers_as_text(classifiers)
    settings = make_settings(
        one_corpus(corpus),
        name=name,
        seed=seed,
        folds=folds,
        repeats=repeats,
        keys=keys,
        part=part,
        parts=parts,
        descriptors=descriptors,
        **grid,
    )
    if detach or (os.environ.get("STYLEGRID_BROKER") if broker is None else broker):
        named = (with_marks(one, settings.tables, True) for one in items(grid["models"] or ""))
        check_no_objects(",".join(named), str(grid["classifiers"] or ""))
    folder = None if output is None else user_path(output)
    ended = run_sweep(settings, db, jobs, progress, broker, task_size, retry, folder, detach)
    return status(ended.name, db=db)


def demo(
    path: str | Path = "stylegrid-demo.html", *, db: Database = None, jobs: int | None = None
) -> Summary:
    """Run the paper's whole experiment on music that ships with music21.

    Args:
        path: The report to write. A heat map goes beside it, as a .png.
        db: By default STYLEGRID_DB, or stylegrid-demo.db.
        jobs: How many processes do the work; by default one per core.

    Returns:
        The sweep's `summary`.

    >>> from stylegrid import api
    >>> api.demo()["sweep"]["done"]
    22750
    """
    return run_demo(user_path(path), db, jobs)[0]


def status(sweep: str | None = None, *, db: Database = None) -> dict[str, Any]:
    """How far a sweep has come.

    Args:
        sweep: A sweep's name; by default the latest.
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.

    Returns:
        Its `name` and `state`; the experiments in `total`, `done` and `failed`; the `rate` in
        experiments a second and the `seconds_left`; and its `failures`, `workers` and `notices`.

    >>> from stylegrid import api
    >>> api.status()["total"]
    20
    """
    with opened(sweep, db) as found:
        return sweep_status(*found)


def list_sweeps(*, db: Database = None) -> DataFrame:
    """The sweeps in a database.

    Args:
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.

    Returns:
        A row for each, the latest last, with its name, state, progress, start and corpus.

    >>> from stylegrid import api
    >>> api.list_sweeps()["name"].tolist()
    ['melodies']
    """
    return DataFrame(describe_sweeps(db))


def cancel(sweep: str | None = None, *, db: Database = None) -> bool:
    """Stop a sweep, and keep its results. Running it again resumes it.

    Args:
        sweep: A sweep's name; by default the latest.
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.

    Returns:
        Whether it was running.

    >>> from stylegrid import api
    >>> api.cancel("melodies")
    False
    """
    with opened(sweep, db) as (engine, found):
        if cancelled := cancel_sweep(engine, found):
            _log.info("Cancelled sweep %s. Run it again to resume it.", found.name)
        else:
            _log.info("Sweep %s is already %s.", found.name, found.state.replace("running", "done"))
    return cancelled


def delete(sweep: str, *, db: Database = None) -> None:
    """Delete a sweep, and the results that no other sweep uses.

    Args:
        sweep: Its name.
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.

    >>> from stylegrid import api
    >>> api.delete("melodies")
    >>> len(api.list_sweeps())
    0
    """
    with opened(str(sweep), db) as found:
        delete_sweep(*found)
    _log.info("Deleted sweep %s.", sweep)


def results(sweep: str | None = None, *, per: str = "experiment", db: Database = None) -> DataFrame:
    """A sweep's scores.

    Args:
        sweep: A sweep's name; by default the latest.
        per: What a row stands for: "experiment", "fold" or tested "file"; or "split", for
            each piece that each fold holds out.
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.

    Returns:
        Scores as fractions, with `omega` and `delta` in bars; both are 0 for whole melodies. An
        experiment without a score has a `reason`.

    >>> from stylegrid import api
    >>> api.results(per="fold").shape
    (200, 10)
    """
    with opened(sweep, db) as found:
        return data_frame(exports.result_table(*found, per))


def export(
    path: str | Path | None,
    sweep: str | None = None,
    *,
    per: str = "experiment",
    db: Database = None,
) -> None:
    """Write a sweep's `results`, or the whole sweep as a portable database.

    Args:
        path: A .csv, .json, .parquet or .db file, or None for CSV on standard output.
        sweep: A sweep's name; by default the latest.
        per: What a row stands for: "experiment", "fold" or tested "file"; or "split", for
            each piece that each fold holds out.
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.

    >>> from stylegrid import api
    >>> api.export("results.csv")
    >>> from pathlib import Path
    >>> Path("results.csv").read_text()[:28]
    'omega,delta,model,classifier'
    """
    with opened(sweep, db) as found:
        exports.export(*found, None if path is None else user_path(path), per)


def summary(sweep: str | None = None, *, db: Database = None) -> Summary:
    """What a sweep shows, and how surely.

    Args:
        sweep: A sweep's name; by default the latest.
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.

    Returns:
        The findings, with scores as fractions. `["best"]["corrected"]` is the balanced accuracy
        to quote, and `["best"]["interval"]` its 95% interval.

    >>> from stylegrid import api
    >>> api.summary()["best"]["corrected"] > api.summary()["chance"]
    True
    """
    with opened(sweep, db) as found:
        plain: Summary = json.loads(json.dumps(summarise(gather_findings(*found)), allow_nan=False))
    return plain


def report(
    path: str | Path,
    sweep: str | None = None,
    *,
    figures: str | Path | None = None,
    explain: str | Iterable[str] = (),
    db: Database = None,
    **view: Any,
) -> None:
    """Write the report of a sweep, finished or not, as one page that works offline.

    Args:
        path: An .html file.
        sweep: A sweep's name; by default the latest.
        figures: A folder in which to save the figures too, as PNG, SVG and PDF.
        explain: Files, by their names in the report, whose mistakes must have reasons.
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.
        view: The `score`, `model` and `classifier` of those figures, as for `figures()`.

    >>> from stylegrid import api
    >>> api.report("report.html")
    """
    if view and figures is None:
        raise InputError(f"--{next(iter(view))} is for saved figures, so give --figures too")
    with opened(sweep, db) as (engine, found):
        explained = [explain] if isinstance(explain, str) else [*explain]
        findings = write_report(engine, found, user_path(path), explained)
    _log.info("Report: %s", path)
    if figures is not None and not findings.bootstrap.top:
        _log.warning("No figures: no experiment has a score yet.")
    elif figures is not None:
        save_all(draw(findings, **view), user_path(figures), engine)
        _log.info("Figures: %s", figures)


def figures(
    sweep: str | None = None,
    *,
    score: str = "balanced_accuracy",
    model: str | int | None = None,
    classifier: str | None = None,
    db: Database = None,
) -> dict[str, Figure]:
    """A sweep's figures, to change or to save.

    Args:
        sweep: A sweep's name; by default the latest.
        score: "balanced_accuracy", "accuracy", "melody_accuracy" or "baseline".
        model, classifier: Whose ω-δ plane to draw; by default the mean of all.
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.

    Returns:
        Matplotlib figures by name.

    >>> from stylegrid import api
    >>> list(api.figures(model=22))
    ['plane', 'width', 'segments', 'confusion', 'map', 'separability', 'distributions']
    """
    with opened(sweep, db) as found:
        return draw(gather_findings(*found), score, model, classifier)


@contextmanager
def opened(name: str | None, db: Database) -> Iterator[tuple[Engine, Sweep]]:
    with open_store(db) as engine:
        yield engine, find_sweep(engine, name)
