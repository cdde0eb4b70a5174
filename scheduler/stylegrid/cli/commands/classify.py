import json
from pathlib import Path

import click

from stylegrid.cli import options


@click.command("classify", short_help="Give the style of new files, by a trained model.")
@click.argument("model", type=options.PATH)
@click.argument("paths", metavar="PATH...", type=options.PATH, nargs=-1, required=True)
@click.option(
    "--keys",
    type=click.Choice(["auto", "file", "estimate"]),
    help="How to find each file's key.  [default: as in training]",
)
@options.jobs
@options.as_json
def command(
    model: Path, paths: tuple[Path, ...], keys: str | None, jobs: int | None, as_json: bool
) -> int:
    """Give each file's style, that style's share of the votes, and the style bar by bar.

    MODEL is from `stylegrid train`, and each PATH is a file or a folder. A folder with a subfolder
    for each style is scored too; with --json, the scores go to standard error.
    """
    from stylegrid.analysis.prose.labels import files_table, scores_text
    from stylegrid.recogniser.labelling import classify

    labelling = classify(model, paths, keys=keys, jobs=jobs)
    click.echo(json.dumps(labelling.files) if as_json else files_table(labelling))
    if scores := scores_text(labelling):
        click.echo(f"\n{scores}", err=as_json)
    return 1 if any(file["skipped"] for file in labelling.files) else 0
