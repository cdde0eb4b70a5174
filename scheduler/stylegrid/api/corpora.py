"""Reading and describing music, with no database."""

from pathlib import Path

lazy from pandas import DataFrame

from stylegrid.analysis.tables.output import data_frame, write_table
from stylegrid.api.given import Given, models_as_text
from stylegrid.arrays import Ints
from stylegrid.corpus.frames import all_music, is_frame, one_corpus
from stylegrid.corpus.reading import read_files
from stylegrid.errors import InputError, whole_number
from stylegrid.files import user_path
from stylegrid.music.making import ReadOptions
from stylegrid.music.piece import Piece
lazy from stylegrid.analysis.tables.features import feature_table, label_table_of, rank_table
lazy from stylegrid.analysis.tables.splits import row_splits
lazy from stylegrid.corpus import download


def load(
    *paths: Given,
    keys: str = "auto",
    part: str | None = None,
    parts: str = "all",
    jobs: int | None = None,
) -> list[Piece]:
    """Read music, to look at its notes or to use it wherever a path serves.

    Args:
        paths: Files, folders or label tables.
        keys: "auto" keeps a file's key unless its notes contradict it; or "file", or "estimate".
        part: The melody's part in every piece: a name, a number from 0, or "top"; by default
            chosen.
        parts: "all", or "melody" to keep only that.
        jobs: How many processes read the files; by default one per core.

    Returns:
        The pieces in the order of the paths, of a table's rows and of a book's tunes. Each has its
        `notes`, `name`, `style` and `source`, and the `group` that it is held out with. One that
        cannot be read is logged and left out, so take labels from the pieces.

    >>> from stylegrid import api
    >>> (piece,) = api.load("melodies/calm/00.mid")
    >>> piece.notes["pitch"].head(3).tolist()
    [60, 59, 56]
    """
    corpus = read_files(all_music(paths), ReadOptions(keys, jobs, part, parts=parts))
    if not corpus.pieces:
        first = corpus.facts[0] if corpus.facts else None
        raise InputError(f"{first['file']}: {first['skipped']}" if first else "no music was given")
    return corpus.in_given_order()


def inspect(
    *paths: Given,
    keys: str = "auto",
    part: str | None = None,
    jobs: int | None = None,
) -> DataFrame:
    """What is read from each file, and how.

    Args:
        paths: Files, folders or label tables.
        keys: "auto" keeps a file's key unless its notes contradict it; or "file", or "estimate".
        part: The melody's part in every piece: a name, a number from 0, or "top"; by default
            chosen.
        jobs: How many processes read the files; by default one per core.

    Returns:
        A row for each piece: its melody's track, key, meter, bars and notes, and any repairs.

    >>> from stylegrid import api
    >>> api.inspect("melodies/calm/00.mid")["meter"].tolist()
    ['4/4']
    """
    return DataFrame(read_files(all_music(paths), ReadOptions(keys, jobs, part)).facts)


def labels(
    folder: str | Path,
    *,
    style: str | None = None,
    group: str | None = None,
    source: str | None = None,
    output: str | Path | None = None,
) -> DataFrame:
    """A label table for the pieces below a folder.

    Args:
        folder: Where the music is.
        style, group, source: Where each column comes from: a header field such as "composer",
            "COM" or "R"; "folder" or "folder:2"; "file"; or "name:PATTERN".
        output: A new .csv file to write it to. Paths start from its folder.

    Returns:
        A row for each piece, with `file`, `style`, `group`, `source` and `title`.

    >>> from stylegrid import api
    >>> api.labels("melodies", group="name:([0-9]+)").loc[0].tolist()
    ['calm/00.mid', 'calm', '00', '', '']
    """
    path = None if output is None else user_path(output)
    table = label_table_of(user_path(folder), path, style=style, group=group, source=source)
    if path:
        write_table(table, path)
    frame = data_frame(table)
    frame.attrs["folder"] = str((path.parent if path else user_path(folder)).absolute())
    return frame


def features(
    path: Given,
    omega: str | float = 16,
    delta: str | float | None = None,
    model: object = "22",
    keys: str = "auto",
    jobs: int | None = None,
    *,
    part: str | None = None,
    parts: str = "melody",
) -> DataFrame:
    """The descriptors of every segment.

    Args:
        path: A file, a folder or a label table.
        omega: The window's width in bars, or "whole".
        delta: Its shift in bars; by default the width, so that segments do not overlap.
        model: Which descriptors, as in a sweep, or a function of a Segment.
        keys: "auto" keeps a file's key unless its notes contradict it; or "file", or "estimate".
        part: The melody's part in every piece: a name, a number from 0, or "top"; by default
            chosen.
        parts: "melody", the default, or "all" for every voice.
        jobs: How many processes read the files; by default one per core.

    Returns:
        A row for each segment: `file`, `style`, `start_bar` and the descriptors, with `group` and
        `source` if the label table has either, and `group` if there are copies or movements of one
        work. Durations are in pulses, 12 to a quarter note, and pitches in semitones. Patterns are
        counts.

    >>> from stylegrid import api
    >>> api.features("melodies", "whole", model=6).shape
    (12, 9)
    """
    options = ReadOptions(keys, jobs, part, parts=parts)
    table = feature_table(
        one_corpus(path), omega, delta, models_as_text(model), options, streamed=False
    )
    return data_frame(table)


def folds(
    table: Given, folds: str = "stratified", *, seed: int = 0, repeats: int = 1
) -> list[tuple[Ints, Ints]]:
    """A sweep's folds, for scikit-learn's `cv`. None splits a file, a group or copies of a tune.

    Args:
        table: From `features`. A corpus stands for its `features` with `omega="whole"`.
        folds: "stratified", "paper", "leave-one-out" or "sources".
        seed, repeats: The seed, and how many seeds' folds to give.

    Returns:
        For each fold, the positions of its training rows and of its test rows.

    >>> from stylegrid import api
    >>> [len(rows) for rows in api.folds(api.features("melodies", "whole"), "leave-one-out")[0]]
    [11, 1]
    """
    is_described = is_frame(table) and "start_bar" in getattr(table, "columns", ())
    described = table if is_described else features(table, "whole", model="notes")
    return row_splits(
        described, folds, whole_number("seed", seed), whole_number("repeats", repeats)
    )


def rank(
    corpus: Given,
    omega: str | float = 16,
    delta: str | float | None = None,
    model: object = "22",
    keys: str = "auto",
    jobs: int | None = None,
    *,
    part: str | None = None,
    parts: str = "melody",
) -> DataFrame:
    """Descriptors by how well each, on its own, separates a corpus's styles.

    Args:
        corpus: A folder with a subfolder for each style, or a label table.
        omega: The window's width in bars, or "whole".
        delta: Its shift in bars; by default the width, so that segments do not overlap.
        model: Which descriptors, as in a sweep, or a function of a Segment.
        keys: "auto" keeps a file's key unless its notes contradict it; or "file", or "estimate".
        part: The melody's part in every piece: a name, a number from 0, or "top"; by default
            chosen.
        parts: "melody", the default, or "all" for every voice.
        jobs: How many processes read the files; by default one per core.

    Returns:
        A row for each descriptor, the most separable first, with its mean and deviation by style.
        `paper_model` is the smallest of the paper's models that has it.

    >>> from stylegrid import api
    >>> api.rank("melodies")["descriptor"][0]
    'interval_max'
    """
    return data_frame(
        rank_table(
            one_corpus(corpus),
            omega,
            delta,
            models_as_text(model),
            ReadOptions(keys, jobs, part, parts=parts),
        )
    )


def get_corpus(name: str, folder: str | Path, *, mirror: str | None = None) -> dict[str, str]:
    """Download a public corpus, or what is missing of it.

    Args:
        name: "jazz-classical", "renaissance" or "performances".
        folder: Where to put it.
        mirror: The URL of another server; by default STYLEGRID_MIRROR, or GitHub.

    Returns:
        The cause for each file that could not be had.

    >>> from stylegrid import api
    >>> api.get_corpus("jazz", "jazz")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    stylegrid.errors.InputError: there is no corpus named 'jazz'; ...
    """
    return download.get_corpus(name, user_path(folder), mirror=mirror)
