"""What tells the styles apart: the best experiment's descriptors and patterns, each on its own."""

from typing import NamedTuple

import numpy as np

from stylegrid.analysis.statistics.findings import Findings
from stylegrid.arrays import Floats
from stylegrid.descriptors import paper, patterns
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.separability import best_first, separability
from stylegrid.descriptors.sets import DescriptorSet, apply_model, resolve_descriptor_set
from stylegrid.descriptors.window import Window
from stylegrid.descriptors.words import in_words, occurrences
from stylegrid.errors import InputError
from stylegrid.experiment.run import choose_columns

_MOST, _EXAMPLE_BARS = 22, 8
_MOST_VALUES = 20_000_000


class Example(NamedTuple):
    """Some bars of a file, counted from 0, and those among them where the thing occurs."""

    file: int
    first: int
    stop: int
    marked: list[int]


class Distinction(NamedTuple):
    """`percentiles` are the 5th, 25th, 50th, 75th and 95th, by style number.

    `most` and `least` are the styles of the highest and lowest mean. The example is from the first.
    """

    name: str
    words: str
    unit: str
    separability: float
    percentiles: dict[int, Floats]
    most: int
    least: int
    example: Example


def ranking_window(findings: Findings) -> Window:
    """The best experiment's width, with segments that do not overlap."""
    omega = findings.bootstrap.top[0].omega
    return Window(omega, float(omega))


def distinctions(findings: Findings) -> list[Distinction]:
    """The most separable first. There are none if the model needs a plug-in that is missing."""
    window, study = ranking_window(findings), findings.study
    try:
        model = resolve_descriptor_set(findings.bootstrap.top[0].model)
        rows = (1 + findings.bars / (window.omega or np.inf)).sum()
        step = int(
            1 + rows * (len(model.descriptors) + 1000 * bool(model.patterns)) // _MOST_VALUES
        )
        # Of a huge corpus, every so many files of each style.
        files = np.concatenate(
            [
                np.flatnonzero(study.file_styles == style)[::step]
                for style in range(len(study.styles))
            ]
        )
        segments = cut(Notes([findings.melodies[file] for file in files]), window)
        described = apply_model(segments, model.descriptors, model.patterns)
    except InputError:
        return []
    owners = files[segments.melody]
    styles = study.file_styles[owners]
    present = np.unique(styles).tolist()
    if len(present) < 2:
        return []
    everything = DescriptorSet(model.key, model.descriptors)
    values, *_, codes = choose_columns(
        everything, described, np.ones(len(styles), np.bool_), styles
    )
    scores, found = separability(values, styles), []
    for column in best_first(scores)[:_MOST].tolist():
        by_style = {style: values[styles == style, column] for style in present}
        order = sorted(present, key=lambda style: by_style[style].mean())
        own = np.flatnonzero(styles == order[-1])
        # A clear case, but no freak.
        row = own[values[own, column].argsort(kind="stable")[int(0.9 * len(own))]]
        names, code = (
            model.descriptors[column:][:1],
            codes[max(column - len(model.descriptors), 0) :][:1],
        )
        name = names[0] if names else patterns.pattern_name(int(code[0]))
        melody = findings.melodies[owners[row]]
        onsets = occurrences(names, () if names else model.patterns, code, melody, Notes([melody]))[
            1
        ]
        bars, start = (
            melody.bar_lines.searchsorted(onsets, "right") - 1,
            int(segments.start_bar[row]),
        )
        end = min(start + (window.omega or len(melody.beats)), len(melody.beats))
        by_bar = np.bincount(bars, minlength=end)[start:end]
        first = start + int(
            np.convolve(by_bar, np.ones(min(_EXAMPLE_BARS, len(by_bar))), "valid").argmax()
        )
        # A measure of the whole segment can be seen only in the whole of it.
        stop = min(first + (_EXAMPLE_BARS if by_bar.any() else 4 * _EXAMPLE_BARS), end)
        example = Example(
            int(owners[row]), first, stop, sorted({*bars[(bars >= first) & (bars < stop)].tolist()})
        )
        spreads = {
            style: np.percentile(one, [5, 25, 50, 75, 95]) for style, one in by_style.items()
        }
        unit = _unit(name) if names else "weighted root of its share"
        found.append(
            Distinction(
                name,
                in_words(name),
                unit,
                float(scores[column]),
                spreads,
                order[-1],
                order[0],
                example,
            )
        )
    return found


def _unit(descriptor: str) -> str:
    if descriptor not in paper.DESCRIPTORS:
        return "square root" if in_words(descriptor) != descriptor else "its own unit"
    if descriptor in ("pitch_mean", "pitch_min"):
        return "MIDI pitch"
    units = {"pitch": "semitones", "interval": "semitones", "degree": "degree, 0 to 4"}
    units |= dict.fromkeys(("duration", "silence"), "pulses, 12 to a quarter note")
    return units.get(descriptor.partition("_")[0], "count")
