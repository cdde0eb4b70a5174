"""Why a piece got its style: what speaks for it and against it, and where."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints, runs_of_bars
from stylegrid.descriptors.amounts import amounts
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.passages import Passage
from stylegrid.descriptors.registry import family_of, locate
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.table import Key
from stylegrid.descriptors.window import Window
from stylegrid.music.piece import Piece
from stylegrid.training.trained_model import TrainedModel, blaming

REASONS = 8


class Reason(TypedDict):
    """`weight` is how far the margin would fall if this `value` alone were the `usual` one.

    `amount` is the value in its `unit`, and `averages` has each style's, if the model knows them.
    A `lack` is too little of something. `key` is the column's name or its pattern's code.
    """

    name: str
    key: Key
    words: str
    weight: float
    value: float
    usual: float
    amount: float
    unit: str
    averages: dict[str, float]
    lack: bool
    bars: list[int]


class SimilarPiece(TypedDict):
    file: str
    style: str
    distance: float


class Explanation(TypedDict):
    """`margin` is the lead of `style` over its `rival`, in the classifier's own scores.

    It is about the `segments` that got the style, out of `all_segments`. Their longest `stretch`
    is a slice of `by_bar`, which shares every reason's weight out among the bars where it occurs.
    """

    style: str
    rival: str
    margin: float
    segments: int
    all_segments: int
    stretch: list[int]
    reasons_for: list[Reason]
    reasons_against: list[Reason]
    by_bar: list[float]
    similar: list[SimilarPiece]


def explain(
    model: TrainedModel,
    piece: Piece,
    given: str,
    against: str | None = None,
    similar: Sequence[tuple[int, float]] = (),
) -> Explanation:
    """Why segments of the piece got one style, and not another or the next.

    `similar` is from its Prediction.
    """
    segments = cut(Notes([piece]), model.window)
    described, style = model.described.describe(segments), model.styles.index(given)
    # A vote can be won while the mean score is lost, so only the winning segments can say why.
    votes = model.predict(described) if len(segments) > 1 else np.array([style])
    described = described.take(np.flatnonzero(votes == style))
    table, measured = (
        described.select(model.columns),
        amounts(described).select(model.columns).means(),
    )
    scores = model.scores(table).mean(axis=0)
    others = (at for at, name in enumerate(model.styles) if at != style and against in (None, name))
    rival = max(others, key=lambda at: (np.count_nonzero(votes == at), scores[at]))
    contrast = np.eye(len(scores))[style] - np.eye(len(scores))[rival]
    values, usual = table.means(), model.learned.usual()
    with blaming(model.method):
        weights = model.learned.contributions(table, contrast)

    numbers = piece.bar_numbers
    covered = bars_under(piece, model.window, segments.start_bar[votes == style])
    runs = [(first - 1, last) for first, last, is_in in runs_of_bars(covered) if is_in]
    stretch = Passage(piece, *max(runs, key=lambda run: run[1] - run[0]))
    columns, onsets, _ = locate(piece, model.columns)
    bars = piece.bar_of(onsets).clip(max=len(numbers) - 1)
    columns, bars = columns[covered[bars]], bars[covered[bars]]
    # That a piece has too little of something is no evidence in the bars that do have it.
    shares = weights * (values > usual) / np.bincount(columns, minlength=len(weights)).clip(1)
    by_bar = np.zeros(len(numbers))

    def reason(at: int) -> Reason:
        key, is_high = model.columns.key(at), bool(values[at] > usual[at])
        family, own = family_of(key), bars[columns == at]
        unit = family.unit(key)
        lack = not is_high and bool(unit.counted or not values[at])
        if not (unit.counted or lack):
            own = _bars_of_a_measure(model, stretch, key, is_high)
            shares[at] = 0
            np.add.at(by_bar, own, weights[at] / max(len(own), 1))
        averages = model.repertoire.averages[:, at].tolist() if model.repertoire else []
        return Reason(
            name=family.label(key),
            key=key,
            words=family.words(key),
            weight=float(weights[at]),
            value=float(values[at]),
            usual=float(usual[at]),
            amount=float(measured[at]),
            unit=unit.words,
            averages=dict(zip(model.styles, averages, strict=False)),
            lack=lack,
            bars=sorted({numbers[bar] for bar in own.tolist()}),
        )

    def reasons(sign: int) -> list[Reason]:
        strongest = np.argsort(-sign * weights, kind="stable")[:REASONS].tolist()
        return [reason(at) for at in strongest if sign * weights[at] > 1e-9]

    known = model.reference
    return Explanation(
        style=given,
        rival=model.styles[rival],
        margin=float(scores @ contrast),
        segments=len(table),
        all_segments=len(segments),
        stretch=[stretch.first, stretch.stop],
        reasons_for=reasons(1),
        reasons_against=reasons(-1),
        by_bar=(by_bar + np.bincount(bars, shares[columns], len(numbers))).tolist(),
        similar=[
            SimilarPiece(
                file=known.names[at], style=model.styles[known.styles[at]], distance=distance
            )
            for at, distance in similar
            if known
        ],
    )


def bars_under(piece: Piece, window: Window, starts: Floats) -> Bools:
    """Which bars lie in any of the segments that start at these."""
    bars, ends = np.arange(len(piece.beats)), starts + window.width_in(piece)
    return np.asarray(starts.searchsorted(bars + 1) > ends.searchsorted(bars, "right"))


def _bars_of_a_measure(model: TrainedModel, passage: Passage, key: Key, is_high: bool) -> Ints:
    """Those of the notes that give it, or else those where it is most marked."""
    if len(onsets := passage.cases(key).places.first):
        return passage.piece.bar_of(onsets)
    return np.array(passage.most_marked(model.described, key, is_high), np.int64).ravel()
