"""Flower, read-only, with the sweeps as its first page and columns that show an experiment."""

import logging
import signal
import sys
from contextlib import suppress

from flower.app import Flower
from flower.options import default_options as options
from flower.urls import settings

from stylegrid.errors import InputError
from stylegrid.scheduler.queue.sweeps_page import routes
from stylegrid.store.database import Database, database_url
from stylegrid.worker.app import make_app
from stylegrid.worker.broker import Broker

_log = logging.getLogger(__name__)


def run_flower(broker_url: str | None, db: Database, address: str, port: int) -> None:
    """Serve Flower until stopped by a signal."""
    broker = Broker(broker_url)
    broker.check()
    database_url(db)
    options.address, options.port = address, port
    options.read_only = True
    options.enable_events = False
    options.tasks_columns = "name,args,state,result,runtime,received,worker,uuid"
    options.max_tasks = 50_000
    options.purge_offline_workers = 300
    flower = Flower(capp=make_app(broker), options=options, **settings)
    flower.add_handlers(".*", routes(db))
    try:
        port = flower.start_http_server()
    except OSError as error:
        raise InputError(f"cannot listen on {address}:{port}: {error.strerror}") from error
    # The second complains whenever there is no worker to inspect.
    for name in ("tornado.access", "flower.inspector"):
        logging.getLogger(name).disabled = True
    _log.info("Flower is at http://%s:%d/, watching %s.", address, port, broker.name)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with suppress(KeyboardInterrupt):
        flower.start()
