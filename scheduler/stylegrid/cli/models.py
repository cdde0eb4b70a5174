"""Commands that train a model and use it."""

import json
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from stylegrid.cli import options
from stylegrid.cli.options import commands
lazy from stylegrid import api
lazy from stylegrid.analysis.text.classification import explanations_text, files_table, scores_text
lazy from stylegrid.analysis.text.training import training_text
lazy from stylegrid.training.model_file import check_replaceable, save_model


@commands.command(short_help="Train a model on a corpus, for `classify`.")
@click.argument("corpus", type=options.PATH, required=False)
@options.output("MODEL", "To write.", required=True)
@click.option("--omega", metavar="BARS", help="The window's width.  [default: whole]")
@click.option("--delta", metavar="BARS", help="Its shift.  [default: half the width, rounded up]")
@click.option(
    "--model",
    metavar="NAME",
    help="As in a sweep.  [default: everything]",
)
@click.option(
    "--classifier",
    metavar="NAME",
    help="As in a sweep.  [default: blend; for another model kernel-ridge, or for patterns ridge]",
)
@click.option("--seed", type=int, help="Seeds the classifier.  [default: 0]")
@options.keys
@options.part
@options.choice(
    "--parts",
    "melody all",
    "Use the melody alone, or every voice.  [default: all if the model needs them]",
)
@options.descriptors
@click.option("--best", is_flag=True, help="Take all of those from the latest sweep's best.")
@click.option("--sweep", metavar="NAME", help="The same, from this sweep's best.")
@options.jobs
@options.db
def train(
    corpus: Path | None,
    output: Path,
    best: bool,
    sweep: str | None,
    jobs: int | None,
    db: str | None,
    descriptors: tuple[str, ...],
    **choices: Any,
) -> None:
    """Train a model on CORPUS, and save it for `stylegrid classify`.

    CORPUS is a folder with a subfolder for each style, or a CSV table of labels. With --best or
    --sweep it may be left out, to train on the sweep's own pieces.

    By default it weighs whatever the music has: melody, voices and performance. A table's test rows
    are scored, and its pieces with no style get a verdict. Neither is trained on.
    """
    check_replaceable(output)
    if best or sweep is not None:
        for name in choices:
            if click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT:
                raise click.UsageError(f"--{name} cannot be given: the sweep decides it")
        trained = api.train_best(sweep, db=db, corpus=corpus, descriptors=descriptors, jobs=jobs)
    elif corpus is None:
        raise click.UsageError("give a CORPUS to train on, or --best")
    else:
        trained = api.train(corpus, descriptors=descriptors, jobs=jobs, **choices)
    save_model(trained, output)
    click.echo(f"Saved {click.format_filename(output)}: {trained}", err=True)
    if said := training_text(trained):
        click.echo(said, err=True)
    if tested := trained.tested:
        click.echo(f"\nThe test rows of the split were not trained on.\n{scores_text(tested)}")
    if doubtful := trained.doubtful:
        click.echo(f"\nThe doubtful pieces:\n{files_table(doubtful)}")


@commands.command(short_help="Give the style of new files, by a trained model.")
@click.argument("model", type=options.PATH)
@click.argument("paths", metavar="PATH...", type=options.PATH, nargs=-1, required=True)
@options.choice(
    "--keys", "auto file estimate", "How to find each file's key.  [default: as in training]"
)
@options.part
@click.option(
    "--explain", is_flag=True, help="Say what weighs for and against each style, and where."
)
@options.output("FILE", "With --explain: an .html page, with the reasons in notation.")
@options.descriptors
@click.option("--together", is_flag=True, help="Also give one verdict for all the pieces.")
@click.option(
    "--groups", "by_group", is_flag=True, help="With --json: a row per group, not per file."
)
@options.jobs
@options.as_json
def classify(
    model: Path, paths: tuple[Path, ...], as_json: bool, by_group: bool, **reading: Any
) -> int:
    """Give each file's style, its probability, and the style bar by bar.

    MODEL is from `stylegrid train`, and each PATH is a file or a folder. A folder with a subfolder
    for each style is scored too; with --json, the scores go to standard error.
    """
    classification = api.classify(model, paths, **reading)
    rows = classification.groups if by_group or reading["together"] else classification.files
    click.echo(json.dumps(rows) if as_json else files_table(classification))
    if reading["explain"] and not as_json and not reading["output"]:
        click.echo(f"\n{explanations_text(classification)}")
    if scores := scores_text(classification):
        click.echo(f"\n{scores}", err=as_json)
    return 1 if any(file["skipped"] for file in classification.files) else 0
