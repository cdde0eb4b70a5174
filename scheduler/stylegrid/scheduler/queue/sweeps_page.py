"""The page of sweeps that Flower's address opens on. It only reads the database."""

import tempfile
import threading
from pathlib import Path
from typing import Any

from cachetools import LRUCache, TTLCache
from sqlalchemy import Engine
from tornado.ioloop import IOLoop
from tornado.web import RequestHandler, StaticFileHandler

from stylegrid.errors import InputError
from stylegrid.scheduler.status import describe_state, describe_status, lease_seconds, sweep_status
from stylegrid.store.database import Database, open_store
from stylegrid.store.results import count_progress, mean_scores
from stylegrid.store.sweeps import RUNNING, Sweep, find_sweep, list_sweeps
from stylegrid.store.workers import live_workers
lazy from stylegrid.analysis.plots.report import write_report

_FILES = Path(__file__).with_name("page")


def routes(db: Database) -> list[Any]:
    board = {"board": Board(db)}
    return [
        (r"/()", StaticFileHandler, {"path": _FILES, "default_filename": "sweeps.html"}),
        (r"/(sweeps\.(?:css|js)|plane\.js)", StaticFileHandler, {"path": _FILES}),
        (r"/sweeps\.json", _Sweeps, board),
        (r"/report", _Report, board),
    ]


class Board:
    """What the page shows. However many are watching, the database is asked once a second."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._latest: TTLCache[None, dict[str, Any]] = TTLCache(1, 1)
        self._ended: TTLCache[tuple[object, ...], dict[str, Any]] = TTLCache(1000, 30)
        self._reports: LRUCache[tuple[object, ...], bytes] = LRUCache(4)
        self._asking, self._writing = threading.Lock(), threading.Lock()

    def state(self) -> dict[str, Any]:
        with self._asking:
            if (state := self._latest.get(None)) is None:
                state = self._latest[None] = self._read()
        return state

    def report(self, name: str) -> bytes:
        with self._writing, open_store(self._db) as engine:
            sweep = find_sweep(engine, name)
            key = name, sweep.study, sweep.grid, count_progress(engine, sweep)
            if key not in self._reports:
                with tempfile.TemporaryDirectory() as folder:
                    write_report(engine, sweep, path := Path(folder, "report.html"))
                    self._reports[key] = path.read_bytes()
            return self._reports[key]

    def _read(self) -> dict[str, Any]:
        try:
            with open_store(self._db) as engine:
                sweeps = sorted(list_sweeps(engine), key=lambda one: one.state == RUNNING)[::-1]
                workers = live_workers(engine, lease_seconds())
                return {
                    "sweeps": [self._describe(engine, sweep) for sweep in sweeps],
                    "workers": [
                        {"name": one.name, "jobs": one.jobs, "refusals": one.refusals}
                        for one in workers
                    ],
                }
        except InputError as error:
            return {"trouble": str(error)}

    def _describe(self, engine: Engine, sweep: Sweep) -> dict[str, Any]:
        key = sweep.name, sweep.study, sweep.state, sweep.started_at
        if described := self._ended.get(key):
            return described
        status = sweep_status(engine, sweep)
        described = status | {
            "ending": describe_state(status),
            "counts": describe_status(status | {"seconds_left": None}),
            "progress": describe_status(status),
            "plane": _plane(engine, sweep),
        }
        if sweep.state != RUNNING:
            self._ended[key] = described
        return described


def _plane(engine: Engine, sweep: Sweep) -> list[tuple[object, ...]]:
    """Each point's ω and δ, which whole pieces lack, and its score or why it has none."""
    ended = mean_scores(engine, sweep)
    points: list[tuple[object, ...]] = []
    for window in sweep.grid.windows:
        value: float | str = "unfinished"
        if window in ended:
            mean, failed = ended[window]
            value = round(mean, 3) if mean is not None else "failed" if failed else "unscored"
        points.append((None, None, value) if window.is_whole else (*window, value))
    return points


class _Handler(RequestHandler):
    def initialize(self, board: Board) -> None:
        self.board = board


class _Sweeps(_Handler):
    async def get(self) -> None:
        self.write(await IOLoop.current().run_in_executor(None, self.board.state))


class _Report(_Handler):
    async def get(self) -> None:
        # Not get_argument, which alters spaces.
        name = self.request.arguments.get("sweep", [b""])[0].decode(errors="replace")
        try:
            self.write(await IOLoop.current().run_in_executor(None, self.board.report, name))
        except InputError as error:
            self.set_status(404)
            self.set_header("Content-Type", "text/plain; charset=utf-8")
            self.set_header("X-Content-Type-Options", "nosniff")
            self.write(str(error))
