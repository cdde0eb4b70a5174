from pathlib import Path

import click

from stylegrid.cli import options


@click.command("demo", short_help="Run the paper's whole experiment on real music.")
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="FILE",
    default="stylegrid-demo.html",
    show_default=True,
    help="The report. The heat map goes beside it, as a .png.",
)
@options.jobs
@click.option(
    "--db",
    metavar="FILE|URL",
    help="SQLite file or PostgreSQL URL.  [default: $STYLEGRID_DB, or stylegrid-demo.db]",
)
def command(output: Path, jobs: int | None, db: str | None) -> int:
    """Run the paper's 22,750 experiments on classical and folk melodies that ship with music21.

    Nothing is downloaded. It ends with the findings, a heat map and the report.
    """
    from stylegrid.analysis.demo import run_demo
    from stylegrid.analysis.prose.summary import summary_text

    findings, whereabouts = run_demo(output, db, jobs)
    click.echo(f"{summary_text(findings.summary, tables=False)}\n\n{whereabouts}")
    return 0 if findings.evidence.done == len(findings.sweep.grid) else 1
