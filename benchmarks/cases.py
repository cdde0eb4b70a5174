"""The studies that every command is timed on: melodies, scores and performances."""

from pathlib import Path
from typing import NamedTuple

import music21

BUNDLED = Path(music21.__file__).parent / "corpus"
ALL_PARTS = {
    "parts": "all",
    "omega": "whole",
    "models": "ngrams+vertical",
    "classifiers": "ridge",
    "folds": "leave-one-out",
}
OF_PERFORMANCES = {"parts": "all", "omega": "whole", "models": "everything", "classifiers": "blend"}


class Case(NamedTuple):
    corpus: Path
    grid: dict[str, str]
    """The options of its sweep."""

    @property
    def one_file(self) -> Path:
        return min(path for path in self.corpus.glob("*/**/*") if path.is_file())


def cases(corpora: Path) -> list[Case]:
    return [
        Case(corpora / "paper-shaped", {}),
        Case(corpora / "masses", ALL_PARTS),
        Case(corpora / "performances", OF_PERFORMANCES),
    ]
