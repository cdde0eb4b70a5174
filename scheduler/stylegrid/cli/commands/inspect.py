import json
from pathlib import Path

import click

from stylegrid.cli import options


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="PATH...")
@click.option(
    "--roll",
    type=options.PATH,
    metavar="FILE",
    help="Draw the melody as a piano roll: .png or .svg for one file, .pdf for a page each.",
)
@options.keys
@options.jobs
@options.as_json
def command(
    paths: tuple[Path, ...], roll: Path | None, keys: str, jobs: int | None, as_json: bool
) -> int:
    """Show what is read from files, folders or a label table.

    Tracks and channels count from 0. The exit status is 1 if no file could be read.
    """
    from stylegrid.analysis.prose.inspection import facts_text
    from stylegrid.corpus.reading import read_files

    corpus = read_files(paths, keys=keys, jobs=jobs)
    if roll and corpus.pieces:
        from stylegrid.analysis.pictures.piano_roll import save_piano_rolls

        save_piano_rolls(corpus, roll)
    if as_json:
        click.echo(json.dumps(corpus.facts, indent=2))
    else:
        click.echo(facts_text(corpus.facts))
    return 0 if corpus.pieces else 1
