"""The report: one HTML file that needs no network."""

import math
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import Engine

from stylegrid.analysis.plots import charts
from stylegrid.analysis.plots.pages import SUFFIXES, TEMPLATES, write_html
from stylegrid.analysis.statistics.findings import Findings
from stylegrid.analysis.statistics.mistakes import mistakes
from stylegrid.analysis.summary import summarise
from stylegrid.analysis.tables.output import check_output
from stylegrid.analysis.text import wording
from stylegrid.analysis.text.answers import cautions
from stylegrid.experiment.grid import classifier_label, model_label
from stylegrid.store.sweeps import Sweep


def write_report(engine: Engine, sweep: Sweep, path: Path) -> Findings:
    """Write the report of a sweep, finished or not, to an .html file."""
    check_output(path, engine, SUFFIXES)
    write_page(findings := Findings(engine, sweep), path)
    return findings


def write_page(
    findings: Findings, path: Path, title: str | None = None, credit: str | None = None
) -> None:
    """`title` stands in for the sweep's name, and `credit` names the makers of the corpus."""
    found, grid = summarise(findings), findings.sweep.grid
    data = _chart_data(findings) if found["best"] else None
    write_html(
        "report.html",
        path,
        **found,
        cautions=cautions(found),
        title=title or findings.sweep.name,
        credit=credit,
        styles=findings.study.styles,
        model_names=[model_label(key) for key in grid.models],
        classifier_names=[classifier_label(key) for key in grid.classifiers],
        score_names=wording.SCORE_NAMES,
        ways=wording.WAYS,
        descriptor_omega=charts.DESCRIPTOR_WINDOW.omega,
        mistakes=mistakes(findings) if data else [],
        data=data,
        plotly=_plotly_script() if data else "",
        script=(TEMPLATES / "report.js").read_text("utf-8"),
    )


def _chart_data(findings: Findings) -> Any:
    layout, found = charts.plane_layout(findings.sweep.grid), findings.record
    planes = {
        ",".join("all" if at is None else str(at) for at in view): {
            # In tenths of a percent, which keeps the page small.
            "scores": {name: values * 1000 for name, values in plane.scores.items()},
            "ranges": {name: charts.colour_range(values) for name, values in plane.scores.items()},
            "best": plane.best,
            "worse": np.flatnonzero(plane.worse),
        }
        for view, plane in charts.planes(findings).items()
    }
    others = {
        "omega": layout.omega,
        "delta": layout.delta,
        "cells": layout.cells,
        "segments": findings.bootstrap.segments.sum(axis=1),
        "widths": charts.by_width(findings),
        "descriptors": charts.descriptors(findings),
        "chance": found["chance"],
        "length": found["length"]["balanced_accuracy"],
        "scoreNames": wording.SCORE_NAMES,
    }
    return {"planes": _plain(planes, 0)} | _plain(others, 4)


def _plain(value: Any, digits: int) -> Any:
    """For JSON: arrays become lists of rounded numbers, and what is not finite becomes null."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item, digits) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, digits) for item in value]
    if isinstance(value, np.ndarray):
        finite = np.isfinite(value)
        rounded = np.where(finite, value, 0).round(digits)
        cells = (rounded if digits else rounded.astype(np.int64)).astype(object)
        cells[~finite] = None
        return cells.tolist()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _plotly_script() -> str:
    """The file that `plotly.offline.get_plotlyjs` reads, without the cost of importing that."""
    package = find_spec("plotly")
    assert package
    assert package.origin
    return (Path(package.origin).parent / "package_data" / "plotly.min.js").read_text("utf-8")
