"""What the figures show, for the page and for the files that are saved. Scores are fractions."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stylegrid.analysis.statistics import comparisons
from stylegrid.analysis.statistics.findings import Findings
from stylegrid.analysis.tables import features
from stylegrid.arrays import Floats, Ints
from stylegrid.descriptors import paper
from stylegrid.descriptors.sets import describe_melodies
from stylegrid.descriptors.window import WHOLE, Window
from stylegrid.experiment.grid import Grid, classifier_label

# Okabe and Ito's colours for styles and Paul Tol's for classifiers: both are colour-blind-safe.
STYLE_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000")
CLASSIFIER_COLOURS = ("#aa3377", "#004488", "#999933", "#44aa99", "#ee7733", "#555555")
DESCRIPTOR_WINDOW = Window(features.DEFAULT_OMEGA, float(features.DEFAULT_OMEGA))

_TICKS = 11


class Axis(NamedTuple):
    """Values stand evenly spaced, whatever their gaps. `ticks` are places in `labels`."""

    labels: list[str]
    ticks: list[int]


class Layout(NamedTuple):
    """`cells` is δ by ω: the number of the grid's point there, or -1.

    Whole melodies have no δ, and fill the last column.
    """

    omega: Axis
    delta: Axis
    cells: Ints


class Curve(NamedTuple):
    """A classifier's mean and deviation over the models, by score and then by width."""

    name: str
    colour: str
    mean: dict[str, Floats]
    sd: dict[str, Floats]


class StyleByWidth(NamedTuple):
    name: str
    colour: str
    segments: Floats
    shorter: Floats


class ByWidth(NamedTuple):
    """The curves and the baseline end with whole melodies where `whole` is set."""

    delta: float | None
    omegas: list[int]
    whole: bool
    curves: list[Curve]
    baseline: Floats
    styles: list[StyleByWidth]


class Spread(NamedTuple):
    name: str
    colour: str
    percentiles: Floats


class RankedDescriptor(NamedTuple):
    name: str
    separability: float
    paper_model: str | None
    unit: str
    styles: list[Spread]


def plane_layout(grid: Grid) -> Layout:
    sliding = [window for window in grid.windows if window.omega != WHOLE]
    omegas, deltas = (sorted({window[side] for window in sliding}) for side in (0, 1))
    columns, rows = ({value: at for at, value in enumerate(side)} for side in (omegas, deltas))
    whole = len(sliding) < len(grid.windows)
    cells = np.full((max(len(deltas), 1), len(omegas) + whole), -1)
    for at, window in enumerate(grid.windows):
        if window.omega == WHOLE:
            cells[:, -1] = at
        else:
            cells[rows[window.delta], columns[window.omega]] = at
    return Layout(_axis(omegas, whole), _axis(deltas) if deltas else Axis(["–"], [0]), cells)


def colour_range(values: Floats) -> tuple[float, float]:
    """Without the lowest 2% of a large plane, which would leave one colour for all the rest."""
    known = values[~np.isnan(values)]
    if not len(known):
        return 0.0, 1.0
    low, high = float(np.quantile(known, 0.02, method="lower")), float(known.max())
    low = min(low, max(high - 0.02, 0))
    return low, max(high, low + 0.02)


def by_width(findings: Findings) -> ByWidth:
    """Scores and segments against ω, at δ = 1 or else at the δ that has the most widths."""
    bootstrap, grid = findings.bootstrap, findings.sweep.grid
    widths = Counter(window.delta for window in grid.windows if window.omega != WHOLE)
    delta = 1.0 if 1 in widths else max(sorted(widths), key=widths.__getitem__, default=None)
    windows = [at for at, window in enumerate(grid.windows) if window.delta == delta]
    omegas = [grid.windows[at].omega for at in windows]
    shorter = [findings.shorter_than(omega) for omega in omegas]
    segments = bootstrap.segments[windows]
    whole = not bootstrap.windowed[0]
    windows += [0] * whole
    curves = []
    for number, key in enumerate(grid.classifiers):
        if (live := bootstrap.compared[:, :, number].any(axis=0)).any():
            values = {
                name: cube[windows][:, live, number] for name, cube in bootstrap.scores.items()
            }
            mean = {name: one.mean(axis=1) for name, one in values.items()}
            sd = {name: one.std(axis=1) for name, one in values.items()}
            curves.append(
                Curve(classifier_label(key), _colour(CLASSIFIER_COLOURS, number), mean, sd)
            )
    baseline = np.fmax.reduce(bootstrap.scores["baseline"][windows], axis=(1, 2))
    styles = []
    for at, style in enumerate(findings.study.styles):
        shares = np.array([by_style[style] for by_style in shorter])
        styles.append(StyleByWidth(style, _colour(STYLE_COLOURS, at), segments[:, at], shares))
    return ByWidth(delta, omegas, whole, curves, baseline, styles)


def planes(findings: Findings) -> dict[tuple[int | None, int | None], comparisons.Plane]:
    """By the place of the model and of the classifier in the grid, or None for the mean of all."""
    grid = findings.sweep.grid
    models, classifiers = (
        [None, *range(len(keys))] if len(keys) > 1 else [0]
        for keys in (grid.models, grid.classifiers)
    )
    return {
        (model, classifier): comparisons.plane(findings.bootstrap, model, classifier)
        for model in models
        for classifier in classifiers
    }


def descriptors(findings: Findings) -> list[RankedDescriptor]:
    """The paper's descriptors, the most separable first, with five percentiles for each style.

    There are none unless two styles have segments.
    """
    names, study = paper.MODELS["22"], findings.study
    values, files, _ = describe_melodies(findings.melodies, DESCRIPTOR_WINDOW, names)
    styles = study.file_styles[files]
    percentiles = {
        number: np.percentile(values[styles == number], [5, 25, 50, 75, 95], axis=0)
        for number in np.unique(styles).tolist()
    }
    if len(percentiles) < 2:
        return []
    ranking = []
    for column, score in features.ranking(values, styles):
        name = names[column]
        spreads = [
            Spread(study.styles[at], _colour(STYLE_COLOURS, at), five[:, column])
            for at, five in percentiles.items()
        ]
        ranking.append(
            RankedDescriptor(name, score, features.paper_model(name), _unit(name), spreads)
        )
    return ranking


def _unit(descriptor: str) -> str:
    if descriptor in ("pitch_mean", "pitch_min"):
        return "MIDI pitch"
    units = {"pitch": "semitones", "interval": "semitones", "degree": "degree, 0 to 4"}
    units |= dict.fromkeys(("duration", "silence"), "pulses, 12 to a quarter note")
    return units.get(descriptor.partition("_")[0], "count")


def _colour(colours: Sequence[str], number: int) -> str:
    return colours[number % len(colours)]


def _axis(values: Sequence[float], whole: bool = False) -> Axis:
    labels = [f"{round(value, 3):g}" for value in values] + ["whole"] * whole
    steps = (factor * 10**power for power in range(6) for factor in (1, 2, 5))
    step = next(step for step in steps if len(values) <= _TICKS * step)
    ticks = sorted({0, *range(step - 1, len(values), step)} - ({1} if step == 2 else set()))
    if whole:
        ticks = [tick for tick in ticks if len(values) - tick >= step] + [len(values)]
    return Axis(labels, ticks)
