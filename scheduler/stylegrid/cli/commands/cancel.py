import click

from stylegrid.cli import options


@click.command("cancel")
@options.sweep
@options.db
def command(sweep: str | None, db: str | None) -> None:
    """Stop a sweep, and keep its results so far.

    Experiments that have started on a worker finish. Running the sweep again resumes it.
    """
    from stylegrid.store.database import open_store
    from stylegrid.store.runs import cancel_sweep
    from stylegrid.store.sweeps import find_sweep, state_of

    with open_store(db) as engine:
        found = find_sweep(engine, sweep)
        if cancel_sweep(engine, found):
            click.echo(f"Cancelled sweep {found.name}. Run it again to resume it.", err=True)
        else:
            click.echo(f"Sweep {found.name} is already {state_of(engine, found)}.", err=True)
