from pathlib import Path
from typing import Any

import click

from stylegrid.cli import options


@click.command("report", short_help="Write a sweep's report as one HTML file.")
@options.sweep
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="FILE",
    default="stylegrid-report.html",
    show_default=True,
    help="An .html file.",
)
@click.option(
    "--figures",
    "folder",
    type=options.PATH,
    metavar="FOLDER",
    help="Also save the figures here, as PNG, SVG and PDF.",
)
@click.option(
    "--score",
    type=click.Choice(["balanced_accuracy", "accuracy", "melody_accuracy", "baseline"]),
    help="The score in the saved figures.  [default: balanced_accuracy]",
)
@click.option("--model", metavar="NAME", help="The saved plane's model.  [default: mean of all]")
@click.option(
    "--classifier", metavar="NAME", help="The saved plane's classifier.  [default: mean of all]"
)
@options.db
def command(
    sweep: str | None, output: Path, folder: Path | None, db: str | None, **view: Any
) -> None:
    """Write a sweep's report, finished or not, as one HTML file that works offline."""
    from stylegrid.analysis.pictures.report import SUFFIXES, write_page
    from stylegrid.analysis.statistics.findings import Findings
    from stylegrid.analysis.tables.output import check_output
    from stylegrid.store.database import open_store
    from stylegrid.store.sweeps import find_sweep

    view = {name: value for name, value in view.items() if value is not None}
    if view and folder is None:
        raise click.UsageError(f"--{next(iter(view))} is for saved figures, so give --figures too")
    with open_store(db) as engine:
        check_output(output, engine, SUFFIXES)
        findings = Findings(engine, find_sweep(engine, sweep))
    write_page(findings, output)
    click.echo(f"Report: {output}", err=True)
    if folder is not None and not findings.summary["best"]:
        click.echo("No figures: no experiment has a score yet.", err=True)
    elif folder is not None:
        from stylegrid.analysis.pictures import figures

        for name, figure in figures.draw(findings, **view).items():
            for suffix in figures.FORMATS:
                path = folder / f"{name}.{suffix}"
                check_output(path, engine, (path.suffix,))
                figures.save(figure, path)
        click.echo(f"Figures: {folder}", err=True)
