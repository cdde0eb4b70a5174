"""Each command on each corpus: as a whole process, as a call in Python, and on the queue."""

import json
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks.cases import Case
from benchmarks.cluster import time_queue
from benchmarks.measure import STYLEGRID, as_options, heading, row, run


def compare(cases: list[Case]) -> None:
    """Every case starts with an empty cache."""
    names = [case.corpus.name for case in cases]
    for title, measure in [
        ("Command line: seconds (peak MB)", _command_line),
        ("Python: seconds for a call, in one process", _python_afresh),
        ("Queue, with Flower and one worker: seconds", _queue),
    ]:
        columns = []
        for case in cases:
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                columns.append(measure(case))
        heading(title, "", *names)
        for label in columns[0]:
            row(label, *(column[label] for column in columns))
    print()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for label in ("first", "second"):
            cost = run(STYLEGRID, "demo", STYLEGRID_CACHE="cache", NUMBA_CACHE_DIR="kernels")
            print(f"demo, {label} run: {cost.seconds:.1f} s")


def _command_line(case: Case) -> dict[str, str]:
    corpus, grid, one_file = *case, case.one_file
    commands = {
        "`--help`": ["--help"],
        "`inspect`, nothing cached": ["inspect", corpus],
        "`inspect` again": ["inspect", corpus],
        "`labels`": ["labels", corpus, "--style", "folder", "-o", "labels.csv"],
        "`sweep`": ["sweep", corpus, *as_options(grid), "--name", "timed"],
        "`sweep` again": ["sweep", corpus, *as_options(grid)],
        "`status`": ["status"],
        "`list`": ["list"],
        "`summary`": ["summary"],
        "`report`": ["report"],
        "`export` to CSV": ["export", "-o", "results.csv"],
        "`export` the folds": ["export", "--per", "split", "-o", "splits.csv"],
        "`export` to a database": ["export", "-o", "copy.db"],
        "`cancel`": ["cancel"],
        "`delete`": ["delete", "timed"],
        "`features`": ["features", corpus, "-o", "features.csv"],
        "`rank`": ["rank", corpus],
        "`train`": ["train", corpus, "-o", "model"],
        "`classify` one new file": ["classify", "model", one_file],
        "`classify --explain` it, to a page": [
            "classify",
            "model",
            one_file,
            "--explain",
            "-o",
            "why.html",
        ],
        "`classify` all, as new files": ["classify", "model", corpus],
    }
    cells = {}
    for number, (label, command) in enumerate(commands.items()):
        cost = run(STYLEGRID, *command, STYLEGRID_CACHE=f"cache{number * ('new' in label)}")
        memory = f" ({cost.megabytes:,.0f})" if cost.seconds > 2 else ""
        cells[label] = f"{cost.seconds:.2f}{memory}"
    return cells


def _python_afresh(case: Case) -> dict[str, str]:
    program = (
        "import json, sys; from pathlib import Path; from benchmarks.calls import time_calls\n"
        "Path('times').write_text(json.dumps(time_calls(sys.argv[1], *json.loads(sys.argv[2]))))"
    )
    project = Path(__file__).resolve().parents[1]
    run(
        sys.executable,
        "-c",
        program,
        case.corpus,
        json.dumps([case.grid, str(case.one_file)]),
        PYTHONPATH=project,
        STYLEGRID_CACHE="cache",
    )
    return {
        label: f"{seconds:.2f}" for label, seconds in json.loads(Path("times").read_text()).items()
    }


def _queue(case: Case) -> dict[str, str]:
    run(STYLEGRID, "inspect", case.corpus)
    timings = {
        "a task per experiment": time_queue(*case, "experiment"),
        "a task per point": time_queue(*case, "point"),
        "the same, detached to the service": time_queue(*case, "point", detached=True),
    }
    return {label: f"{timing.seconds:.1f}" for label, timing in timings.items()}
