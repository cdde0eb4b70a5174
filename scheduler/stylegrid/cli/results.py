"""Commands that read a sweep's results."""

import json
from pathlib import Path
from typing import Any

import click

from stylegrid.cli import options
from stylegrid.cli.options import commands
lazy from stylegrid import api
lazy from stylegrid.analysis.text.summary import summary_text


@commands.command(short_help="Say what a sweep shows, and how surely.")
@options.sweep
@options.as_json
@options.db
def summary(sweep: str | None, as_json: bool, db: str | None) -> None:
    """Say how well style is recognised, by which classifier and window, and how surely."""
    found = api.summary(sweep, db=db)
    click.echo(json.dumps(found, indent=2) if as_json else summary_text(found))


@commands.command(short_help="Write a sweep's report as one HTML file.")
@options.sweep
@options.output("FILE", "An .html file.", default="stylegrid-report.html")
@click.option(
    "--figures",
    "folder",
    type=options.PATH,
    metavar="FOLDER",
    help="Also save the figures here, as PNG, SVG and PDF.",
)
@options.choice(
    "--score",
    "balanced_accuracy accuracy melody_accuracy baseline",
    "The score in the saved figures.  [default: balanced_accuracy]",
)
@click.option("--model", metavar="NAME", help="The saved plane's model.  [default: mean of all]")
@click.option(
    "--classifier", metavar="NAME", help="The saved plane's classifier.  [default: mean of all]"
)
@click.option(
    "--explain",
    metavar="FILE",
    multiple=True,
    help="Give reasons for the mistakes on this file too, named as in the report. May be repeated.",
)
@options.db
def report(
    sweep: str | None, output: Path, folder: Path | None, db: str | None, **view: Any
) -> None:
    """Write a sweep's report, finished or not, as one HTML file that works offline."""
    chosen = {name: value for name, value in view.items() if value is not None}
    api.report(output, sweep, figures=folder, db=db, **chosen)


@commands.command(short_help="Write a sweep's results as a table or a database.")
@options.sweep
@options.output("FILE", "A .csv, .json, .parquet or .db file.  [default: CSV on standard output]")
@options.choice(
    "--per",
    "experiment fold file split",
    "What a row stands for. split lists the folds' pieces.",
    "experiment",
)
@options.db
def export(sweep: str | None, output: Path | None, per: str, db: str | None) -> None:
    """Write a sweep's results as a table, or the whole sweep as a portable SQLite database."""
    api.export(output, sweep, per=per, db=db)
