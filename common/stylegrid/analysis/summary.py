"""A sweep's summary: its findings, their wording, and the paper's figures beside them."""

from typing import Any, NotRequired, TypedDict

import numpy as np

from stylegrid.analysis.statistics.bootstrap import BootstrapScores
from stylegrid.analysis.statistics.findings import Findings
from stylegrid.analysis.statistics.records import FindingsRecord
from stylegrid.analysis.text.answers import Answer, answers
from stylegrid.descriptors.window import Window
from stylegrid.experiment.grid import PAPER_CLASSIFIERS, PAPER_MODELS, Grid, make_windows

_MEANS = {"nn": 0.833, "bayes": 0.766}
_EXPERIMENTS = [("nn", "10", Window(98, 1.0), 0.94), ("bayes", "10", Window(70, 15.0), 0.915)]


class PaperFigure(TypedDict):
    figure: str
    paper: float
    here: float
    baseline: NotRequired[float]


class Summary(FindingsRecord):
    """What `stylegrid summary --json` gives."""

    answers: list[Answer]
    paper: list[PaperFigure] | None


def summarise(findings: Findings) -> Summary:
    found = findings.record
    return {"answers": answers(found), **found, "paper": beside_the_paper(findings.bootstrap)}


def beside_the_paper(bootstrap: BootstrapScores) -> list[PaperFigure] | None:
    """Figures from the `paper`'s corpus and from `here`, once all its experiments have a score."""
    grid, paper = bootstrap.grid, Grid(make_windows(), PAPER_MODELS, PAPER_CLASSIFIERS)
    if not grid.covers(paper):
        return None
    wanted = set(paper.windows)
    windows = [at for at, window in enumerate(grid.windows) if window in wanted]
    part = np.ix_(
        windows,
        [grid.models.index(model) for model in paper.models],
        [grid.classifiers.index(classifier) for classifier in paper.classifiers],
    )
    accuracy, baseline = (bootstrap.scores[name][part] for name in ("accuracy", "baseline"))
    compared = ~np.isnan(accuracy)
    if (bootstrap.done < len(grid) and not compared.all()) or not compared.any(axis=(0, 1)).all():
        return None

    def success(figure: str, published: float, where: Any) -> PaperFigure:
        here, floor = (float(np.nanmean(values[where])) for values in (accuracy, baseline))
        return {"figure": figure, "paper": published, "here": here, "baseline": floor}

    rows = [
        success(f"Mean success rate, {name}", mean, (..., paper.classifiers.index(name)))
        for name, mean in _MEANS.items()
    ]
    for name, model, window, rate in _EXPERIMENTS:
        at = paper.windows.index(window), paper.models.index(model), paper.classifiers.index(name)
        if compared[at]:
            figure = (
                f"Success rate, {name}, model {model}, ω = {window.omega}, δ = {window.delta:g}"
            )
            rows.append(success(figure, rate, at))
    by_style = bootstrap.segments[windows]
    totals = by_style.sum(axis=1)
    rows += [
        {"figure": "Most segments at a point", "paper": 8985, "here": int(totals.max())},
        {"figure": "Fewest segments at a point", "paper": 119, "here": int(totals.min())},
        {"figure": "Mean segments at a point", "paper": 775, "here": round(float(totals.mean()))},
    ]
    if bootstrap.study.styles == ("classical", "jazz"):
        share = float((by_style[:, 1] / np.maximum(totals, 1)).mean())
        rows.append({"figure": "Jazz share of the segments", "paper": 0.36, "here": share})
    return rows
