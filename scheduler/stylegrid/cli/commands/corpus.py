import sys
from collections import defaultdict
from pathlib import Path

import click

from stylegrid.cli import options


@click.group()
def command() -> None:
    """Download a public corpus."""


@command.command()
@click.argument("name")
@click.option(
    "-o", "--output", type=options.PATH, metavar="FOLDER", help="Where to put it.  [default: NAME]"
)
@click.option(
    "--mirror",
    metavar="URL",
    help="A server with REPOSITORY/COMMIT/PATH below URL.  [default: $STYLEGRID_MIRROR, or GitHub]",
)
def get(name: str, output: Path | None, mirror: str | None) -> None:
    """Download the corpus NAME, with checksums. Run it again to fetch what failed.

    jazz-classical is 65 jazz lead sheets and 45 classical songs, as MusicXML: a public stand-in
    for the paper's private corpus.
    """
    from tqdm import tqdm

    from stylegrid.corpus.named import CREDITS, get_corpus, pinned_files

    folder, total = output or Path(name), len(pinned_files(name))
    with tqdm(total=total, unit="file", disable=None, leave=False) as bar:
        failures = get_corpus(name, folder, mirror=mirror, done=bar.update)
    if len(failures) < total:
        click.echo(CREDITS[name])
    by_cause = defaultdict(list)
    for file, cause in failures.items():
        by_cause[cause].append(file)
    for cause, files in by_cause.items():
        more = f" and {len(files) - 3} more" if len(files) > 3 else ""
        click.echo(f"{', '.join(files[:3])}{more}: {cause}", err=True)
    if failures:
        message = f"{len(failures)} of {total} files failed; the same command tries them again"
        click.echo(message, err=True)
        sys.exit(1)
    click.echo(f"{total} files are in {folder}, ready for stylegrid sweep")
