import json

import click

from stylegrid.cli import options


@click.command("list")
@options.as_json
@options.db
def command(as_json: bool, db: str | None) -> None:
    """List the sweeps in a database, the latest last."""
    from stylegrid.analysis.prose.layout import columns
    from stylegrid.scheduler.listing import describe_sweeps
    from stylegrid.store.database import open_store

    with open_store(db) as engine:
        rows = describe_sweeps(engine)
    if as_json:
        click.echo(json.dumps(rows, indent=2))
    elif rows:
        click.echo(columns([[*rows[0]], *([*map(str, row.values())] for row in rows)]))
    else:
        click.echo("No sweeps.", err=True)
