import os
import shlex
from pathlib import Path

import click

from stylegrid.cli import options

_DATABASE = "stylegrid-demo.db"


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
    help=f"SQLite file or PostgreSQL URL.  [default: $STYLEGRID_DB, or {_DATABASE}]",
)
def command(output: Path, jobs: int | None, db: str | None) -> int:
    """Run the paper's 22,750 experiments on classical and folk melodies that ship with music21.

    Nothing is downloaded. It ends with the findings, a heat map and the report.
    """
    from stylegrid.analysis.findings import Findings
    from stylegrid.analysis.output import check_output
    from stylegrid.analysis.report import SUFFIXES, write_page
    from stylegrid.analysis.text import summary_text
    from stylegrid.corpus.demo import CREDIT, demo_corpus
    from stylegrid.scheduler.launch import run_sweep
    from stylegrid.scheduler.settings import make_settings
    from stylegrid.store.database import open_store, shown

    db = db or os.environ.get("STYLEGRID_DB") or _DATABASE
    check_output(output, suffixes=SUFFIXES)
    image = output.with_suffix(".png")
    corpus = demo_corpus(jobs)
    click.echo(CREDIT, err=True)
    sweep = run_sweep(make_settings(corpus), db, jobs, broker="")
    with open_store(db) as engine:
        check_output(output, engine, SUFFIXES)
        check_output(image, engine, (".png",))
        findings = Findings(engine, sweep)
    click.echo(summary_text(findings.summary, tables=False))

    from stylegrid.analysis import figures

    write_page(findings, output, "Classical against folk", CREDIT)
    figures.save(figures.plane(findings), image)
    click.echo(
        f"\nHeat map: {image.absolute()}\nReport:   {output.absolute()}\n"
        f"For every score: stylegrid export --db {shlex.quote(shown(engine.url))}"
    )
    return 0 if findings.evidence.done == len(sweep.grid) else 1
