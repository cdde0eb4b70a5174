"""Why a piece got its style: what speaks for it and against it, and where."""

from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.patterns import pattern_name
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.words import in_words, occurrences
from stylegrid.music.melody import Melody
from stylegrid.training.trained_model import Examples, Linear, TrainedModel

REASONS = 8
_VALUES_AT_ONCE = 10_000_000


class Reason(TypedDict):
    """`weight` is how far the margin would fall if this `value` alone were the `usual` one."""

    name: str
    words: str
    weight: float
    value: float
    usual: float
    bars: list[int]


class SimilarPiece(TypedDict):
    file: str
    style: str
    distance: float


class Explanation(TypedDict):
    """`margin` is the lead of `style` over its `rival`, in the classifier's own scores.

    `by_bar` shares every reason's weight out among the bars where it occurs.
    """

    style: str
    rival: str
    margin: float
    reasons_for: list[Reason]
    reasons_against: list[Reason]
    by_bar: list[float]
    similar: list[SimilarPiece]


def explain(
    model: TrainedModel,
    melody: Melody,
    numbers: list[int],
    given: str,
    against: str | None = None,
    segments: Ints | None = None,
    similar: Sequence[tuple[int, float]] = (),
) -> Explanation:
    """Why the melody, or some of its `segments`, got one style and not another or the next.

    `numbers` are those that its bars are shown by, and `similar` is from its Prediction.
    """
    notes = Notes([melody])
    described = model.describe(cut(notes, model.window))
    rows, sparse = model.columns(described if segments is None else described.take(segments))
    scores, style = model.score_rows(rows, sparse).mean(axis=0), model.styles.index(given)
    others = (at for at, name in enumerate(model.styles) if at != style and against in (None, name))
    rival = max(others, key=scores.__getitem__)
    contrast = np.eye(len(scores))[style] - np.eye(len(scores))[rival]
    values, usual, weights = _weigh(model, rows, sparse, contrast)

    columns, onsets = occurrences(model.descriptors, model.patterns, model.codes, melody, notes)
    bars = melody.bar_lines.searchsorted(onsets, "right") - 1
    # That a piece has too little of something is no evidence in the bars that do have it.
    shares = weights * (values > usual) / np.bincount(columns, minlength=len(weights)).clip(1)

    def reasons(sign: int) -> list[Reason]:
        listed = []
        for at in np.argsort(-sign * weights, kind="stable")[:REASONS].tolist():
            if sign * weights[at] > 1e-9:
                is_pattern = at >= len(model.descriptors)
                name = (
                    pattern_name(int(model.codes[at - len(model.descriptors)]))
                    if is_pattern
                    else model.descriptors[at]
                )
                listed.append(
                    Reason(
                        name=name,
                        words=name if is_pattern else in_words(name),
                        weight=float(weights[at]),
                        value=float(values[at]),
                        usual=float(usual[at]),
                        bars=sorted({numbers[bar] for bar in bars[columns == at].tolist()}),
                    )
                )
        return listed

    known = model.reference
    return Explanation(
        style=given,
        rival=model.styles[rival],
        margin=float(scores @ contrast),
        reasons_for=reasons(1),
        reasons_against=reasons(-1),
        by_bar=np.bincount(bars, shares[columns], len(numbers)).tolist(),
        similar=[
            SimilarPiece(
                file=known.names[at], style=model.styles[known.styles[at]], distance=distance
            )
            for at, distance in similar
            if known
        ],
    )


def _weigh(
    model: TrainedModel, rows: Floats, sparse: Any, contrast: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each column's mean in the piece, its mean in training, and the weight of that difference."""
    learned, values = model.learned, rows.mean(axis=0)
    if isinstance(learned, Linear):
        fit = learned.fitted
        values = values if sparse is None else np.append(values, sparse.sum(axis=0) / len(rows))
        usual = np.append(fit.centre, learned.pattern_means)
        slopes = np.concatenate([fit.scale[:, None] * fit.weights, fit.pattern_weights]) @ contrast
        return values, usual, (values - usual) * slopes
    usual = learned.values.mean(axis=0) if isinstance(learned, Examples) else learned.centre
    margins, step = [], 1 + _VALUES_AT_ONCE // rows.size
    for first in range(0, len(usual), step):
        columns = np.arange(first, min(first + step, len(usual)))
        changed = np.tile(rows, (len(columns), 1, 1))
        changed[np.arange(len(columns)), :, columns] = usual[columns, None]
        scores = model.score_rows(changed.reshape(-1, len(usual))) @ contrast
        margins.append(scores.reshape(len(columns), -1).mean(axis=1))
    return values, usual, (model.score_rows(rows) @ contrast).mean() - np.concatenate(margins)
