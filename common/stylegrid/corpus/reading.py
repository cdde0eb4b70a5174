"""From paths to a Corpus, with each piece in the group that it is held out with."""

import hashlib
import json
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from stylegrid.corpus.corpus import (
    TEST,
    Corpus,
    CorpusFile,
    InMemory,
    Music,
    PieceInfo,
    completed,
    with_facts,
)
from stylegrid.corpus.groups import OTHER_LABEL, crossing_words, grouping_words, note_groups
from stylegrid.corpus.listing import label_table, list_entries
from stylegrid.corpus.loading import Outcome, load
from stylegrid.errors import InputError
from stylegrid.music.making import ReadOptions

_DEFAULTS = ReadOptions()
_MUCH = 0.25
_DETAILS = re.compile(r":.*| [A-G][#b]? (?:major|minor).*| \(.*| ?\d[\d,.%]*")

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
    corpus = replace(
        corpus,
        pieces=tuple(piece for piece in corpus.pieces if piece.style),
        doubtful=tuple(piece for piece in corpus.pieces if not piece.style),
    )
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
        advice = "each piece with its style"
    elif label_table(path):
        advice = "in its style column"
    elif path.is_dir():
        advice, problem = "each in a subfolder of its own", "is not in a style's subfolder"
        entries = [one if one.style else replace(one, problem=problem) for one in entries]
    else:
        raise InputError(f"{path}: is one file, and a corpus is a folder or a CSV label table")
    if len(styles := {entry.style for entry in entries} - {""}) < 2:
        found = f"only the style {min(styles)}" if styles else "no styles"
        advice += ". To ask whether a piece is by one composer, add contemporaries" * len(styles)
        raise InputError(f"{path}: has {found}, and a corpus needs two styles or more, {advice}")
    return entries


def _check_readable(path: Music, corpus: Corpus) -> None:
    """A style is never dropped: without it, the experiment would be another one."""
    readable = Counter(piece.style for piece in corpus.pieces if piece.split != TEST)
    beside = " beside the test rows" * any(piece.split == TEST for piece in corpus.pieces)
    for facts in (*corpus.skipped, *corpus.facts):
        if facts["style"] and readable[facts["style"]] < 2:
            found = "only one readable file" if readable[facts["style"]] else "no readable file"
            cause = f" ({facts['file']}: {facts['skipped']})" if facts["skipped"] else ""
            raise InputError(
                f"{path}: the style {facts['style']} has {found}{beside}, "
                f"and needs two or more{cause}"
            )


def _log_doubts(corpus: Corpus) -> None:
    told: set[str] = set()
    for facts in corpus.facts:
        conflicts = [remark for remark in facts["remarks"] if remark.startswith(OTHER_LABEL)]
        if conflicts and told.isdisjoint(facts["copies"]):
            told.add(facts["file"])
            _log.warning("%s is %s, but %s", facts["file"], facts["style"], conflicts[0])
    _log.info("%s", grouping_words(corpus.facts))
    if crossing := crossing_words(corpus.facts):
        _log.warning("%s", crossing)
    for sentence in common_remarks(corpus.facts):
        _log.info("%s", sentence)
    if remarked := sum(bool(facts["remarks"]) for facts in corpus.facts):
        _log.info(
            f"Of {len(corpus.facts):,} pieces, {remarked:,} with remarks: see stylegrid inspect."
        )


def common_remarks(facts: Sequence[PieceInfo]) -> list[str]:
    """A sentence for each kind of remark that holds for much of the corpus, or of a style."""
    rows = [row for row in facts if row["style"] and not row["skipped"]]
    sizes = Counter(row["style"] for row in rows)
    kinds: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
    for row in rows:
        for remark in row["remarks"]:
            kinds[_DETAILS.sub("", remark)][row["file"]] = row["style"], remark
    sentences = []
    for kind, found in sorted(kinds.items(), key=lambda one: -len(one[1])):
        styles = Counter(style for style, _ in found.values())
        remarks = {remark for _, remark in found.values()}
        most = [one for one, count in styles.items() if count > max(sizes[one] / 2, 1)]
        if len(found) >= max(len(rows) * _MUCH, 2) or most:
            where = f", and most of {', '.join(sorted(most))}" * (0 < len(most) < len(sizes))
            words = min(remarks) if len(remarks) == 1 else kind
            sentences.append(f"For {len(found):,} of {len(rows):,} pieces{where}: {words}.")
    return sentences


def assemble(entries: Sequence[CorpusFile], outcomes: list[Outcome], keys: list[str]) -> Corpus:
    # A row for one tune overrules that for its whole book.
    outcomes.sort(key=lambda outcome: outcome.entry.tune is not None)
    by_name = {_name(outcome): outcome for outcome in outcomes}
    as_given = tuple(sorted(by_name, key=lambda name: by_name[name].entry.position))
    outcomes = [by_name[name] for name in sorted(by_name)]
    facts = list(map(_facts, outcomes))
    rows = [row for row in facts if not row["skipped"]]
    music = [outcome.piece for outcome in outcomes if outcome.piece]
    note_groups(rows, music)
    pieces = map(with_facts, music, rows, strict=True)
    return Corpus(tuple(pieces), tuple(facts), fingerprint(entries, keys), as_given)


def fingerprint(entries: Sequence[CorpusFile], keys: Sequence[str]) -> str:
    labels = [
        (entry.piece_name, entry.style, entry.group, entry.source, entry.split) for entry in entries
    ]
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
        "split": entry.split,
        "work": None,
    }
    return completed(outcome.facts | labels)
