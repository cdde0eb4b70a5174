"""From paths to a Corpus, with copies and the user's groups joined into the groups of the folds."""

import hashlib
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from stylegrid.corpus.copies import connected, find_copies
from stylegrid.corpus.corpus import Corpus, CorpusFile, InMemory, Music, PieceInfo, completed
from stylegrid.corpus.listing import label_table, list_entries
from stylegrid.corpus.loading import Outcome, load
from stylegrid.errors import InputError
from stylegrid.music.making import ReadOptions

OTHER_LABEL = "a copy has another label"
_MOST_COPIES = 100
_DEFAULTS = ReadOptions()

_log = logging.getLogger(__name__)


def read_corpus(path: Music, options: ReadOptions = _DEFAULTS) -> Corpus:
    """The labelled melodies of a folder with one subfolder per style, or of a CSV label table.

    A folder with a labels.csv at its top is read through that table. There must be two styles or
    more, each with two readable pieces or more. One that cannot be read is logged and skipped.
    """
    return load_corpus(path, list_corpus(path, options))


def load_corpus(path: Music, entries: Sequence[CorpusFile]) -> Corpus:
    """`read_corpus`, once `list_corpus` has listed the files."""
    corpus = assemble(entries, *load(entries))
    _check_readable(path, corpus)
    log_skipped(corpus.facts)
    _log_doubts(corpus)
    return corpus


def read_files(paths: Sequence[Music | str], options: ReadOptions = _DEFAULTS) -> Corpus:
    """The melodies of any mix of files, folders and label tables, however few.

    The style is "" where there is no label. For one path, names are as in `read_corpus`; for
    several, each starts with its path.
    """
    entries = list_entries([Path(one) if isinstance(one, str) else one for one in paths], options)
    corpus = assemble(entries, *load(entries))
    log_skipped(corpus.facts)
    return corpus


def log_skipped(facts: Iterable[PieceInfo]) -> None:
    for file in facts:
        if file["skipped"]:
            _log.warning("skipped %s: %s", file["file"], file["skipped"])


def list_corpus(path: Music, options: ReadOptions) -> list[CorpusFile]:
    entries = list_entries([path], options)
    if isinstance(path, InMemory):
        unlabelled, advice = "has no style", "each piece with its style"
    elif label_table(path):
        unlabelled, advice = "has no style in the label table", "in its style column"
    elif path.is_dir():
        unlabelled, advice = "is not in a style's subfolder", "each in a subfolder of its own"
    else:
        raise InputError(f"{path}: is one file, and a corpus is a folder or a CSV label table")
    if len(styles := {entry.style for entry in entries} - {""}) < 2:
        found = f"only the style {min(styles)}" if styles else "no styles"
        raise InputError(f"{path}: has {found}, and a corpus needs two styles or more, {advice}")
    return [
        one if one.style or one.problem else replace(one, problem=unlabelled) for one in entries
    ]


def _check_readable(path: Music, corpus: Corpus) -> None:
    """A style is never dropped: without it, the experiment would be another one."""
    readable = Counter(piece.style for piece in corpus.pieces)
    for facts in (*corpus.skipped, *corpus.facts):
        if facts["style"] and readable[facts["style"]] < 2:
            found = "only one readable file" if readable[facts["style"]] else "no readable file"
            cause = f" ({facts['file']}: {facts['skipped']})" if facts["skipped"] else ""
            raise InputError(
                f"{path}: the style {facts['style']} has {found}, and needs two or more{cause}"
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
        "with copies, which are held out together": sum(
            bool(row["copies"]) for row in corpus.facts
        ),
    }
    found = [f"{count} {what}" for what, count in counts.items() if count]
    if found:
        _log.info("of %d pieces, %s; see stylegrid inspect", len(corpus.facts), " and ".join(found))


def assemble(entries: Sequence[CorpusFile], outcomes: list[Outcome], keys: list[str]) -> Corpus:
    # A row for one tune overrules that for its whole book.
    outcomes.sort(key=lambda outcome: outcome.entry.tune is not None)
    by_name = {_name(outcome): outcome for outcome in outcomes}
    as_given = tuple(sorted(by_name, key=lambda name: by_name[name].entry.position))
    outcomes = [by_name[name] for name in sorted(by_name)]
    facts = list(map(_facts, outcomes))
    rows = [row for row in facts if not row["skipped"]]
    music = [outcome.piece for outcome in outcomes if outcome.piece]
    copies = find_copies([piece.melody for piece in music])
    _note_copies(rows, connected(len(rows), copies))
    firsts: dict[str, int] = {}
    grouped = [
        (firsts.setdefault(row["group"], index), index)
        for index, row in enumerate(rows)
        if row["group"]
    ]
    groups = connected(len(rows), copies + grouped)
    pieces = (
        replace(
            piece,
            info=row,
            name=row["file"],
            style=row["style"],
            group=rows[group]["file"],
            source=row["source"],
        )
        for row, group, piece in zip(rows, groups, music, strict=True)
    )
    return Corpus(tuple(pieces), tuple(facts), fingerprint(entries, keys), as_given)


def fingerprint(entries: Sequence[CorpusFile], keys: Sequence[str]) -> str:
    labels = [(entry.piece_name, entry.style, entry.group, entry.source) for entry in entries]
    return hashlib.sha256(json.dumps([labels, keys]).encode()).hexdigest()


def _name(outcome: Outcome) -> str:
    tune = outcome.facts.get("tune", outcome.entry.tune)
    return outcome.entry.name if tune is None else f"{outcome.entry.name}#{tune}"


def _facts(outcome: Outcome) -> PieceInfo:
    entry = outcome.entry
    labels = {
        "file": _name(outcome),
        "style": entry.style,
        "group": entry.group,
        "source": entry.source,
    }
    return completed(outcome.facts | labels)


def _note_copies(rows: list[PieceInfo], tunes: list[int]) -> None:
    versions = defaultdict(list)
    for row, tune in zip(rows, tunes, strict=True):
        versions[tune].append(row)
    for same in versions.values():
        examples = {row["style"]: row["file"] for row in reversed(same) if row["style"]}
        for row in same:
            others = [other["file"] for other in same[: _MOST_COPIES + 1] if other is not row]
            row["copies"] = others[:_MOST_COPIES]
            row["remarks"] += [
                f"{OTHER_LABEL}: {file} is {style}"
                for style, file in sorted(examples.items())
                if row["style"] not in ("", style)
            ]
