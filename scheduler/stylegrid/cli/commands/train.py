from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from stylegrid.cli import options


@click.command("train", short_help="Train a model on a corpus, for `classify`.")
@click.argument("corpus", type=options.PATH, required=False)
@click.option("-o", "--output", type=options.PATH, required=True, metavar="MODEL", help="To write.")
@click.option("--omega", metavar="BARS", help="The window's width.  [default: whole]")
@click.option("--delta", metavar="BARS", help="Its shift.  [default: half the width, rounded up]")
@click.option("--model", metavar="NAME", help="Descriptors, as in a sweep.  [default: rich]")
@click.option("--classifier", metavar="NAME", help="As in a sweep.  [default: kernel-ridge]")
@click.option("--seed", type=int, help="Seeds the classifier.  [default: 0]")
@options.keys
@click.option("--best", is_flag=True, help="Take all of those from the latest sweep's best.")
@click.option("--sweep", metavar="NAME", help="The same, from this sweep's best.")
@options.jobs
@options.db
def command(
    corpus: Path | None,
    output: Path,
    best: bool,
    sweep: str | None,
    jobs: int | None,
    db: str | None,
    **choices: Any,
) -> None:
    """Train a model on every melody of CORPUS, and save it for `stylegrid classify`.

    CORPUS is a folder with a subfolder for each style, or a CSV table of labels. With --best or
    --sweep it may be left out, to train on the sweep's own melodies.
    """
    from stylegrid.recogniser.model_file import check_replaceable, save_model
    from stylegrid.scheduler.training import train, train_best

    check_replaceable(output)
    if best or sweep is not None:
        for name in choices:
            if click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT:
                raise click.UsageError(f"--{name} cannot be given: the sweep decides it")
        recogniser = train_best(sweep, db=db, corpus=corpus, jobs=jobs)
    elif corpus is None:
        raise click.UsageError("give a CORPUS to train on, or --best")
    else:
        recogniser = train(corpus, jobs=jobs, **choices)
    save_model(recogniser, output)
    click.echo(f"Saved {click.format_filename(output)}: {recogniser}", err=True)
