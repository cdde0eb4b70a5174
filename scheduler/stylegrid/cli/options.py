"""The group of commands, and the options that several of them share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="stylegrid")
def commands() -> None:
    """How well can a melody's style be recognised from simple statistics?"""


db = click.option(
    "--db",
    metavar="FILE|URL",
    help="SQLite file or PostgreSQL URL.  [default: $STYLEGRID_DB, or stylegrid.db]",
)
sweep = click.argument("sweep", required=False)
jobs = click.option(
    "--jobs", type=click.IntRange(min=1), metavar="N", help="Processes.  [default: one per core]"
)
as_json = click.option("--json", "as_json", is_flag=True, help="Write JSON.")


# Of the commands that describe the segments of one window.
omega = click.option(
    "--omega", metavar="BARS", default="16", show_default=True, help="Segment width, or whole."
)
delta = click.option("--delta", metavar="BARS", help="Shift between segments.  [default: ω]")
model = click.option(
    "--model",
    metavar="MODEL",
    default="22",
    show_default=True,
    help="Which descriptors: 6, 7, 10, 13, 22, rich, notes+silences, …",
)


def output(metavar: str, text: str, **more: Any) -> Callable[[Any], Any]:
    more |= {"metavar": metavar, "help": text, "show_default": "default" in more}
    return click.option("-o", "--output", type=PATH, **more)


def choice(name: str, values: str, text: str, default: str | None = None) -> Callable[[Any], Any]:
    kind = click.Choice(values.split())
    return click.option(name, type=kind, default=default, show_default=bool(default), help=text)


table = output("FILE", "A .csv, .json or .parquet file.  [default: standard output]")
keys = choice(
    "--keys",
    "auto file estimate",
    "Keep a file's key unless its notes contradict it, always keep it, or never.",
    "auto",
)


part = click.option(
    "--part",
    metavar="NAME",
    help="The melody's part in every piece: its name, or top.  [default: chosen]",
)


descriptors = click.option(
    "--descriptors",
    metavar="NAME=TABLE",
    multiple=True,
    help="Your own descriptors of whole pieces, as the model NAME: a CSV or Parquet file with a "
    "file column and columns of numbers.",
)


parts = choice("--parts", "melody all", "Use the melody alone, or every voice.  [default: melody]")
