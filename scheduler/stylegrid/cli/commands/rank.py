from pathlib import Path
from typing import Any

import click

from stylegrid.cli import options, segment_options


@click.command("rank", short_help="Rank descriptors by how well they separate the styles.")
@click.argument("corpus", type=options.PATH)
@segment_options.omega
@segment_options.delta
@segment_options.model
@segment_options.output
@options.as_json
@options.keys
@options.jobs
def command(corpus: Path, output: Path | None, as_json: bool, **settings: Any) -> None:
    """Rank descriptors by how well each, on its own, separates a corpus's styles.

    The ranking sees every file, so scores of a model chosen from it are optimistic. To choose
    fairly, sweep with --models top-N, which ranks on each fold's training files.
    """
    from stylegrid.analysis.prose.layout import columns
    from stylegrid.analysis.tables.features import rank_table
    from stylegrid.analysis.tables.output import check_output, write_table

    check_output(output, corpus)
    table = rank_table(corpus, **settings)
    if output or as_json:
        write_table(table, output, as_json)
        return
    names = [*table.columns]
    rows = [[*names[:3], "paper's model", *(name.replace("_", " ", 1) for name in names[4::2])]]
    for place, descriptor, score, model, *moments in table.rows:
        means = (f"{mean:.2f}" for mean in moments[::2])
        rows.append([str(place), descriptor, f"{score:.1f}", model or "-", *means])
    click.echo(columns(rows))
