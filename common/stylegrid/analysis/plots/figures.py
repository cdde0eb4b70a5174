"""Figures for a paper, drawn with Matplotlib: 7 inches wide, with text that stays text."""

import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from sqlalchemy import Engine

from stylegrid.analysis.evidence.distinctions import Distinction, ranking_window, survey
from stylegrid.analysis.evidence.similarity import PieceMap
from stylegrid.analysis.plots import charts
from stylegrid.analysis.statistics import comparisons
from stylegrid.analysis.statistics.findings import Findings, place_of
from stylegrid.analysis.tables.output import check_output
from stylegrid.analysis.text import wording
from stylegrid.arrays import Floats
from stylegrid.descriptors.window import Window
from stylegrid.errors import InputError
from stylegrid.experiment.grid import classifier_label, model_label
from stylegrid.experiment.metrics import confusion
from stylegrid.files import replacing

FORMATS = ("png", "svg", "pdf")

type Label = str | int | None

_RANKING = "balanced_accuracy"
_WIDTH = "Window width ω (bars)"
_LETTERS_ACROSS, _MOST_NAMED = 100, 10
_GREY = "#566273"
_DASHES = ("-", "--", ":", "-.")
_MARKERS = "osD^P"
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "stylegrid",
    "pdf.fonttype": 42,
}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def draw(
    findings: Findings, score: str = _RANKING, model: Label = None, classifier: Label = None
) -> dict[str, Figure]:
    drawn = {"plane": plane(findings, score, model, classifier)}
    widths = charts.by_width(findings)
    with _styled():
        drawn["width"] = _width(findings, widths, score)
        if widths.omegas:
            drawn["segments"] = _segments(widths)
        drawn["confusion"] = _confusion(findings)
        descriptors, found = survey(findings)
        if found:
            drawn["map"] = _map(found)
            drawn["separability"] = _separability(descriptors, ranking_window(findings))
            drawn["distributions"] = _distributions(descriptors, findings.study.styles)
    return drawn


def save(figure: Figure, path: Path) -> None:
    """In the format of the suffix. A PNG has 300 dots to the inch."""
    with _styled(), replacing(path) as scratch:
        figure.savefig(scratch, dpi=300, metadata=_UNDATED.get(path.suffix[1:]))


def save_all(figures: dict[str, Figure], folder: Path, source: Engine) -> None:
    for name, suffix in product(figures, FORMATS):
        check_output(path := folder / f"{name}.{suffix}", source, (path.suffix,))
        save(figures[name], path)


def plane(
    findings: Findings, score: str = _RANKING, model: Label = None, classifier: Label = None
) -> Figure:
    """The paper's Figure 1."""
    grid = findings.sweep.grid
    if score not in wording.SCORE_NAMES:
        raise InputError(f"unknown score {score!r}: choose {', '.join(wording.SCORE_NAMES)}")
    model_at, model_name = _choose("model", model, [*map(model_label, grid.models)])
    classifier_at, name = _choose(
        "classifier", classifier, [*map(classifier_label, grid.classifiers)]
    )
    view = comparisons.plane(findings.bootstrap, model_at, classifier_at)
    if view.best is None:
        raise InputError(f"sweep {findings.sweep.name!r} has no scores to draw")
    layout, values = charts.plane_layout(grid), view.scores[score]
    low, high = charts.colour_range(values)
    with _styled():
        figure = _figure(4.1)
        axes = figure.subplots()
        image = _cells(axes, np.append(values, np.nan)[layout.cells], "viridis", low, high)
        # Only balanced accuracy has intervals to say what is worse.
        worse = np.argwhere(np.append(view.worse & (score == _RANKING), False)[layout.cells])[
            :, ::-1
        ]
        strokes = list(np.stack([worse - 0.5, worse + 0.5], axis=1))
        inks = np.where(values[layout.cells[worse[:, 1], worse[:, 0]]] > (low + high) / 2, "k", "w")
        hatch = LineCollection(strokes, colors=inks.tolist(), linewidths=0.5, alpha=0.7)
        axes.add_collection(hatch, autolim=False)
        key = ""
        if (best := charts.best_point(view, score)) is not None:
            row, column = np.argwhere(layout.cells == best)[0]
            axes.plot(column, row, "*", color="white", mec="black", mew=0.7, ms=11, clip_on=False)
            where = wording.place(place_of(grid.windows[best]))
            key = f"★ best {wording.SCORE_NAMES[score].lower()}: {values[best]:.1%} at {where}. "
        if score == _RANKING:
            key += "Hatched: measurably worse." if len(worse) else "No point is measurably worse."
        for axis, (labels, ticks) in ((axes.xaxis, layout.omega), (axes.yaxis, layout.delta)):
            axis.set_ticks(ticks, [labels[at] for at in ticks])
        axes.set(xlabel=_WIDTH, ylabel="Shift δ (bars)")
        floor = f"chance {findings.record['chance']:.0%}"
        if score in ("accuracy", "baseline"):
            floor = f"mean baseline {np.nanmean(view.scores['baseline']):.0%}"
        bar = figure.colorbar(
            image,
            label=f"{wording.SCORE_NAMES[score]} ({floor})",
            format=FuncFormatter(_percent),
            ticks=MaxNLocator(6, steps=[1, 2, 5, 10]),
            extend="min" if np.nanmin(values) < low else "neither",
            aspect=30,
            pad=0.02,
        )
        if bar.solids:
            bar.solids.set(rasterized=False, edgecolor="face")
        axes.set_title(f"{model_name[0].upper()}{model_name[1:]}, {name}\n{key}")
    return figure


def _width(findings: Findings, widths: charts.ByWidth, score: str) -> Figure:
    """The paper's Figure 2, with whole melodies in a panel of their own."""
    omegas, curves, found = widths.omegas, widths.curves, findings.record
    count, figure = len(omegas), _figure(3.6)
    ratios = [8] * bool(count) + [1] * widths.whole
    panels = figure.subplots(1, len(ratios), sharey=True, squeeze=False, width_ratios=ratios)[0]
    handles = {}
    for number, curve in enumerate(curves):
        mean, sd, colour = curve.mean[score], curve.sd[score], curve.colour
        marks = {"color": colour, "marker": _MARKERS[number % 5], "ms": 3.5, "linewidth": 1.2}
        if widths.whole:
            handles[curve.name] = panels[-1].errorbar(number, mean[-1], sd[-1], **marks)
        if count > 20:
            edges = (mean - sd)[:count], (mean + sd)[:count]
            panels[0].fill_between(omegas, *edges, color=colour, alpha=0.13, linewidth=0)
            (handles[curve.name],) = panels[0].plot(omegas, mean[:count], markevery=5, **marks)
        elif count:
            handles[curve.name] = panels[0].errorbar(omegas, mean[:count], sd[:count], **marks)
    line = {"color": _GREY, "linewidth": 1}
    for axes in panels:
        axes.grid(axis="y", color="#eceff2")
        axes.set_axisbelow(True)
        if score in ("balanced_accuracy", "melody_accuracy"):
            length = found["length"]["balanced_accuracy"]
            handles["length alone"] = axes.axhline(length, linestyle="--", **line)
            handles["chance"] = axes.axhline(found["chance"], linestyle=":", **line)
        elif axes is panels[0] and count > 1:
            (handles["baseline"],) = axes.plot(omegas, widths.baseline[:count], ":", **line)
        else:
            level = widths.baseline[-1 if axes is panels[-1] else 0]
            handles["baseline"] = axes.axhline(level, linestyle=":", **line)
    panels[0].xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    if widths.whole:
        panels[-1].set(
            xlim=(-1, len(curves)), xticks=[(len(curves) - 1) / 2], xticklabels=["whole"]
        )
    panels[0].set(xlabel=_WIDTH, ylabel=wording.SCORE_NAMES[score])
    panels[0].yaxis.set_major_formatter(_percent)
    shift = f", at δ = {widths.delta:g}" if count else ""
    panels[0].set_title(f"Mean and standard deviation over the models{shift}")
    _legend_below(figure, [*handles.values()], [*handles])
    return figure


def _segments(widths: charts.ByWidth) -> Figure:
    figure = _figure(3)
    counts, shorter = figure.subplots(1, 2)
    for axes, key in ((counts, "segments"), (shorter, "shorter")):
        for number, style in enumerate(widths.styles):
            dash = _DASHES[number % 4] + ("" if len(widths.omegas) > 20 else "o")
            axes.plot(widths.omegas, getattr(style, key), dash, color=style.colour, ms=3)
    counts.set(xlabel=_WIDTH, ylabel=f"Segments at δ = {widths.delta:g}", ylim=(0, None))
    shorter.set(xlabel=_WIDTH, ylabel="Melodies shorter than ω", ylim=(-0.02, 1.02))
    shorter.yaxis.set_major_formatter(_percent)
    names = [_short(style.name) for style in widths.styles]
    _legend_below(figure, [*counts.lines], names)
    return figure


def _confusion(findings: Findings) -> Figure:
    bootstrap, styles = findings.bootstrap, findings.study.styles
    matrix = confusion(findings.study, bootstrap.counts(bootstrap.top[0]))
    side = min(2.4 + 0.45 * len(styles), 10)
    figure = _figure(side, side + 0.6)
    axes = figure.subplots()
    _cells(axes, matrix, "Blues", 0, 1)
    axes.set_aspect(1)
    axes.invert_yaxis()
    styles = tuple(map(_short, styles))
    for (row, column), share in np.ndenumerate(matrix):
        colour = "white" if share > 0.6 else "black"
        axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(styles)), styles)
    if len(styles) * max(map(len, styles)) > 8 * side:
        axes.set_xticklabels(styles, rotation=30, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(styles)), styles)
    axes.set(xlabel="Predicted style", ylabel="True style")
    axes.spines[:].set_visible(False)
    figure.suptitle(textwrap.fill(wording.experiment(findings.record["top"][0]), 50), fontsize=9)
    return figure


def _separability(descriptors: list[Distinction], window: Window) -> Figure:
    figure = _figure(1 + 0.27 * len(descriptors))
    axes = figure.subplots()
    values = np.array([one.separability for one in descriptors])
    longest = 1.1 * values[np.isfinite(values)].max(initial=1)
    names = [textwrap.fill(one.words, 62) for one in descriptors]
    bars = axes.barh(
        range(len(names)), np.minimum(values, longest), tick_label=names, color="#4d7f9e"
    )
    axes.bar_label(
        bars, [f"{value:.1f}".replace("inf", "∞") for value in values], padding=3, color=_GREY
    )
    axes.set(xlabel=f"Separability at {wording.place(place_of(window))} (standard errors)")
    axes.set_ylim(len(values) - 0.4, -0.6)
    return figure


def _distributions(descriptors: list[Distinction], styles: Sequence[str]) -> Figure:
    shown, rows = list(descriptors[0].percentiles), -(-len(descriptors) // 3)
    figure = _figure(0.5 + rows * (0.9 + 0.1 * min(len(shown), 12)))
    panels = figure.subplots(rows, 3).ravel()
    for axes, descriptor in zip(panels, descriptors, strict=False):
        handles = []
        for row, (style, (low, first, median, third, high)) in enumerate(
            descriptor.percentiles.items()
        ):
            colour = charts.style_colour(style)
            axes.plot([low, high], [-row] * 2, color=colour, linewidth=1)
            handles += axes.plot(
                [first, third], [-row] * 2, color=colour, linewidth=6, solid_capstyle="butt"
            )
            axes.plot(median, -row, "o", color="white", mec="black", mew=0.6, ms=3.5)
        axes.set(yticks=[], ylim=(0.3 - len(shown), 0.7))
        title = descriptor.words + f" ({descriptor.unit})" * bool(descriptor.unit)
        axes.set_title(textwrap.fill(title, 38), fontsize=7.5)
        axes.tick_params(labelsize=7)
        axes.locator_params(axis="x", nbins=4)
        axes.spines["left"].set_visible(False)
    for axes in panels[len(descriptors) :]:
        axes.set_axis_off()
    figure.suptitle("Median, quartiles, and 5th to 95th percentile", fontsize=9)
    _legend_below(figure, handles, [_short(styles[style]) for style in shown])
    return figure


def _map(found: PieceMap) -> Figure:
    figure = _figure(5.4)
    axes, handles, (x, y) = figure.subplots(), {}, found.places.T
    styles, size = np.array([dot.style for dot in found.dots]), 6 if len(found.dots) > 600 else 16
    for number, style in enumerate(sorted(set(styles.tolist()) - {""})):
        look: Any = {"c": charts.style_colour(number), "marker": _MARKERS[number % 5], "lw": 0}
        handles[style] = axes.scatter(
            x[styles == style], y[styles == style], s=size, alpha=0.75, **look
        )
    if len(doubtful := np.flatnonzero(styles == "")):
        star: Any = {"c": "white", "marker": "*", "edgecolors": "black", "lw": 0.7}
        handles["(doubtful)"] = axes.scatter(x[doubtful], y[doubtful], s=90, **star)
    for number, at in enumerate(doubtful.tolist() if len(doubtful) <= _MOST_NAMED else (), 1):
        axes.annotate(str(number), (x[at], y[at]), (5, 3), textcoords="offset points", size=8)
        handles[f"{number}: {found.dots[at].name.rpartition('/')[2]}"] = handles["(doubtful)"]
    axes.set(xticks=[], yticks=[], xlabel="First component", ylabel="Second component")
    axes.set_title(textwrap.fill(charts.map_caption(found), 110), fontsize=8)
    _legend_below(figure, [*handles.values()], [*map(_short, handles)])
    return figure


def _cells(axes: Any, values: Floats, colours: str, low: float, high: float) -> Any:
    """A heat map of shapes, since an image blurs in SVG and PDF."""
    y, x = (np.arange(size + 1) - 0.5 for size in values.shape)
    return axes.pcolormesh(
        x, y, values, cmap=colours, vmin=low, vmax=high, edgecolors="face", linewidth=0.2
    )


def _short(name: str, most: int = 40) -> str:
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def _choose(kind: str, name: Label, labels: Sequence[str]) -> tuple[int | None, str]:
    """A place in the grid, or None for all, and how to say it."""
    if name is None and len(labels) > 1:
        return None, f"mean of {len(labels)} {kind}s"
    label = labels[0] if name is None else str(name)
    if label not in labels:
        raise InputError(f"the sweep has no {kind} {label!r}: it has {', '.join(labels)}")
    return labels.index(label), f"{kind} {label}"


def _legend_below(figure: Figure, handles: list[Any], names: list[str]) -> None:
    columns = max(1, _LETTERS_ACROSS // (max(map(len, names)) + 8))
    figure.set_figheight(figure.get_figheight() + 0.2 * ((len(names) - 1) // columns))
    figure.legend(handles, names, loc="outside lower center", ncols=columns)


def _percent(share: float, _: object) -> str:
    return f"{round(share * 100, 2):g}%"


def _figure(height: float, width: float = 7) -> Figure:
    return Figure((width, height), layout="constrained")


@contextmanager
def _styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # Matplotlib would print its source line for each letter that its font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield
