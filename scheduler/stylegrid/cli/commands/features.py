from pathlib import Path
from typing import Any

import click

from stylegrid.cli import options, segment_options


@click.command("features", short_help="Write the descriptors of every segment.")
@click.argument("path", type=options.PATH)
@segment_options.omega
@segment_options.delta
@segment_options.model
@segment_options.output
@options.keys
@options.jobs
def command(path: Path, output: Path | None, **settings: Any) -> None:
    """Write a row of descriptors for every segment of a file or corpus."""
    from stylegrid.analysis.tables.features import feature_table
    from stylegrid.analysis.tables.output import check_output, write_table

    check_output(output, path)
    write_table(feature_table(path, **settings), output)
