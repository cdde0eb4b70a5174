"""All that a sweep leaves for its user, in one folder."""

import re
import tempfile
from itertools import count
from pathlib import Path

from sqlalchemy import Engine

from stylegrid.analysis.tables.output import check_output
from stylegrid.errors import InputError
from stylegrid.store.portable import check_nothing_is_lost, export_sweep
from stylegrid.store.results import count_progress
from stylegrid.store.sweeps import Sweep
lazy from stylegrid.analysis.plots.report import write_report
lazy from stylegrid.analysis.tables.exports import export


def check_folder(folder: Path) -> None:
    """Make the folder, and raise InputError now if it could not be written after the sweep."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from error


def write_folder(engine: Engine, sweep: Sweep, folder: Path) -> list[Path]:
    """Write NAME.db, NAME.csv and NAME.html, and give their paths.

    They replace the same sweep's files. Beside any others of that name, they are numbered.
    """
    if not count_progress(engine, sweep).done:
        return []
    stem = re.sub(r"[^\w-]+", "-", sweep.name)[:50].strip("-") or "sweep"
    stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    choices = ([folder / f"{one}{end}" for end in (".db", ".csv", ".html")] for one in stems)
    paths = next(paths for paths in choices if _are_free(engine, sweep, paths))
    export_sweep(engine, sweep, paths[0])
    export(engine, sweep, paths[1])
    write_report(engine, sweep, paths[2])
    return paths


def _are_free(engine: Engine, sweep: Sweep, paths: list[Path]) -> bool:
    if not paths[0].is_file() and any(path.exists() for path in paths):
        return False
    try:
        check_nothing_is_lost(engine, sweep, paths[0])
        for path in paths[1:]:
            check_output(path, sweep.corpus, (path.suffix,))
    except InputError:
        return False
    return True
