"""The report: one HTML file that needs no network."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import Engine

from stylegrid.analysis.evidence.distinctions import ranking_window, survey
from stylegrid.analysis.evidence.gathering import gather_findings
from stylegrid.analysis.evidence.mistakes import mistakes
from stylegrid.analysis.plots.pages import SUFFIXES, write_html
from stylegrid.analysis.plots.pictures import pictures
from stylegrid.analysis.plots.report_data import page_data
from stylegrid.analysis.statistics.findings import Findings, place_of
from stylegrid.analysis.summary import summarise
from stylegrid.analysis.tables.output import check_output
from stylegrid.analysis.text import methods, wording
from stylegrid.analysis.text.answers import cautions, supported
from stylegrid.analysis.text.terms import terms
from stylegrid.classifiers.registry import parse_classifier
from stylegrid.descriptors.sets import parse_model
from stylegrid.experiment.grid import classifier_label, model_label
from stylegrid.store.sweeps import Sweep

_ROOM_FOR_EXAMPLES = 1_500_000
"""In bytes, which keeps a report under 8 MB."""


def write_report(
    engine: Engine, sweep: Sweep, path: Path, explained: Sequence[str] = ()
) -> Findings:
    """Write the report of a sweep, finished or not, to an .html file."""
    check_output(path, engine, SUFFIXES)
    write_page(findings := gather_findings(engine, sweep), path, explained=explained)
    return findings


def write_page(
    findings: Findings,
    path: Path,
    title: str | None = None,
    credit: str | None = None,
    explained: Sequence[str] = (),
) -> None:
    """`title` stands in for the sweep's name, and `credit` names the makers of the corpus.

    The mistakes on the `explained` files are the first to get reasons.
    """
    found, grid = summarise(findings), findings.sweep.grid
    models, classifiers = (
        [*map(model_label, grid.models)],
        [*map(classifier_label, grid.classifiers)],
    )
    results: dict[str, Any] = {"data": None}
    if best := found["best"]:
        wrong, overview = mistakes(findings, explained), survey(findings)
        examples = [one for one in overview.distinctions if one.example]
        reasons = [reason for one in wrong for _, shown in one.why.values() for reason in shown]
        results = {
            "data": page_data(findings, wrong, overview),
            "mistakes": wrong,
            "examples": examples,
            "map": overview.map,
            "picture": pictures(
                [one.example for one in examples] + [one.example for one in reasons],
                _ROOM_FOR_EXAMPLES,
            ),
            "ranked_at": place_of(ranking_window(findings)),
            "classifier_words": parse_classifier(best["classifier"]).words,
            "model_words": parse_model(best["model"]).words,
            "methods": {"Text": methods.as_text(found), "LaTeX": methods.as_latex(found)},
        }
    write_html(
        "report.html",
        path,
        ("charts", "plane", "files"),
        quoted_name=shlex.quote(findings.sweep.name),
        **found,
        **results,
        supported=supported(found),
        cautions=cautions(found),
        title=title or findings.sweep.name,
        credit=credit,
        styles=findings.study.styles,
        model_names=models,
        classifier_names=classifiers,
        terms=terms(models, classifiers),
        score_names=wording.SCORE_NAMES,
        ways=wording.WAYS,
        by_kind=_by_kind,
    )


def _by_kind(files: dict[str, list[str]]) -> dict[str, list[str]]:
    """Repairs or remarks that differ only in a number or a key are of one kind."""
    kinds: dict[str, list[str]] = {}
    for phrase, names in files.items():
        kind = re.sub(r"[0-9][0-9,./]*|\b[A-G][#b]? m(aj|in)or", "…", phrase.partition(":")[0])
        kinds.setdefault(kind, []).extend(
            name if kind == phrase else f"{name}: {phrase}" for name in names
        )
    return dict(sorted(kinds.items(), key=lambda item: -len(item[1])))
