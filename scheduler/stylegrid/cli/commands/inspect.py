import json
import sys
from pathlib import Path
from typing import Any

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
) -> None:
    """Show what is read from files, folders or a label table.

    Tracks and channels count from 0. The exit status is 1 if no file could be read.
    """
    from stylegrid.corpus.reading import read_files

    corpus = read_files(paths, keys=keys, jobs=jobs)
    if roll and corpus.pieces:
        from stylegrid.analysis.piano_roll import save_piano_rolls

        save_piano_rolls(corpus, roll)
    if as_json:
        click.echo(json.dumps(corpus.facts, indent=2))
    else:
        lines = _details(corpus.facts[0]) if len(corpus.facts) == 1 else _table(corpus.facts)
        # A name may hold control characters, which a terminal would obey.
        for line in lines:
            click.echo("".join(char if char.isprintable() else "?" for char in line))
    if not corpus.pieces:
        sys.exit(1)


def _place(facts: dict[str, Any]) -> str:
    if facts["channel"] is None:
        place = f"staff {facts['track']}"
    else:
        place = f"track {facts['track']}, channel {facts['channel']}"
    return place + (f' ("{facts["track_name"]}")' if facts["track_name"] else "")


def _findings(facts: dict[str, Any]) -> list[tuple[str, str]]:
    found = [("skipped", facts["skipped"])] if facts["skipped"] else []
    found += [("repair", repair) for repair in facts["repairs"]]
    found += [("remark", remark) for remark in facts["remarks"]]
    return found + ([("copies", ", ".join(facts["copies"]))] if facts["copies"] else [])


def _details(facts: dict[str, Any]) -> list[str]:
    rows = [(name, facts[name]) for name in ("file", "style", "group") if facts[name]]
    if not facts["skipped"]:
        rows += [
            ("melody", _place(facts)),
            ("why", f"{facts['choice']}; {facts['confidence']:.0%} sure"),
            ("key", f"{facts['key']} ({facts['key_source']})"),
            ("meter", facts["meter"]),
            ("length", f"{round(facts['bars'], 2):g} bars, {facts['notes']} notes"),
        ]
    return [f"{name:8} {value}" for name, value in rows + _findings(facts)]


def _cells(facts: dict[str, Any]) -> list[str]:
    if facts["skipped"]:
        return [*["-"] * 8, facts["style"], facts["file"]]
    first_meter, *others = facts["meter"].split(", ")
    return [
        str(facts["track"]),
        "-" if facts["channel"] is None else str(facts["channel"]),
        f"{facts['confidence']:.0%}",
        facts["key"],
        facts["key_source"],
        first_meter + "…" * bool(others),
        f"{facts['bars']:.1f}",
        str(facts["notes"]),
        facts["style"],
        facts["file"],
    ]


def _table(files: tuple[dict[str, Any], ...]) -> list[str]:
    header = ["track", "ch", "sure", "key", "from", "meter", "bars", "notes", "style", "file"]
    rows = [header, *map(_cells, files)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row, facts in zip(rows, [None, *files], strict=True):
        cells = zip(row, ">>><<<>><<", widths, strict=True)
        lines.append("  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip())
        if facts:
            lines += [f"{'':7}{kind}: {text}" for kind, text in _findings(facts)]
    skipped = sum(bool(facts["skipped"]) for facts in files)
    return [*lines, "", f"{len(files) - skipped} files read, {skipped} skipped"]
