"""The studies that every command is timed on: small and large, and each kind of corpus."""

import shutil
from pathlib import Path
from typing import NamedTuple

import music21

from stylegrid.files import cache_folder

BUNDLED = Path(music21.__file__).parent / "corpus"
REDUCED_GRID = {"omega": "4,8,16,32,64", "delta": "4,8,16"}
ALL_PARTS = {
    "parts": "all",
    "omega": "whole",
    "models": "ngrams+vertical",
    "classifiers": "ridge",
    "folds": "leave-one-out",
}
OTHER_SOURCES = {
    "omega": "whole",
    "models": "22,broad",
    "classifiers": "nn,kernel-ridge",
    "folds": "sources",
}
OF_PERFORMANCES = {"parts": "all", "omega": "whole", "models": "everything", "classifiers": "blend"}
_BOOKS = {
    "chinese": "essenFolksong/han1.abc",
    "german": "essenFolksong/erk*.abc",
    "scottish": "airdsAirs/*.abc",
}


class Case(NamedTuple):
    corpus: Path
    grid: dict[str, str]
    """The options of its sweep."""

    @property
    def one_file(self) -> Path:
        """The first, or of books the shortest, since a page explains only so many tunes."""
        files = [path for path in self.corpus.glob("*/**/*") if path.is_file()]
        return min(files, key=lambda path: (path.suffix == ".abc" and path.stat().st_size, path))


def cases(corpora: Path) -> list[Case]:
    return [
        *(Case(corpora / name, {}) for name in ("paper-shaped", "scores")),
        Case(corpora / "masses", ALL_PARTS),
        Case(corpora / "sources", OTHER_SOURCES),
        Case(books_of_tunes(), REDUCED_GRID),
        Case(corpora / "performances", OF_PERFORMANCES),
    ]


def books_of_tunes() -> Path:
    """Some ABC books that come with music21, in a folder for each country."""
    folder = cache_folder() / "benchmarks" / "books"
    for style, pattern in _BOOKS.items():
        (folder / style).mkdir(parents=True, exist_ok=True)
        for book in BUNDLED.glob(pattern):
            shutil.copy(book, folder / style)
    return folder
