"""A real corpus with no download: classical against folk, from the scores that music21 ships."""

import importlib.util
import logging
import re
import shutil
import tempfile
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from stylegrid.corpus.loading import READER_VERSION
from stylegrid.errors import InputError
from stylegrid.files import cache_folder
from stylegrid.music.formats import format_of, read_sheets
from stylegrid.music.formats.midi.writer import write_melody
from stylegrid.music.making import ReadOptions
from stylegrid.music.piece import make_piece
from stylegrid.processes import JOB_BYTES, map_in_pool, usable_jobs

CREDIT = """\
The melodies come from the corpus of music21 (Michael Scott Asato Cuthbert and contributors), which
distributes them with their encoders' permission.
Classical: the top part of works by J. S. and C. P. E. Bach, Beethoven, Corelli (encoding CC BY),
Handel, Haydn, Mozart, Clara and Robert Schumann, Verdi and Weber.
Folk: Aird's Airs, Northumbrian Minstrelsy and American fife tunes (ABC by Jack Campin and others),
O'Neill's Music of Ireland and Ryan's Mammoth Collection (ABC by many transcribers).
Terms: music21 holds the music to be out of copyright in the United States or licensed for use. Some
encodings may not be used commercially; see corpus/license.txt in the music21 package."""

# Left out for their terms: Palestrina and the kern chorales (rights to derived formats are
# reserved), the Essen folk songs (status unclear), and scores with a bare copyright notice.
_CLASSICAL = [
    "bach/bwv190.7-inst.mxl",
    "bach/bwv248.42-4.mxl",
    "bach/bwv248.64-6.mxl",
    "beethoven/opus18no1/*.mxl",
    "beethoven/opus59no1/*.mxl",
    "beethoven/opus59no3/*.mxl",
    "corelli/opus3no1/*.xml",
    "cpebach/*.mxl",
    "handel/rinaldo/*.mxl",
    "haydn/*/*.mxl",
    "beethoven/opus59no2/movement3.mxl",
    "mozart/*/*.mxl",
    "schumann_clara/polonaise*.mxl",
    "schumann_robert/opus41no1/movement[1245].mxl",
    "schumann_robert/dichterliebe_no2.xml",
    "verdi/*.mxl",
    "weber/*.mxl",
]
# Where each book is, and how many of its tunes are taken.
_TUNE_BOOKS = {
    "aird": ("airdsAirs/*.abc", 18),
    "fife": ("miscFolk/americanfife*.abc", 3),
    "northumbrian": ("miscFolk/northumbrian*.abc", 10),
    "oneill": ("oneills1850/*.abc", 16),
    "ryan": ("ryansMammoth/*.abc", 8),
}
# Raise it when the selection changes.
_EDITION = 2

_log = logging.getLogger(__name__)


class _Source(NamedTuple):
    """A score, or one `tune` of an ABC file, and the `name` of its melody in the corpus."""

    name: str
    path: Path
    tune: bytes | None = None


def demo_corpus(jobs: int | None = None) -> Path:
    """The folder of the demo corpus, in the cache. The first call builds it."""
    package = importlib.util.find_spec("music21")
    if not package or not package.origin:
        raise InputError('the demo needs music21: run pip install ".[music21]" in the checkout')
    edition = f"demo-{_EDITION}.{READER_VERSION}-music21-{version('music21')}"
    # A sweep is named after its corpus's folder.
    folder = cache_folder() / edition / "demo"
    if _is_whole(folder):
        return folder
    library = Path(package.origin).parent / "corpus"
    sources = _classical(library) + _folk(library)
    if len({source.name.split("/")[0] for source in sources}) < 2:
        raise InputError(f"{library}: this copy of music21 comes without its corpus")
    _log.info("building the demo corpus from %d of music21's scores, once", len(sources))
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".demo-") as scratch:
            _build(sources, library, Path(scratch, "new"), jobs)
            if not _is_whole(folder):
                shutil.rmtree(folder, ignore_errors=True)
                Path(scratch, "new").rename(folder)
    except OSError as error:
        # Another process may have finished first.
        if not _is_whole(folder):
            raise InputError(
                f"{folder}: cannot be written: {error.strerror}; set STYLEGRID_CACHE to a folder"
                " that can"
            ) from error
    return folder


def _is_whole(folder: Path) -> bool:
    """Cache cleaners take single files, so a folder that is there may still lack some."""
    try:
        listed = re.findall(r"^\| (\S+\.mid) \|", (folder / "SOURCES.md").read_text("utf-8"), re.M)
    except OSError, ValueError:
        return False
    return bool(listed) and all((folder / name).is_file() for name in listed)


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower().replace("'", "")))


def _classical(library: Path) -> list[_Source]:
    paths = [path for pattern in _CLASSICAL for path in sorted(library.glob(pattern))]
    names = [_slug(path.relative_to(library).with_suffix("").as_posix()) for path in paths]
    return [_Source(f"classical/{name}.mid", path) for name, path in zip(names, paths, strict=True)]


def _folk(library: Path) -> list[_Source]:
    """The longest tunes of each book that are for one voice. Most tunes have only 32 bars."""
    sources = []
    for book, (pattern, count) in _TUNE_BOOKS.items():
        tunes: dict[str, _Source] = {}
        for path in sorted(library.glob(pattern)):
            for tune in re.split(rb"(?m)^(?=X:)", path.read_bytes())[1:]:
                title = re.search(rb"(?m)^T:(.*)", tune)
                if title and b"\nV:" not in tune:
                    name = f"folk/{book}-{_slug(title[1].decode('ascii', 'ignore'))}.mid"
                    # Some books have a tune twice, as "The Name" and as "Name, The".
                    tunes.setdefault(name.replace("-the", ""), _Source(name, path, tune))
        sources += sorted(tunes.values(), key=lambda one: -_bars_played(one.tune or b""))[:count]
    return sources


def _bars_played(tune: bytes) -> int:
    """A guess from the bar lines, which is enough to rank tunes without parsing thousands."""
    *repeated, rest = re.split(rb":\||::", tune.partition(b"\nK:")[2].split(b"\n\n")[0])
    bar_lines = re.compile(rb"\|+")
    return sum(2 * len(bar_lines.findall(part)) + 2 for part in repeated) + len(
        bar_lines.findall(rest)
    )


def _build(sources: list[_Source], library: Path, folder: Path, jobs: int | None) -> None:
    jobs = usable_jobs(jobs, 3 * JOB_BYTES)
    causes = list(map_in_pool(partial(_convert, folder=folder), sources, jobs, "converting"))
    lines = ["# Sources", "", CREDIT, "", "| melody | file in music21's corpus |", "| --- | --- |"]
    for source, cause in zip(sources, causes, strict=True):
        origin = source.path.relative_to(library).as_posix()
        if cause:
            _log.warning("left %s out of the demo corpus: %s", origin, cause)
        else:
            lines.append(f"| {source.name} | {origin} |")
    (folder / "SOURCES.md").write_text("\n".join(lines) + "\n", "utf-8")


def _convert(source: _Source, folder: Path) -> str | None:
    """Write one melody, or say why not."""
    path = folder / source.name
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        data = source.tune or source.path.read_bytes()
        (sheet,) = read_sheets(data, format_of(source.path).name)
        # The top part leads in all of these.
        sheet.parts = sheet.parts[:1]
        write_melody(make_piece(sheet, ReadOptions()).melody, path)
    except InputError as error:
        return str(error)
    return None
