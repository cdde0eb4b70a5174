"""Recognising a finished sweep from the bytes of its files, without reading their melodies."""

from contextlib import suppress

from stylegrid.corpus.reading import fingerprint_of, log_skipped
from stylegrid.scheduler.plan import inputs_digest, make_grid
from stylegrid.scheduler.settings import Settings
from stylegrid.store.database import Database, NoDatabase, open_store
from stylegrid.store.results import count_progress
from stylegrid.store.sweeps import DONE, Sweep, list_sweeps, load_facts, make_latest


def find_finished(settings: Settings, db: Database) -> Sweep | None:
    """The sweep that these settings ask for, now the latest, if it has nothing left to do."""
    grid = make_grid(settings)
    with suppress(NoDatabase), open_store(db) as engine:
        candidates = [
            sweep
            for sweep in list_sweeps(engine)
            if (sweep.state, sweep.grid) == (DONE, grid) and settings.name in (None, sweep.name)
        ]
        if candidates:
            inputs = inputs_digest(settings, fingerprint_of(settings.corpus, settings.keys))
            for sweep in candidates:
                if sweep.inputs == inputs and count_progress(engine, sweep).done == len(grid):
                    log_skipped(load_facts(engine, sweep))
                    make_latest(engine, sweep)
                    return sweep
    return None
