from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from stylegrid.cli import options


@click.command("sweep", short_help="Run or resume a grid of experiments on a corpus.")
@click.argument("corpus", type=options.PATH)
@click.option("--name", help="The sweep's name.  [default: the corpus's]")
@click.option("--omega", metavar="LIST", help="Widths in bars: 4,8 or 1-100 or 10-100:5 or whole.")
@click.option(
    "--delta", metavar="LIST", help="Shifts in bars: 1-20 or 0.5. None wider than ω runs."
)
@click.option("--models", metavar="LIST", help="6,7,10,13,22, top-5, rich, mine=notes+silences, …")
@click.option(
    "--classifiers",
    metavar="LIST",
    help="bayes, nn, nn-raw, bayes-full, knn, kernel-ridge, svm, forest, mlp, logistic or a "
    "plug-in, with any parameters, as in knn:k=3/5/9 or svm:C=10.",
)
@click.option("--seed", type=int, help="Seeds the folds and the classifiers.  [default: 0]")
@click.option(
    "--folds",
    type=click.Choice(["paper", "stratified"]),
    help="Test k files of each style in a fold, or every file once.  [default: paper]",
)
@click.option(
    "--repeats", type=int, metavar="N", help="Deal the folds under N seeds, and pool them."
)
@options.keys
@options.jobs
@options.db
@click.option(
    "--broker",
    metavar="URL",
    help="Have the workers on this Redis do the work.  [default: $STYLEGRID_BROKER, or run here]",
)
@click.option(
    "--task-size",
    type=click.Choice(["experiment", "point"]),
    help="On the queue: a task for each experiment, or, faster, for each ω and δ.  "
    "[default: experiment]",
)
@click.option(
    "--retry/--no-retry",
    default=True,
    envvar="STYLEGRID_RETRY",
    help="On the queue: whether to retry failed experiments and resume a cancelled sweep.  "
    "[default: $STYLEGRID_RETRY, or retry]",
)
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="FOLDER",
    help="At the end, write the report, a CSV and a portable database here.",
)
def command(
    corpus: Path,
    jobs: int | None,
    db: str | None,
    broker: str | None,
    task_size: str | None,
    retry: bool,
    output: Path | None,
    **chosen: Any,
) -> int:
    """Run or resume a grid of experiments: by default, the paper's 22,750.

    CORPUS is a folder with a subfolder for each style, a CSV table of labels, or a TOML file that
    describes the sweep. Experiments that the database already holds are not run again.
    """
    from stylegrid.analysis.folder import check_folder, write_folder
    from stylegrid.analysis.prose.overview import overview
    from stylegrid.scheduler.launch import run_sweep
    from stylegrid.scheduler.settings import make_settings
    from stylegrid.store.database import open_store
    from stylegrid.store.results import count_progress
    from stylegrid.store.sweeps import CANCELLED

    if click.get_current_context().get_parameter_source("keys") is ParameterSource.DEFAULT:
        del chosen["keys"]  # A TOML file's choice stands.
    settings = make_settings(corpus, **chosen)
    if output:
        check_folder(output)
    sweep = run_sweep(settings, db, jobs, broker=broker, task_size=task_size, retry=retry)
    with open_store(db) as engine:
        click.echo(overview(engine, sweep))
        progress = count_progress(engine, sweep)
        if output and progress.done and sweep.state != CANCELLED:
            for path in write_folder(engine, sweep, output):
                click.echo(f"Wrote {path}", err=True)
    return 0 if progress.done == progress.total and sweep.state != CANCELLED else 1
