"""The paper's published figures beside a sweep's own."""

from typing import Any

import numpy as np

from stylegrid.analysis.statistics.evidence import Evidence
from stylegrid.descriptors.point import Point
from stylegrid.experiment.grid import PAPER_CLASSIFIERS, PAPER_MODELS, Grid, make_points

_MEANS = {"nn": 0.833, "bayes": 0.766}
_EXPERIMENTS = [("nn", "10", Point(98, 1.0), 0.94), ("bayes", "10", Point(70, 15.0), 0.915)]


def beside_the_paper(evidence: Evidence) -> list[dict[str, Any]] | None:
    """Figures from the `paper`'s corpus and from `here`, once all its experiments have a score."""
    grid, paper = evidence.grid, Grid(make_points(), PAPER_MODELS, PAPER_CLASSIFIERS)
    if not grid.covers(paper):
        return None
    wanted = set(paper.points)
    points = [at for at, point in enumerate(grid.points) if point in wanted]
    part = np.ix_(
        points,
        [grid.models.index(model) for model in paper.models],
        [grid.classifiers.index(classifier) for classifier in paper.classifiers],
    )
    accuracy, baseline = (evidence.scores[name][part] for name in ("accuracy", "baseline"))
    compared = ~np.isnan(accuracy)
    if (evidence.done < len(grid) and not compared.all()) or not compared.any(axis=(0, 1)).all():
        return None

    def success(figure: str, published: float, where: Any) -> dict[str, Any]:
        here, floor = (float(np.nanmean(values[where])) for values in (accuracy, baseline))
        return {"figure": figure, "paper": published, "here": here, "baseline": floor}

    rows = [
        success(f"Mean success rate, {name}", mean, (..., paper.classifiers.index(name)))
        for name, mean in _MEANS.items()
    ]
    for name, model, point, rate in _EXPERIMENTS:
        at = paper.points.index(point), paper.models.index(model), paper.classifiers.index(name)
        if compared[at]:
            figure = f"Success rate, {name}, model {model}, ω = {point.omega}, δ = {point.delta:g}"
            rows.append(success(figure, rate, at))
    by_style = evidence.segments[points]
    totals = by_style.sum(axis=1)
    rows += [
        {"figure": "Most segments at a point", "paper": 8985, "here": int(totals.max())},
        {"figure": "Fewest segments at a point", "paper": 119, "here": int(totals.min())},
        {"figure": "Mean segments at a point", "paper": 775, "here": round(float(totals.mean()))},
    ]
    if evidence.study.styles == ("classical", "jazz"):
        share = float((by_style[:, 1] / np.maximum(totals, 1)).mean())
        rows.append({"figure": "Jazz share of the segments", "paper": 0.36, "here": share})
    return rows
