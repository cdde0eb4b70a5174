"""The report: one HTML file that needs no network."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sqlalchemy import Engine

from stylegrid.analysis.evidence.distinctions import distinctions, ranking_window
from stylegrid.analysis.evidence.gathering import gather_findings
from stylegrid.analysis.evidence.mistakes import mistakes
from stylegrid.analysis.plots.pages import SUFFIXES, TEMPLATES, write_html
from stylegrid.analysis.plots.report_data import EXAMPLES, page_data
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

_SCRIPTS = ("page", "charts", "plane", "files")


def write_report(engine: Engine, sweep: Sweep, path: Path) -> Findings:
    """Write the report of a sweep, finished or not, to an .html file."""
    check_output(path, engine, SUFFIXES)
    write_page(findings := gather_findings(engine, sweep), path)
    return findings


def write_page(
    findings: Findings, path: Path, title: str | None = None, credit: str | None = None
) -> None:
    """`title` stands in for the sweep's name, and `credit` names the makers of the corpus."""
    found, grid = summarise(findings), findings.sweep.grid
    models, classifiers = (
        [*map(model_label, grid.models)],
        [*map(classifier_label, grid.classifiers)],
    )
    results: dict[str, Any] = {"data": None}
    if best := found["best"]:
        wrong, strongest = mistakes(findings), distinctions(findings)
        results = {
            "data": page_data(findings, wrong, strongest),
            "mistakes": wrong,
            "examples": [
                (one, findings.study.names[one.example.file]) for one in strongest[:EXAMPLES]
            ],
            "ranked_at": place_of(ranking_window(findings)),
            "classifier_words": parse_classifier(best["classifier"]).words,
            "model_words": parse_model(best["model"]).words,
            "methods": {"Text": methods.as_text(found), "LaTeX": methods.as_latex(found)},
            "plotly": _plotly_script(),
            "scripts": [(TEMPLATES / f"{name}.js").read_text("utf-8") for name in _SCRIPTS],
        }
    write_html(
        "report.html",
        path,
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


def _plotly_script() -> str:
    """The file that `plotly.offline.get_plotlyjs` reads, without the cost of importing that."""
    package = find_spec("plotly")
    assert package
    assert package.origin
    return (Path(package.origin).parent / "package_data" / "plotly.min.js").read_text("utf-8")
