"""Why a piece got its style: what speaks for it and against it, and where."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.registry import family_of, locate
from stylegrid.descriptors.segments import cut
from stylegrid.music.piece import Piece
from stylegrid.training.trained_model import TrainedModel, blaming

REASONS = 8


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
    piece: Piece,
    given: str,
    against: str | None = None,
    segments: Ints | None = None,
    similar: Sequence[tuple[int, float]] = (),
) -> Explanation:
    """Why the piece, or some of its `segments`, got one style and not another or the next.

    `similar` is from its Prediction.
    """
    table = model.described.describe(cut(Notes([piece]), model.window)).select(model.columns)
    table = table if segments is None else table.take(segments)
    scores, style = model.scores(table).mean(axis=0), model.styles.index(given)
    others = (at for at, name in enumerate(model.styles) if at != style and against in (None, name))
    rival = max(others, key=scores.__getitem__)
    contrast = np.eye(len(scores))[style] - np.eye(len(scores))[rival]
    values, usual = table.means(), model.learned.usual()
    with blaming(model.method):
        weights = model.learned.contributions(table, contrast)

    columns, onsets, _ = locate(piece, model.columns)
    bars, numbers = piece.bar_of(onsets), piece.bar_numbers
    # That a piece has too little of something is no evidence in the bars that do have it.
    shares = weights * (values > usual) / np.bincount(columns, minlength=len(weights)).clip(1)

    def reasons(sign: int) -> list[Reason]:
        listed = []
        for at in np.argsort(-sign * weights, kind="stable")[:REASONS].tolist():
            if sign * weights[at] > 1e-9:
                key = model.columns.key(at)
                listed.append(
                    Reason(
                        name=family_of(key).label(key),
                        words=family_of(key).words(key),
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
