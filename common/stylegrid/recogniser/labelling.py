"""Labelling files with a saved model."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stylegrid.corpus.copies import shape_of
from stylegrid.corpus.reading import read_files
from stylegrid.errors import InputError
from stylegrid.files import user_path
from stylegrid.recogniser.marking import Marks, mark
from stylegrid.recogniser.model_file import load_model
from stylegrid.recogniser.trained import Recogniser
from stylegrid.recogniser.verdicts import Verdict, recognise

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labelling:
    """`files` has the rows of `classify --json`.

    `scores` is over the new files whose label is one of the recogniser's styles, and
    `training_scores` over those that it was trained on. Each is None if there are none.
    """

    recogniser: Recogniser
    files: list[dict[str, Any]]
    scores: Marks | None
    training_scores: Marks | None


def classify(
    model: Recogniser | str | Path,
    paths: str | Path | Iterable[str | Path],
    *,
    keys: str | None = None,
    jobs: int | None = None,
) -> Labelling:
    """The style of each file in `paths`. Keys are read as they were in training, unless `keys`.

    For example, `classify("styles.model", "new/").files[0]["style"]`.
    """
    recogniser = model if isinstance(model, Recogniser) else load_model(model)
    listed = [paths] if isinstance(paths, str | Path) else paths
    corpus = read_files([*map(user_path, listed)], keys=keys or recogniser.keys, jobs=jobs)
    verdicts = recognise(recogniser, [piece.melody for piece in corpus.pieces])

    known = set(recogniser.melodies)
    files = [_row(facts["file"], facts["style"], facts["skipped"]) for facts in corpus.skipped]
    labelled: dict[bool, list[tuple[str, Verdict]]] = {False: [], True: []}
    for piece, verdict in zip(corpus.pieces, verdicts, strict=True):
        if verdict.style is None:
            files.append(_row(piece.name, piece.style, "no segment has two notes"))
            _log.warning("skipped %s: %s", piece.name, files[-1]["skipped"])
            continue
        seen = shape_of(piece.melody).hex() in known
        found = {"style": verdict.style, "votes": verdict.votes, "bars": list(verdict.bars)}
        files.append(_row(piece.name, piece.style) | found | {"in_training": seen})
        if piece.style in recogniser.styles:
            labelled[seen].append((piece.style, verdict))
    if not files:
        raise InputError("no file to classify")
    if all(row["skipped"] for row in files):
        raise InputError(f"nothing could be classified: {files[0]['file']}: {files[0]['skipped']}")

    new, old = (
        mark(recogniser.styles, *zip(*pairs, strict=True)) if pairs else None
        for pairs in labelled.values()
    )
    return Labelling(recogniser, sorted(files, key=lambda row: row["file"]), new, old)


def _row(file: str, label: str | None, skipped: str | None = None) -> dict[str, Any]:
    blank: dict[str, Any] = {"style": None, "votes": {}, "bars": [], "in_training": False}
    return {"file": file, **blank, "label": label or None, "skipped": skipped}
