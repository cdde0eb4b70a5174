"""The method read plainly and slowly, with no code from the product."""

from fractions import Fraction
from itertools import combinations, pairwise
from math import ceil, inf, sqrt
from statistics import fmean, pstdev, pvariance, variance


def place(melody, pulse):
    """A pulse's position in bars."""
    lines = [Fraction(line) for line in melody.bar_lines]
    bar = max(index for index, line in enumerate(lines[:-1]) if line <= pulse)
    return bar + (pulse - lines[bar]) / (lines[bar + 1] - lines[bar])


def segments(melody, omega, delta):
    """Lists of note numbers. An `omega` of None is the whole melody."""
    length = place(melody, int(melody.onset[-1] + melody.duration[-1]))
    places = [place(melody, int(onset)) for onset in melody.onset]
    if omega is None or omega >= length:
        windows = [(0, inf)]
    else:
        windows = [
            (i * delta, i * delta + omega) for i in range(1 + ceil((length - omega) / delta))
        ]
    found = [[i for i, at in enumerate(places) if start <= at < end] for start, end in windows]
    return [notes for notes in found if len(notes) >= 2]


def is_syncopated(melody, note):
    beats = [melody.bar_lines[-1]]
    for (line, next_line), beat in zip(pairwise(melody.bar_lines), melody.beats, strict=True):
        beats += [line + i * beat for i in range(ceil((next_line - line) / beat))]
    onset = melody.onset[note]
    next_beat = min(beat for beat in beats if beat > onset)
    return bool(onset not in beats and onset + melody.duration[note] > next_beat)


def describe(melody, notes):
    onset, duration, pitch = (x.tolist() for x in (melody.onset, melody.duration, melody.pitch))
    gaps = [onset[b] - onset[a] - duration[a] for a, b in pairwise(notes)]
    degrees = []
    for i in notes:
        outside = [1, 4, 6, 8, 10] if melody.minor[i] else [1, 3, 6, 8, 10]
        if (above := (pitch[i] - melody.tonic[i]) % 12) in outside:
            degrees.append(outside.index(above))
    series = {
        "pitch": [pitch[i] for i in notes],
        "duration": [duration[i] for i in notes],
        "silence": [gap for gap in gaps if gap > 3],
        "interval": [abs(pitch[b] - pitch[a]) for a, b in pairwise(notes)],
        "degree": degrees,
    }
    found = {
        f"{name}_{statistic}": compute(values) if values else 0
        for name, values in series.items()
        for statistic, compute in {"min": min, "max": max, "mean": fmean, "sd": pstdev}.items()
    }
    return found | {
        "pitch_range": found["pitch_max"] - found["pitch_min"],
        "notes": len(notes),
        "silences": len(series["silence"]),
        "non_diatonic": len(degrees),
        "syncopations": sum(is_syncopated(melody, i) for i in notes),
    }


def separability(training, name):
    styles = sorted({style for style, _ in training})
    series = [[row[name] for own, row in training if own == style] for style in styles]
    ratios = []
    for a, b in combinations(series, 2):
        error = sqrt(sum(variance(x) / len(x) for x in (a, b) if len(x) > 1))
        gap = abs(fmean(a) - fmean(b))
        ratios.append(gap / error if error > 1e-9 else inf if gap > 1e-9 else 0)
    return fmean(ratios or [0])


def classify(classifier, training, testing, names):
    """The style of each test row, from (style, row) pairs."""
    scaling = {}
    for name in names:
        column = [row[name] for _, row in training]
        if classifier == "nn-raw":
            scaling[name] = 0, 1
        elif max(column) - min(column) > 1e-9:
            scaling[name] = fmean(column), pstdev(column)

    def scaled(row):
        return [(row[name] - mean) / sd for name, (mean, sd) in scaling.items()]

    by_style = {}
    for style, row in training:
        by_style.setdefault(style, []).append(scaled(row))
    normals = {
        style: [(fmean(column), pvariance(column)) for column in zip(*rows, strict=True)]
        for style, rows in by_style.items()
    }

    def distance(x, style):
        if classifier == "bayes":
            return sum(
                (a - m) ** 2 / (v + 0.01) for a, (m, v) in zip(x, normals[style], strict=True)
            )
        return min(sum((a - b) ** 2 for a, b in zip(x, y, strict=True)) for y in by_style[style])

    predictions = []
    for x in map(scaled, testing):
        distances = {style: distance(x, style) for style in by_style}
        predictions.append(
            min(s for s, d in distances.items() if d <= min(distances.values()) + 1e-9)
        )
    return predictions


def commonest(styles):
    return max(sorted(set(styles)), key=styles.count)


def scores(files, folds, classifier, names, top=None):
    """The four scores or None, from (style, rows) for each file and the files of each fold."""
    accuracies, baselines, outcomes = [], [], {}
    for tested in folds:
        training = [
            (s, row) for i, (s, rows) in enumerate(files) if i not in tested for row in rows
        ]
        testing = [(i, row) for i in tested for row in files[i][1]]
        if not training or not testing:
            continue
        chosen = names
        if top:
            chosen = sorted(names, key=lambda name: -round(separability(training, name), 9))[:top]
        predictions = classify(classifier, training, [row for _, row in testing], chosen)
        truth = [files[i][0] for i, _ in testing]
        accuracies.append(fmean(a == b for a, b in zip(predictions, truth, strict=True)))
        baselines.append(truth.count(commonest([style for style, _ in training])) / len(truth))
        for file in {i for i, _ in testing}:
            own = [
                predict_rows
                for (i, _), predict_rows in zip(testing, predictions, strict=True)
                if i == file
            ]
            style = files[file][0]
            outcome = own.count(style) / len(own), commonest(own) == style
            outcomes.setdefault(style, {}).setdefault(file, []).append(outcome)
    if not accuracies:
        return None

    def over_styles(which):
        return fmean(
            fmean(fmean(one[which] for one in tests) for tests in by_file.values())
            for by_file in outcomes.values()
        )

    return fmean(accuracies), fmean(baselines), over_styles(0), over_styles(1)
