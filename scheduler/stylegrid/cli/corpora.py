"""Commands that read or fetch music, with no database."""

import json
import sys
from pathlib import Path
from typing import Any

import click
lazy from tqdm import tqdm

from stylegrid.cli import options
from stylegrid.cli.options import commands
lazy from stylegrid.analysis.plots.piano_roll import save_piano_rolls
lazy from stylegrid.analysis.tables.features import feature_table, label_table_of, rank_table
lazy from stylegrid.analysis.tables.output import check_output, write_table
lazy from stylegrid.analysis.text.inspection import facts_text
lazy from stylegrid.analysis.text.wording import columns
lazy from stylegrid.corpus.download import CREDITS, get_corpus, pinned_files
lazy from stylegrid.corpus.reading import read_files
lazy from stylegrid.music.making import ReadOptions


@commands.command()
@click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="PATH...")
@click.option(
    "--roll",
    type=options.PATH,
    metavar="FILE",
    help="Draw the melody as a piano roll: .png or .svg for one file, .pdf for a page each.",
)
@options.keys
@options.part
@options.jobs
@options.as_json
def inspect(
    paths: tuple[Path, ...],
    roll: Path | None,
    keys: str,
    part: str | None,
    jobs: int | None,
    as_json: bool,
) -> int:
    """Show what is read from files, folders or a label table.

    Tracks and channels count from 0. The exit status is 1 if no file could be read.
    """
    corpus = read_files(paths, ReadOptions(keys, jobs, part))
    if roll and corpus.pieces:
        save_piano_rolls(corpus, roll)
    if as_json:
        click.echo(json.dumps(corpus.facts, indent=2))
    else:
        click.echo(facts_text(corpus.facts))
    return 0 if corpus.pieces else 1


@commands.command(short_help="Write a label table from headers, folders or file names.")
@click.argument("folder", type=options.PATH)
@click.option("--style", metavar="RULE", help="[default: folder, or with no subfolder, composer]")
@click.option("--group", metavar="RULE", help="What is held out together, such as a work.")
@click.option("--source", metavar="RULE", help="The collection or edition.")
@options.output("FILE", "A new .csv file, such as FOLDER/labels.csv.  [default: standard output]")
def labels(
    folder: Path, output: Path | None, style: str | None, group: str | None, source: str | None
) -> None:
    """Write a label table with a row for each piece below FOLDER.

    \b
    A RULE says where a column comes from:
      composer, title, work, genre, origin, source or encoder, from the header
      a header field by its own name, such as COM in kern or R in ABC
      folder, or folder:2 for the second level
      file, which puts the tunes of each book together
      name:PATTERN, for what a regular expression's first brackets match in the file's name
    """
    write_table(label_table_of(folder, output, style=style, group=group, source=source), output)


@commands.command(short_help="Write the descriptors of every segment.")
@click.argument("path", type=options.PATH)
@options.omega
@options.delta
@options.model
@options.table
@options.keys
@options.part
@options.parts
@options.jobs
def features(
    path: Path,
    output: Path | None,
    keys: str,
    part: str | None,
    parts: str | None,
    jobs: int | None,
    **settings: Any,
) -> None:
    """Write a row of descriptors for every segment of a file or corpus."""
    check_output(output, path)
    reading = ReadOptions(keys, jobs, part, parts=parts or "melody")
    write_table(feature_table(path, **settings, options=reading), output)


@commands.command(short_help="Rank descriptors by how well they separate the styles.")
@click.argument("corpus", type=options.PATH)
@options.omega
@options.delta
@options.model
@options.table
@options.as_json
@options.keys
@options.part
@options.parts
@options.jobs
def rank(
    corpus: Path,
    output: Path | None,
    as_json: bool,
    keys: str,
    part: str | None,
    parts: str | None,
    jobs: int | None,
    **settings: Any,
) -> None:
    """Rank descriptors by how well each, on its own, separates a corpus's styles.

    The ranking sees every file, so scores of a model chosen from it are optimistic. To choose
    fairly, sweep with --models top-N, which ranks on each fold's training files.
    """
    check_output(output, corpus)
    table = rank_table(
        corpus, **settings, options=ReadOptions(keys, jobs, part, parts=parts or "melody")
    )
    if output or as_json:
        write_table(table, output, as_json)
        return
    names = [*table.columns]
    rows = [[*names[:3], "paper's model", *(name.replace("_", " ", 1) for name in names[4::2])]]
    for place, descriptor, score, model, *moments in table.rows:
        means = (f"{mean:.{4 if ':' in descriptor else 2}f}" for mean in moments[::2])
        rows.append([str(place), descriptor, f"{score:.1f}", model or "-", *means])
    click.echo(columns(rows))


@commands.group()
def corpus() -> None:
    """Download a public corpus."""


@corpus.command()
@click.argument("name")
@options.output("FOLDER", "Where to put it.  [default: NAME]")
@click.option(
    "--mirror",
    metavar="URL",
    help="A server with REPOSITORY/COMMIT/PATH below URL.  [default: $STYLEGRID_MIRROR, or GitHub]",
)
def get(name: str, output: Path | None, mirror: str | None) -> None:
    """Download the corpus NAME, with checksums. Run it again to fetch what failed.

    jazz-classical is 65 jazz lead sheets and 45 classical songs, as MusicXML: a public stand-in
    for the paper's private corpus. renaissance is 732 movements by twelve composers, as kern, and
    performances is 466 piano performances with their scores, as MIDI.
    """
    folder, total = output or Path(name), len(pinned_files(name))
    with tqdm(total=total, unit="file", disable=None, leave=False) as bar:
        failures = get_corpus(name, folder, mirror=mirror, done=bar.update)
    if len(failures) < total:
        click.echo(CREDITS[name])
    for cause in dict.fromkeys(failures.values()):
        files = [file for file in failures if failures[file] == cause]
        more = f" and {len(files) - 3} more" if len(files) > 3 else ""
        click.echo(f"{', '.join(files[:3])}{more}: {cause}", err=True)
    if failures:
        message = f"{len(failures)} of {total} files failed; the same command tries them again"
        click.echo(message, err=True)
        sys.exit(1)
    click.echo(f"{total} files are in {folder}, ready for stylegrid sweep")
