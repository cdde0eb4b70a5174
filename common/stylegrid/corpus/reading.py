"""From paths to a Corpus."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from stylegrid.corpus.corpus import Corpus, Facts
from stylegrid.corpus.entry import Entry
from stylegrid.corpus.facts import OTHER_LABEL, assemble, fingerprint
from stylegrid.corpus.listing import label_table, list_entries
from stylegrid.corpus.loading import READER_VERSION, keys_of, load
from stylegrid.errors import InputError, check_jobs
from stylegrid.music.tonality import MODES

__all__ = ["READER_VERSION", "fingerprint_of", "log_skipped", "read_corpus", "read_files"]

_log = logging.getLogger(__name__)


def read_corpus(path: Path, *, keys: str = "auto", jobs: int | None = None) -> Corpus:
    """The labelled melodies of a folder with one subfolder per style, or of a CSV label table.

    A folder with a labels.csv at its top is read through that table. There must be two styles or
    more, each with two readable files or more. A file that cannot be read is logged and skipped.
    `keys` is "auto" (a key event counts unless the notes clearly contradict it), "file" or
    "estimate". `jobs` is the number of processes, one per core by default.

    >>> read_corpus(Path("corpus")).styles
    ('classical', 'jazz')
    """
    path = Path(path)
    entries = _labelled_entries(path, keys, jobs)
    corpus = assemble(entries, load(entries, jobs))
    _check_readable(path, corpus)
    log_skipped(corpus.facts)
    _log_doubts(corpus)
    return corpus


def read_files(paths: Sequence[Path], *, keys: str = "auto", jobs: int | None = None) -> Corpus:
    """The melodies of any mix of files, folders and label tables, however few.

    The style is "" where there is no label. For one path, names are as in `read_corpus`; for
    several, each starts with its path.

    >>> read_files([Path("tune.mid")]).facts[0]["key"]
    'G major'
    """
    entries = _list([Path(path) for path in paths], keys, jobs)
    corpus = assemble(entries, load(entries, jobs))
    log_skipped(corpus.facts)
    return corpus


def fingerprint_of(path: Path, keys: str) -> str:
    """The `fingerprint` that `read_corpus` would give, in a fraction of the time."""
    entries = _labelled_entries(path, keys, None)
    return fingerprint(entries, keys_of(entries))


def log_skipped(facts: Iterable[Facts]) -> None:
    for file in facts:
        if file["skipped"]:
            _log.warning("skipped %s: %s", file["file"], file["skipped"])


def _labelled_entries(path: Path, keys: str, jobs: int | None) -> list[Entry]:
    entries = _list([path], keys, jobs)
    if label_table(path):
        unlabelled, advice = "has no style in the label table", "in its style column"
    elif path.is_dir():
        unlabelled, advice = "is not in a style's subfolder", "each in a subfolder of its own"
    else:
        raise InputError(f"{path}: is one file, and a corpus is a folder or a CSV label table")
    _check_styles(path, [entry.style for entry in entries], advice)
    return [
        one if one.style or one.problem else replace(one, problem=unlabelled) for one in entries
    ]


def _list(paths: list[Path], keys: str, jobs: int | None) -> list[Entry]:
    if keys not in MODES:
        raise InputError(f"keys must be one of {', '.join(MODES)}, not {keys!r}")
    check_jobs(jobs)
    return list_entries(paths, keys)


def _check_styles(path: Path, labels: Iterable[str], advice: str) -> None:
    files = Counter(filter(None, labels))
    if len(files) < 2:
        found = f"only the style {min(files)}" if files else "no styles"
        raise InputError(f"{path}: has {found}, and a corpus needs two styles or more, {advice}")
    for style, count in sorted(files.items()):
        if count == 1:
            raise InputError(f"{path}: the style {style} has only one file, and needs two or more")


def _check_readable(path: Path, corpus: Corpus) -> None:
    """A style is never dropped: without it, the experiment would be another one."""
    readable = Counter(piece.style for piece in corpus.pieces)
    for facts in corpus.skipped:
        if facts["style"] and readable[facts["style"]] < 2:
            found = "only one readable file" if readable[facts["style"]] else "no readable file"
            raise InputError(
                f"{path}: the style {facts['style']} has {found}, and needs two or more "
                f"({facts['file']}: {facts['skipped']})"
            )


def _log_doubts(corpus: Corpus) -> None:
    told: set[str] = set()
    for facts in corpus.facts:
        conflicts = [remark for remark in facts["remarks"] if remark.startswith(OTHER_LABEL)]
        if conflicts and told.isdisjoint(facts["copies"]):
            told.add(facts["file"])
            _log.warning("%s is %s, but %s", facts["file"], facts["style"], conflicts[0])
    counts = {
        "with remarks": sum(bool(facts["remarks"]) for facts in corpus.facts),
        "with copies, which no split separates": sum(bool(row["copies"]) for row in corpus.facts),
    }
    found = [f"{count} {what}" for what, count in counts.items() if count]
    if found:
        _log.info("of %d files, %s; see stylegrid inspect", len(corpus.facts), " and ".join(found))
