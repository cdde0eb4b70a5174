"""Explanations as one offline page: the verdicts, a map, and each piece's reasons in notation."""

from pathlib import Path
from typing import Any

import numpy as np

from stylegrid.analysis.evidence.examples import main_reasons
from stylegrid.analysis.evidence.similarity import Dot, PieceMap, piece_map
from stylegrid.analysis.plots import charts
from stylegrid.analysis.plots.pages import SUFFIXES, write_html
from stylegrid.analysis.plots.pictures import pictures
from stylegrid.analysis.tables.output import check_output
from stylegrid.analysis.text.classification import caveats, scores_text
from stylegrid.analysis.text.training import expectation
from stylegrid.corpus.corpus import Corpus
from stylegrid.descriptors.sets import describe_pieces
from stylegrid.errors import InputError
from stylegrid.music.piece import Piece
from stylegrid.music.places import bar_labels
from stylegrid.training.classification import Classification, ClassifiedFile, classify_corpus
from stylegrid.training.trained_model import TrainedModel

MOST_PIECES = 200

_FOR, _AGAINST = 4, 2


def write_explanations(
    model: TrainedModel, corpus: Corpus, together: bool, path: Path
) -> Classification:
    check_output(path, suffixes=SUFFIXES)
    if len(corpus.pieces) > MOST_PIECES:
        raise InputError(f"{path}: a page explains at most {MOST_PIECES} pieces; give fewer")
    classification = classify_corpus(model, corpus, True, together)
    named = {piece.name: piece for piece in corpus.pieces}
    explained = [(row, named[row["file"]]) for row in classification.files if "explanation" in row]
    reasons = [
        [
            main_reasons(model, piece, row["explanation"], _FOR),
            main_reasons(model, piece, row["explanation"], _AGAINST, against=True),
        ]
        for row, piece in explained
    ]
    found = _map(model, [piece for _, piece in explained])
    write_html(
        "explanation.html",
        path,
        scripts=("along",),
        data={
            "styles": model.styles,
            "colours": [charts.style_colour(at) for at in range(len(model.styles))],
            "map": found and charts.map_data(found),
            "along": [_along(row) for row, _ in explained],
        },
        picture=pictures((one.example for two in reasons for own in two for one in own), np.inf),
        classification=classification,
        pieces=[(*pair, *own) for pair, own in zip(explained, reasons, strict=True)],
        map=found,
        expectation=expectation(model),
        caveats=caveats(classification),
        scores=scores_text(classification),
    )
    return classification


def _map(model: TrainedModel, pieces: list[Piece]) -> PieceMap | None:
    if not (known := model.reference):
        return None
    styles = (model.styles[style] for style in known.styles)
    dots = [*map(Dot, known.names, styles, strict=True), *(Dot(piece.name, "") for piece in pieces)]
    points = known.locate(*describe_pieces(pieces, model.window, model.described))
    return piece_map(dots, np.vstack([known.points, points]))


def _along(row: ClassifiedFile) -> dict[str, Any]:
    """Each style's evidence if the piece has several passages, and else the reasons' weights."""
    why, passages, start = row["explanation"], row["passages"], row["first_second"]
    places = bar_labels(row["bar_numbers"], start)
    found = {"name": row["file"], "places": places, "axis": "Bar" if start is None else "Time"}
    if passages and len(places) > passages["width"]:
        return found | {"shares": [*passages["by_bar"].values()]}
    weights = np.array(why["by_bar"]) / max(*map(abs, why["by_bar"]), 1e-12)
    return found | {"sides": [why["style"], why["rival"]], "weights": weights.round(2).tolist()}
