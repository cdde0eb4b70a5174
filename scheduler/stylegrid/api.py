"""stylegrid from Python: a function for each command. Tables are pandas data frames.

>>> from stylegrid import api
>>> api.sweep("melodies", omega="4-32", delta=[1, 4])["done"]
580
>>> api.results().nlargest(3, "balanced_accuracy")

`sweep` is a sweep's name, the latest by default. `db` is a SQLite file or a PostgreSQL URL, by
default STYLEGRID_DB or stylegrid.db. Bad input raises InputError, and warnings are logged.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Engine

from stylegrid.analysis.tables import exports
from stylegrid.analysis.tables.features import features, rank
from stylegrid.classifiers.conformance import check_classifier
from stylegrid.corpus import named
from stylegrid.corpus.reading import read_files
from stylegrid.descriptors.plugin import Segment
from stylegrid.errors import InputError
from stylegrid.experiment.grid import Listing
from stylegrid.files import user_path
from stylegrid.recogniser.labelling import classify
from stylegrid.recogniser.model_file import load_model, save_model
from stylegrid.scheduler.launch import run_sweep
from stylegrid.scheduler.listing import describe_sweeps
from stylegrid.scheduler.settings import make_settings
from stylegrid.scheduler.status import sweep_status
from stylegrid.scheduler.training import train, train_best
from stylegrid.store.database import Database, open_store
from stylegrid.store.runs import cancel_sweep
from stylegrid.store.sweeps import Sweep, delete_sweep, find_sweep

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

__all__ = [
    "InputError", "Segment", "cancel", "check_classifier", "classify", "delete", "demo", "export",
    "features", "figures", "get_corpus", "inspect", "list_sweeps", "load_model", "rank", "report",
    "results", "save_model", "status", "summary", "sweep", "train", "train_best",
]  # fmt: skip


def sweep(
    corpus: str | Path,
    *,
    name: str | None = None,
    omega: Listing | None = None,
    delta: Listing | None = None,
    models: Listing | None = None,
    classifiers: Listing | None = None,
    seed: int | None = None,
    folds: str | None = None,
    repeats: int | None = None,
    keys: str | None = None,
    jobs: int | None = None,
    db: Database = None,
    broker: str | None = None,
    task_size: str | None = None,
    retry: bool = True,
    progress: bool = True,
) -> dict[str, Any]:
    """Run or resume a sweep of a folder, a label table or a TOML file, and return its `status`.

    The options are those of `stylegrid sweep`; a list can be text, a number or any iterable, and
    ω and δ are in bars. An experiment that fails raises nothing: it is counted in `failed`.
    """
    settings = make_settings(
        corpus,
        name=name,
        omega=omega,
        delta=delta,
        models=models,
        classifiers=classifiers,
        seed=seed,
        folds=folds,
        repeats=repeats,
        keys=keys,
    )
    ended = run_sweep(settings, db, jobs, progress, broker=broker, task_size=task_size, retry=retry)
    return status(ended.name, db=db)


def demo(
    path: str | Path = "stylegrid-demo.html", *, db: Database = None, jobs: int | None = None
) -> dict[str, Any]:
    """Sweep music that ships with music21, write the report and a heat map, and give the summary.

    The database is STYLEGRID_DB or stylegrid-demo.db by default.
    """
    from stylegrid.analysis.demo import run_demo

    return run_demo(user_path(path), db, jobs)[0].summary


def status(sweep: str | None = None, *, db: Database = None) -> dict[str, Any]:
    """A sweep's `name`, `state`, `total`, `done` and `failed`, its rate and its workers."""
    with _opened(sweep, db) as found:
        return sweep_status(*found)


def list_sweeps(*, db: Database = None) -> "DataFrame":
    """A row for each sweep, the latest last."""
    from pandas import DataFrame

    with open_store(db) as engine:
        return DataFrame(describe_sweeps(engine))


def cancel(sweep: str | None = None, *, db: Database = None) -> bool:
    """Stop a sweep and keep its results. Returns whether it was running."""
    with _opened(sweep, db) as found:
        return cancel_sweep(*found)


def delete(sweep: str, *, db: Database = None) -> None:
    """Delete a sweep, and the results that no other sweep uses."""
    with _opened(str(sweep), db) as found:
        delete_sweep(*found)


def results(
    sweep: str | None = None, *, per: str = "experiment", db: Database = None
) -> "DataFrame":
    """A row per "experiment", "fold" or tested "file". Scores are fractions.

    For whole melodies, `omega` and `delta` are 0. An experiment without a score has a `reason`.
    """
    with _opened(sweep, db) as found:
        return exports.results(*found, per)


def export(
    path: str | Path, sweep: str | None = None, *, per: str = "experiment", db: Database = None
) -> None:
    """Write `results` as .csv, .json or .parquet, or the whole sweep as a portable .db."""
    with _opened(sweep, db) as found:
        exports.export(*found, Path(path), per)


def summary(sweep: str | None = None, *, db: Database = None) -> dict[str, Any]:
    """The findings. `["best"]["corrected"]` is the balanced accuracy to quote."""
    from stylegrid.analysis.statistics import findings

    with _opened(sweep, db) as found:
        return findings.summary(*found)


def report(path: str | Path, sweep: str | None = None, *, db: Database = None) -> None:
    """Write the report of a sweep, finished or not, to an .html file."""
    from stylegrid.analysis.pictures.report import write_report

    with _opened(sweep, db) as found:
        write_report(*found, Path(path))


def figures(
    sweep: str | None = None,
    *,
    score: str = "balanced_accuracy",
    model: str | int | None = None,
    classifier: str | None = None,
    db: Database = None,
) -> "dict[str, Figure]":
    """Matplotlib figures by name. The plane is the mean over models and classifiers by default."""
    from stylegrid.analysis.pictures import figures

    with _opened(sweep, db) as found:
        return figures.figures(*found, score, model, classifier)


def inspect(*paths: str | Path, keys: str = "auto", jobs: int | None = None) -> "DataFrame":
    """A row for each file of some files, folders or label tables: what was read, and how."""
    from pandas import DataFrame

    return DataFrame(read_files([*map(user_path, paths)], keys=keys, jobs=jobs).facts)


def get_corpus(name: str, folder: str | Path, *, mirror: str | None = None) -> dict[str, str]:
    """Download a named corpus, or what is missing of it. Gives the cause for each failed file."""
    return named.get_corpus(name, user_path(folder), mirror=mirror)


@contextmanager
def _opened(name: str | None, db: Database) -> Iterator[tuple[Engine, Sweep]]:
    with open_store(db) as engine:
        yield engine, find_sweep(engine, name)
