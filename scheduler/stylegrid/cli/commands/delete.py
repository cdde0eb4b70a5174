import click

from stylegrid.cli import options


@click.command("delete")
@click.argument("sweep")
@options.db
def command(sweep: str, db: str | None) -> None:
    """Delete a sweep, and the results that no other sweep uses."""
    from stylegrid.store.database import open_store
    from stylegrid.store.sweeps import delete_sweep, find_sweep

    with open_store(db) as engine:
        delete_sweep(engine, find_sweep(engine, sweep))
    click.echo(f"Deleted sweep {sweep}.", err=True)
