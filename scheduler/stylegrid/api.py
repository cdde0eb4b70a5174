"""stylegrid from Python: a function for each command. Tables are pandas data frames.

A data frame with the columns `file` and `style` serves wherever a label table does.

Bad input raises InputError, and warnings go to the `stylegrid` logger. The examples use `melodies`,
a folder with the subfolders `calm` and `wild` of six MIDI files each, and its sweep:

>>> api.sweep("melodies", omega="4,8", delta=4, progress=False)["done"]
20
"""

# The command line calls these too. Each imports what it needs, so that every command starts fast.
from __future__ import annotations

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stylegrid.analysis.tables.output import data_frame
from stylegrid.arrays import Ints
from stylegrid.classifiers.conformance import check_classifier
from stylegrid.corpus.frames import all_music, is_frame, one_corpus
from stylegrid.corpus.reading import read_corpus, read_files
from stylegrid.descriptors.plugin import Segment
from stylegrid.errors import InputError, whole_number
from stylegrid.experiment.grid import Listing
from stylegrid.files import user_path
from stylegrid.music.making import ReadOptions
from stylegrid.training.classification import Classification, classify_corpus
from stylegrid.training.fit import fit, make_recipe
from stylegrid.training.model_file import load_model, save_model
from stylegrid.training.trained_model import TrainedModel

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame
    from sqlalchemy import Engine

    from stylegrid.analysis.summary import Summary
    from stylegrid.store.database import Database
    from stylegrid.store.sweeps import Sweep

__version__ = version("stylegrid")
__all__ = [
    "InputError", "Segment", "cancel", "check_classifier", "classify", "delete", "demo", "export",
    "features", "figures", "folds", "get_corpus", "inspect", "labels", "list_sweeps", "load_model",
    "rank", "report", "results", "save_model", "status", "summary", "sweep", "train", "train_best",
]  # fmt: skip

_log = logging.getLogger(__name__)


def sweep(
    corpus: str | Path | DataFrame,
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
    part: str | None = None,
    parts: str | None = None,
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
        corpus: A folder with a subfolder for each style, a label table, or a TOML file.
        name: The sweep's name; by default the corpus's.
        omega, delta: The windows' widths and shifts, in bars. Like the next two, each can be text
            such as "4-32:4", a number or any iterable.
        models, classifiers: The sets of descriptors and the classifiers to compare.
        seed, folds, repeats: The seed, the kind of folds, and how many seeds' folds to pool.
        keys: "auto" keeps a file's key unless its notes contradict it; or "file", or "estimate".
        part: The melody's part in every piece: a name, a number from 0, or "top"; by default
            chosen.
        parts: "melody", the default, or "all" for every voice.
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

    >>> api.sweep("melodies", omega=[4, 8], delta=4, progress=False)["state"]
    'done'
    """
    from stylegrid.scheduler.launch import run_sweep
    from stylegrid.scheduler.settings import make_settings

    grid = {"omega": omega, "delta": delta, "models": models, "classifiers": classifiers}
    settings = make_settings(
        one_corpus(corpus),
        name=name,
        seed=seed,
        folds=folds,
        repeats=repeats,
        keys=keys,
        part=part,
        parts=parts,
        **grid,
    )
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

    >>> api.demo()["sweep"]["done"]
    22750
    """
    from stylegrid.scheduler.demo import run_demo

    return run_demo(user_path(path), db, jobs)[0]


def status(sweep: str | None = None, *, db: Database = None) -> dict[str, Any]:
    """How far a sweep has come.

    Args:
        sweep: A sweep's name; by default the latest.
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.

    Returns:
        Its `name` and `state`; the experiments in `total`, `done` and `failed`; the `rate` in
        experiments a second and the `seconds_left`; and its `failures`, `workers` and `notices`.

    >>> api.status()["total"]
    20
    """
    from stylegrid.scheduler.status import sweep_status

    with _opened(sweep, db) as found:
        return sweep_status(*found)


def list_sweeps(*, db: Database = None) -> DataFrame:
    """The sweeps in a database.

    Args:
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.

    Returns:
        A row for each, the latest last, with its name, state, progress, start and corpus.

    >>> api.list_sweeps()["name"].tolist()
    ['melodies']
    """
    from pandas import DataFrame

    from stylegrid.scheduler.status import describe_sweeps

    return DataFrame(describe_sweeps(db))


def cancel(sweep: str | None = None, *, db: Database = None) -> bool:
    """Stop a sweep, and keep its results. Running it again resumes it.

    Args:
        sweep: A sweep's name; by default the latest.
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.

    Returns:
        Whether it was running.

    >>> api.cancel("melodies")
    False
    """
    from stylegrid.store.runs import cancel_sweep

    with _opened(sweep, db) as (engine, found):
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

    >>> api.delete("melodies")
    >>> len(api.list_sweeps())
    0
    """
    from stylegrid.store.sweeps import delete_sweep

    with _opened(str(sweep), db) as found:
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

    >>> api.results(per="fold").shape
    (200, 10)
    """
    from stylegrid.analysis.tables.exports import result_table

    with _opened(sweep, db) as found:
        return data_frame(result_table(*found, per))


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

    >>> api.export("results.csv")
    >>> Path("results.csv").read_text()[:28]
    'omega,delta,model,classifier'
    """
    from stylegrid.analysis.tables import exports

    with _opened(sweep, db) as found:
        exports.export(*found, None if path is None else user_path(path), per)


def summary(sweep: str | None = None, *, db: Database = None) -> Summary:
    """What a sweep shows, and how surely.

    Args:
        sweep: A sweep's name; by default the latest.
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.

    Returns:
        The findings, with scores as fractions. `["best"]["corrected"]` is the balanced accuracy
        to quote, and `["best"]["interval"]` its 95% interval.

    >>> api.summary()["best"]["corrected"] > api.summary()["chance"]
    True
    """
    from stylegrid.analysis.evidence.gathering import gather_findings
    from stylegrid.analysis.summary import summarise

    with _opened(sweep, db) as found:
        plain: Summary = json.loads(json.dumps(summarise(gather_findings(*found)), allow_nan=False))
    return plain


def report(
    path: str | Path,
    sweep: str | None = None,
    *,
    figures: str | Path | None = None,
    db: Database = None,
    **view: Any,
) -> None:
    """Write the report of a sweep, finished or not, as one page that works offline.

    Args:
        path: An .html file.
        sweep: A sweep's name; by default the latest.
        figures: A folder in which to save the figures too, as PNG, SVG and PDF.
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.
        view: The `score`, `model` and `classifier` of those figures, as for `figures()`.

    >>> api.report("report.html")
    """
    from stylegrid.analysis.plots.report import write_report

    if view and figures is None:
        raise InputError(f"--{next(iter(view))} is for saved figures, so give --figures too")
    with _opened(sweep, db) as (engine, found):
        findings = write_report(engine, found, user_path(path))
    _log.info("Report: %s", path)
    if figures is not None and not findings.bootstrap.top:
        _log.warning("No figures: no experiment has a score yet.")
    elif figures is not None:
        from stylegrid.analysis.plots.figures import draw, save_all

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

    >>> list(api.figures(model=22))
    ['plane', 'width', 'segments', 'confusion', 'separability', 'distributions']
    """
    from stylegrid.analysis.evidence.gathering import gather_findings
    from stylegrid.analysis.plots.figures import draw

    with _opened(sweep, db) as found:
        return draw(gather_findings(*found), score, model, classifier)


def inspect(
    *paths: str | Path | DataFrame,
    keys: str = "auto",
    part: str | None = None,
    jobs: int | None = None,
) -> DataFrame:
    """What is read from each file, and how.

    Args:
        paths: Files, folders or label tables.
        keys: "auto" keeps a file's key unless its notes contradict it; or "file", or "estimate".
        part: The melody's part in every piece: a name, a number from 0, or "top"; by default
            chosen.
        jobs: How many processes read the files; by default one per core.

    Returns:
        A row for each piece: its melody's track, key, meter, bars and notes, and any repairs.

    >>> api.inspect("melodies/calm/00.mid")["meter"].tolist()
    ['4/4']
    """
    from pandas import DataFrame

    return DataFrame(read_files(all_music(paths), ReadOptions(keys, jobs, part)).facts)


def labels(
    folder: str | Path,
    *,
    style: str | None = None,
    group: str | None = None,
    source: str | None = None,
    output: str | Path | None = None,
) -> DataFrame:
    """A label table for the pieces below a folder.

    Args:
        folder: Where the music is.
        style, group, source: Where each column comes from: a header field such as "composer",
            "COM" or "R"; "folder" or "folder:2"; "file"; or "name:PATTERN".
        output: A new .csv file to write it to. Paths start from its folder.

    Returns:
        A row for each piece, with `file`, `style`, `group`, `source` and `title`.

    >>> api.labels("melodies", group="name:([0-9]+)").loc[0].tolist()
    ['calm/00.mid', 'calm', '00', '', '']
    """
    from stylegrid.analysis.tables.features import label_table_of
    from stylegrid.analysis.tables.output import write_table

    path = None if output is None else user_path(output)
    table = label_table_of(user_path(folder), path, style=style, group=group, source=source)
    if path:
        write_table(table, path)
    frame = data_frame(table)
    frame.attrs["folder"] = str((path.parent if path else user_path(folder)).absolute())
    return frame


def features(
    path: str | Path | DataFrame,
    omega: str | float = 16,
    delta: str | float | None = None,
    model: str | int = "22",
    keys: str = "auto",
    jobs: int | None = None,
    *,
    part: str | None = None,
    parts: str = "melody",
) -> DataFrame:
    """The descriptors of every segment.

    Args:
        path: A file, a folder or a label table.
        omega: The window's width in bars, or "whole".
        delta: Its shift in bars; by default the width, so that segments do not overlap.
        model: Which descriptors, as in a sweep.
        keys: "auto" keeps a file's key unless its notes contradict it; or "file", or "estimate".
        part: The melody's part in every piece: a name, a number from 0, or "top"; by default
            chosen.
        parts: "melody", the default, or "all" for every voice.
        jobs: How many processes read the files; by default one per core.

    Returns:
        A row for each segment: `file`, `style`, `start_bar` and the descriptors, with `group` and
        `source` if the label table has either. Durations are in pulses, 12 to a quarter note, and
        pitches in semitones. Patterns are counts.

    >>> api.features("melodies", "whole", model=6).shape
    (12, 9)
    """
    from stylegrid.analysis.tables.features import feature_table

    options = ReadOptions(keys, jobs, part, parts=parts)
    table, groups = feature_table(one_corpus(path), omega, delta, model, options, streamed=False)
    frame = data_frame(table)
    frame.attrs["groups"] = {file: group for file, group in groups.items() if file != group}
    return frame


def folds(
    table: str | Path | DataFrame, folds: str = "stratified", *, seed: int = 0, repeats: int = 1
) -> list[tuple[Ints, Ints]]:
    """A sweep's folds, for scikit-learn's `cv`. None splits a file, a group or copies of a tune.

    Args:
        table: From `features`. A corpus stands for its `features` with `omega="whole"`.
        folds: "stratified", "paper", "leave-one-out" or "sources".
        seed, repeats: The seed, and how many seeds' folds to give.

    Returns:
        For each fold, the positions of its training rows and of its test rows.

    >>> [len(rows) for rows in api.folds(api.features("melodies", "whole"), "leave-one-out")[0]]
    [11, 1]
    """
    from stylegrid.analysis.tables.splits import row_splits

    is_described = is_frame(table) and "start_bar" in getattr(table, "columns", ())
    described = table if is_described else features(table, "whole", model="notes")
    return row_splits(
        described, folds, whole_number("seed", seed), whole_number("repeats", repeats)
    )


def rank(
    corpus: str | Path | DataFrame,
    omega: str | float = 16,
    delta: str | float | None = None,
    model: str | int = "22",
    keys: str = "auto",
    jobs: int | None = None,
    *,
    part: str | None = None,
    parts: str = "melody",
) -> DataFrame:
    """Descriptors by how well each, on its own, separates a corpus's styles.

    Args:
        corpus: A folder with a subfolder for each style, or a label table.
        omega: The window's width in bars, or "whole".
        delta: Its shift in bars; by default the width, so that segments do not overlap.
        model: Which descriptors, as in a sweep.
        keys: "auto" keeps a file's key unless its notes contradict it; or "file", or "estimate".
        part: The melody's part in every piece: a name, a number from 0, or "top"; by default
            chosen.
        parts: "melody", the default, or "all" for every voice.
        jobs: How many processes read the files; by default one per core.

    Returns:
        A row for each descriptor, the most separable first, with its mean and deviation by style.
        `paper_model` is the smallest of the paper's models that has it.

    >>> api.rank("melodies")["descriptor"][0]
    'interval_max'
    """
    from stylegrid.analysis.tables.features import rank_table

    return data_frame(
        rank_table(
            one_corpus(corpus), omega, delta, model, ReadOptions(keys, jobs, part, parts=parts)
        )
    )


def train(
    corpus: str | Path | DataFrame,
    *,
    omega: int | str | None = None,
    delta: float | str | None = None,
    model: int | str | None = None,
    classifier: str | None = None,
    seed: int | None = None,
    keys: str | None = None,
    part: str | None = None,
    parts: str | None = None,
    jobs: int | None = None,
) -> TrainedModel:
    """Train a model on all of a corpus.

    Args:
        corpus: A folder with a subfolder for each style, or a label table.
        omega, delta: The window in bars; by default whole melodies, or a shift of half the width.
        model, classifier: One of each, as in a sweep; by default `broad` and `kernel-ridge`, or
            with all parts, `ngrams+vertical` and `ridge`.
        seed: That of the classifier.
        keys: "auto" keeps a file's key unless its notes contradict it; or "file", or "estimate".
        part: The melody's part in every piece: a name, a number from 0, or "top"; by default
            chosen.
        parts: "melody", the default, or "all" for every voice.
        jobs: How many processes read the files; by default one per core.

    Returns:
        The model, for `save_model` and `classify`. Its `validation` has the accuracy to expect.

    >>> api.train("melodies", omega=8, model=22, classifier="nn").window
    Window(omega=8, delta=4.0)
    """
    recipe = make_recipe(omega, delta, model, classifier, seed, keys, part, parts, jobs)
    return fit(read_corpus(one_corpus(corpus), recipe.reading).pieces, recipe)


def train_best(
    sweep: str | None = None,
    *,
    db: Database = None,
    corpus: str | Path | DataFrame | None = None,
    jobs: int | None = None,
) -> TrainedModel:
    """Train a sweep's experiment of the highest balanced accuracy, with its seed and keys.

    Args:
        sweep: A sweep's name; by default the latest.
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.
        corpus: What to learn from; by default the sweep's own melodies, which the database holds.
        jobs: How many processes read the files; by default one per core.

    Returns:
        The model, for `save_model` and `classify`.

    >>> api.train_best().classifier == api.summary()["best"]["classifier"]
    True
    """
    from stylegrid.analysis.evidence.best_model import fit_best
    from stylegrid.analysis.evidence.gathering import read_sweep

    with _opened(sweep, db) as found:
        stored = read_sweep(*found)
    return fit_best(stored, None if corpus is None else one_corpus(corpus), jobs)


def classify(
    model: TrainedModel | str | Path,
    paths: str | Path | DataFrame | Iterable[str | Path],
    *,
    keys: str | None = None,
    part: str | None = None,
    jobs: int | None = None,
    explain: bool = False,
    output: str | Path | None = None,
    together: bool = False,
) -> Classification:
    """The style of new music.

    Args:
        model: A trained model, or its file.
        paths: Files, folders or label tables.
        keys, part: How to find each piece's key and melody; by default as in training.
        jobs: How many processes share the files; by default one per core.
        explain: Whether to give each file an `explanation`.
        output: An .html file to show those in.
        together: Whether all the pieces are one group, whatever a label table says.

    Returns:
        `files` and `groups`, with a dictionary for each, and the `scores` on files with labels.

    >>> api.classify(api.train("melodies"), "melodies/wild/00.mid").files[0]["style"]
    'wild'
    """
    trained = model if isinstance(model, TrainedModel) else load_model(model)
    if output is not None and not explain:
        raise InputError("the page shows explanations, so give --explain too")
    known = trained.reading
    options = ReadOptions(keys or known.keys, jobs, part or known.track, parts=known.parts)
    corpus = read_files(all_music(paths), options)
    if output is None:
        return classify_corpus(trained, corpus, explain, together, jobs)
    from stylegrid.analysis.plots.explanation_page import write_explanations

    return write_explanations(trained, corpus, together, user_path(output))


def get_corpus(name: str, folder: str | Path, *, mirror: str | None = None) -> dict[str, str]:
    """Download a public corpus, or what is missing of it.

    Args:
        name: "jazz-classical".
        folder: Where to put it.
        mirror: The URL of another server; by default STYLEGRID_MIRROR, or GitHub.

    Returns:
        The cause for each file that could not be had.

    >>> api.get_corpus("jazz", "jazz")
    Traceback (most recent call last):
    stylegrid.errors.InputError: there is no corpus named 'jazz'; choose from jazz-classical
    """
    from stylegrid.corpus import download

    return download.get_corpus(name, user_path(folder), mirror=mirror)


@contextmanager
def _opened(name: str | None, db: Database) -> Iterator[tuple[Engine, Sweep]]:
    from stylegrid.store.database import open_store
    from stylegrid.store.sweeps import find_sweep

    with open_store(db) as engine:
        yield engine, find_sweep(engine, name)
