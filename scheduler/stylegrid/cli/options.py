"""Options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)

db = click.option(
    "--db",
    metavar="FILE|URL",
    help="SQLite file or PostgreSQL URL.  [default: $STYLEGRID_DB, or stylegrid.db]",
)
sweep = click.argument("sweep", required=False)
jobs = click.option(
    "--jobs", type=click.IntRange(min=1), metavar="N", help="Processes.  [default: one per core]"
)
keys = click.option(
    "--keys",
    type=click.Choice(["auto", "file", "estimate"]),
    default="auto",
    show_default=True,
    help="Keep a file's key unless its notes contradict it, always keep it, or never.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Write JSON.")
