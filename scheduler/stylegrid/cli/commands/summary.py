import click

from stylegrid.cli import options


@click.command("summary", short_help="Say what a sweep shows, and how surely.")
@options.sweep
@options.as_json
@options.db
def command(sweep: str | None, as_json: bool, db: str | None) -> None:
    """Say how well style is recognised, by which classifier and window, and how surely."""
    import json

    from stylegrid.analysis.prose.summary import summary_text
    from stylegrid.analysis.statistics.findings import summary
    from stylegrid.store.database import open_store
    from stylegrid.store.sweeps import find_sweep

    with open_store(db) as engine:
        found = summary(engine, find_sweep(engine, sweep))
    click.echo(json.dumps(found, indent=2) if as_json else summary_text(found))
