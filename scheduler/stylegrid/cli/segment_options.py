"""Options of the commands that describe the segments of one point."""

import click

from stylegrid.cli import options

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
output = click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="FILE",
    help="A .csv, .json or .parquet file.  [default: standard output]",
)
