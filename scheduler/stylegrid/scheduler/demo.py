"""The paper's whole experiment on music that ships with music21."""

import logging
import os
import shlex
from pathlib import Path

from stylegrid.analysis.evidence.gathering import gather_findings
from stylegrid.analysis.plots.pages import SUFFIXES
from stylegrid.analysis.plots.report import write_page
from stylegrid.analysis.summary import Summary, summarise
from stylegrid.analysis.tables.output import check_output
from stylegrid.corpus.demo import CREDIT, demo_corpus
from stylegrid.scheduler.launch import run_sweep
from stylegrid.scheduler.settings import make_settings
from stylegrid.store.database import Database, open_store, shown
lazy from stylegrid.analysis.plots import figures

_log = logging.getLogger(__name__)


def run_demo(report: Path, db: Database, jobs: int | None) -> tuple[Summary, str]:
    """Sweep, and write the report with the heat map beside it. The text says where they are."""
    db = db or os.environ.get("STYLEGRID_DB") or "stylegrid-demo.db"
    check_output(report, suffixes=SUFFIXES)
    image = report.with_suffix(".png")
    corpus = demo_corpus(jobs)
    _log.warning("%s", CREDIT)
    sweep = run_sweep(make_settings(corpus), db, jobs, broker="")
    with open_store(db) as engine:
        check_output(report, engine, SUFFIXES)
        check_output(image, engine, (".png",))
        findings = gather_findings(engine, sweep)

    write_page(findings, report, "Classical against folk", CREDIT)
    figures.save(figures.plane(findings), image)
    return summarise(findings), (
        f"Heat map: {image.absolute()}\nReport:   {report.absolute()}\n"
        f"For every score: stylegrid export --db {shlex.quote(shown(engine.url))}"
    )
