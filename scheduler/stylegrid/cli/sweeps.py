"""Commands that run sweeps and look after them."""

import json
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from stylegrid.cli import options
from stylegrid.cli.options import commands
from stylegrid.errors import printable
lazy from stylegrid import api
lazy from stylegrid.analysis.text.overview import overview
lazy from stylegrid.analysis.text.summary import summary_text
lazy from stylegrid.analysis.text.wording import columns
lazy from stylegrid.scheduler.demo import run_demo
lazy from stylegrid.scheduler.launch import run_sweep
lazy from stylegrid.scheduler.queue.monitor import run_flower
lazy from stylegrid.scheduler.queue.service import serve_sweeps
lazy from stylegrid.scheduler.settings import make_settings
lazy from stylegrid.scheduler.status import describe_state, describe_status, describe_sweeps, follow
lazy from stylegrid.store.database import open_store
lazy from stylegrid.store.results import count_progress
lazy from stylegrid.store.sweeps import CANCELLED
lazy from stylegrid.worker.serve import serve

_CAUSES_SHOWN = 5


@commands.command(short_help="Run or resume a grid of experiments on a corpus.")
@click.argument("corpus", type=options.PATH)
@click.option("--name", help="The sweep's name.  [default: the corpus's]")
@click.option("--omega", metavar="LIST", help="Widths in bars: 4,8 or 1-100 or 10-100:5 or whole.")
@click.option(
    "--delta", metavar="LIST", help="Shifts in bars: 1-20 or 0.5. None wider than ω runs."
)
@click.option("--models", metavar="LIST", help="6,7,10,13,22, top-5, rich, ngrams, everything, …")
@click.option(
    "--classifiers",
    metavar="LIST",
    help="bayes, nn, nn-raw, bayes-full, knn, ridge, kernel-ridge, blend, svm, forest, mlp, "
    "logistic or a plug-in, with any parameters, as in knn:k=3/5/9 or svm:C=10.",
)
@click.option("--seed", type=int, help="Seeds the folds and the classifiers.  [default: 0]")
@options.choice(
    "--folds",
    "paper stratified leave-one-out sources",
    "A fold tests k files of each style, a tenth of all, one file or group, or one source.  "
    "[default: paper]",
)
@click.option(
    "--repeats", type=int, metavar="N", help="Make the folds under N seeds, and pool them."
)
@options.keys
@options.part
@options.parts
@options.descriptors
@options.jobs
@options.db
@click.option(
    "--broker",
    metavar="URL",
    help="Have the workers on this Redis do the work.  [default: $STYLEGRID_BROKER, or run here]",
)
@options.choice(
    "--task-size",
    "experiment point",
    "On the queue: a task for each experiment, or, faster, for each ω and δ.  "
    "[default: experiment]",
)
@click.option(
    "--retry/--no-retry",
    default=True,
    envvar="STYLEGRID_RETRY",
    help="On the queue: whether to retry failed experiments and resume a cancelled sweep.  "
    "[default: $STYLEGRID_RETRY, or retry]",
)
@click.option(
    "--detach", is_flag=True, help="Store the sweep for `stylegrid scheduler`, and return."
)
@options.output("FOLDER", "At the end, write the report, a CSV and a portable database here.")
def sweep(corpus: Path, db: str | None, **chosen: Any) -> int:
    """Run or resume a grid of experiments: by default, the paper's 22,750.

    CORPUS is a folder with a subfolder for each style, a CSV table of labels, or a TOML file that
    describes the sweep. Experiments that the database already holds are not run again.
    """
    if click.get_current_context().get_parameter_source("keys") is ParameterSource.DEFAULT:
        del chosen["keys"]  # A TOML file's choice stands.
    how = {
        name: chosen.pop(name)
        for name in ("jobs", "broker", "task_size", "retry", "output", "detach")
    }
    ended = run_sweep(make_settings(corpus, **chosen), db, **how)
    if how["detach"]:
        click.echo(printable(f"Sweep {ended.name} ({ended.state}) is with the scheduler service."))
        click.echo(
            printable(f"Follow it with: stylegrid status --watch {shlex.quote(ended.name)}"),
            err=True,
        )
        return 0
    with open_store(db) as engine:
        click.echo(overview(engine, ended))
        progress = count_progress(engine, ended)
    return 0 if progress.done == progress.total and ended.state != CANCELLED else 1


@commands.command(short_help="Run the paper's whole experiment on real music.")
@options.output(
    "FILE", "The report. The heat map goes beside it, as a .png.", default="stylegrid-demo.html"
)
@options.jobs
@click.option(
    "--db",
    metavar="FILE|URL",
    help="SQLite file or PostgreSQL URL.  [default: $STYLEGRID_DB, or stylegrid-demo.db]",
)
def demo(output: Path, jobs: int | None, db: str | None) -> int:
    """Run the paper's 22,750 experiments on classical and folk melodies that ship with music21.

    Nothing is downloaded. It ends with the findings, a heat map and the report.
    """
    found, whereabouts = run_demo(output, db, jobs)
    click.echo(f"{summary_text(found, tables=False)}\n\n{whereabouts}")
    return 0 if found["sweep"]["done"] == found["sweep"]["total"] else 1


@commands.command()
@options.sweep
@click.option("--watch", is_flag=True, help="Follow it until it ends, and exit as `sweep` would.")
@options.as_json
@options.db
def status(sweep: str | None, watch: bool, as_json: bool, db: str | None) -> int:
    """Show a sweep's progress, time left, failures and workers."""
    status = api.status(sweep, db=db)
    if not watch:
        click.echo(
            json.dumps(status, indent=2) if as_json else printable("\n".join(_lines(status)))
        )
        return 0
    shown, redraws = "", sys.stdout.isatty() and not as_json
    for latest in follow(status, db, 1 if redraws else 2):
        text = json.dumps(latest) if as_json else printable("\n".join(_lines(latest)))
        if shown != (shown := text):
            if redraws:
                click.clear()
            click.echo(text)
    return 0 if latest["done"] == latest["total"] else 1


def _lines(status: dict[str, Any]) -> Iterator[str]:
    yield f"Sweep {status['name']} ({describe_state(status)}): {describe_status(status)}"
    yield from status["notices"]
    if failures := status["failures"]:
        yield "\nFailures, which running the sweep again retries"
        for failure in failures[:_CAUSES_SHOWN]:
            yield f"  {failure['experiments']:,} × {failure['cause']}"
        if len(failures) > _CAUSES_SHOWN:
            yield f"  and {len(failures) - _CAUSES_SHOWN:,} other causes, which --json lists"
    rows = [
        [worker["name"], str(worker["jobs"]), "takes none of this sweep" * bool(worker["refusal"])]
        for worker in status["workers"]
    ]
    if rows:
        yield "\n" + columns([["Live workers", "jobs", ""], *rows])


@commands.command("list")
@options.as_json
@options.db
def list_sweeps(as_json: bool, db: str | None) -> None:
    """List the sweeps in a database, the latest last."""
    rows = describe_sweeps(db)
    if as_json:
        click.echo(json.dumps(rows, indent=2))
    elif rows:
        rows = [row | {"state": describe_state(row)} for row in rows]
        click.echo(columns([[*rows[0]], *([*map(str, row.values())] for row in rows)]))
    else:
        click.echo("No sweeps.", err=True)


@commands.command()
@options.sweep
@options.db
def cancel(sweep: str | None, db: str | None) -> None:
    """Stop a sweep, and keep its results so far.

    Experiments that have started on a worker finish. Running the sweep again resumes it.
    """
    api.cancel(sweep, db=db)


@commands.command()
@click.argument("sweep")
@options.db
def delete(sweep: str, db: str | None) -> None:
    """Delete a sweep, and the results that no other sweep uses."""
    api.delete(sweep, db=db)


@commands.command()
@click.option("--broker", metavar="URL", help="Redis URL.  [default: $STYLEGRID_BROKER]")
@options.db
@options.jobs
@click.option(
    "--health-file",
    type=options.PATH,
    help="Touch this file every second while the broker and the database answer.",
)
def worker(broker: str | None, db: str | None, jobs: int | None, health_file: Path | None) -> int:
    """Run the experiments of sweeps on the queue.

    A worker needs no corpus, and may join or leave at any time. Ctrl-C lets its experiments
    finish; another stops it at once, and other workers take them over.
    """
    return serve(broker, db, jobs, health_file)


@commands.command(short_help="Drive the sweeps that were submitted with --detach.")
@click.option("--broker", metavar="URL", help="Redis URL.  [default: $STYLEGRID_BROKER]")
@options.db
@options.output("FOLDER", "Write each finished sweep's report, CSV and portable database here.")
def scheduler(broker: str | None, db: str | None, output: Path | None) -> None:
    """Drive every sweep that was submitted with `sweep --detach`, until stopped.

    It keeps nothing but in the database, so it can be killed and restarted, and several can run.
    """
    serve_sweeps(broker, db, output)


@commands.command()
@click.option("--broker", metavar="URL", help="Redis URL.  [default: $STYLEGRID_BROKER]")
@click.option("--port", type=click.IntRange(0, 65535), default=5555, show_default=True)
@click.option(
    "--address",
    default="127.0.0.1",
    show_default=True,
    help="Where to listen. Flower has no login, so anyone who can reach it can read it.",
)
@options.db
def flower(broker: str | None, port: int, address: str, db: str | None) -> None:
    """Watch the sweeps, workers and tasks in a browser.

    It is read-only. Flower's own pages show the tasks that run while it does.
    """
    run_flower(broker, db, address, port)
