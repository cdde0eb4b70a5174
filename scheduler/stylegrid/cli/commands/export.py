from pathlib import Path

import click

from stylegrid.cli import options


@click.command("export", short_help="Write a sweep's results as a table or a database.")
@options.sweep
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="FILE",
    help="A .csv, .json, .parquet or .db file.  [default: CSV on standard output]",
)
@click.option(
    "--per",
    type=click.Choice(["experiment", "fold", "file"]),
    default="experiment",
    show_default=True,
    help="What a row stands for.",
)
@options.db
def command(sweep: str | None, output: Path | None, per: str, db: str | None) -> None:
    """Write a sweep's results as a table, or the whole sweep as a portable SQLite database."""
    from stylegrid.analysis.tables.exports import export
    from stylegrid.store.database import open_store
    from stylegrid.store.sweeps import find_sweep

    with open_store(db) as engine:
        export(engine, find_sweep(engine, sweep), output, per)
