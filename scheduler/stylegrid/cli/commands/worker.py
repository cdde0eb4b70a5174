from pathlib import Path

import click

from stylegrid.cli import options


@click.command("worker")
@click.option("--broker", metavar="URL", help="Redis URL.  [default: $STYLEGRID_BROKER]")
@options.db
@options.jobs
@click.option(
    "--health-file",
    type=options.PATH,
    help="Touch this file every second while the broker and the database answer.",
)
def command(broker: str | None, db: str | None, jobs: int | None, health_file: Path | None) -> int:
    """Run the experiments of sweeps on the queue.

    A worker needs no corpus, and may join or leave at any time. Ctrl-C lets its experiments
    finish; another stops it at once, and other workers take them over.
    """
    from stylegrid.worker.serve import serve

    return serve(broker, db, jobs, health_file)
