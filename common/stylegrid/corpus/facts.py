"""A Corpus from what was read: the facts of each file, and the cards that no split divides.

Every file has all of these facts. Where it was skipped, those of its melody are None or empty.

| key | value |
| --- | --- |
| `file`, `style` | its name in the corpus, and its label ("" for none) |
| `group` | the group that the label table gives, or None |
| `track`, `channel` | where the melody is, from 0; in a score, the staff and None |
| `track_name` | that track's name, or "" |
| `choice`, `confidence` | why that part was taken, and its share of the odds, from 0 to 1 |
| `key`, `key_source` | the key of most notes, as "G major"; "file", "estimate" or "table" |
| `meter` | the melody's time signatures, as "3/4" or "3/4, 2/4" |
| `bars`, `notes` | the melody's length in bars, which may be fractional, and in notes |
| `repairs` | what was done to get the melody: a list of phrases |
| `remarks` | what a careful user should check: a list of phrases |
| `copies` | the names of other files with the same tune, up to 100 |
| `skipped` | why there is no melody, or None |
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence

from stylegrid.corpus.cache import Outcome
from stylegrid.corpus.copies import connected, find_copies
from stylegrid.corpus.corpus import Corpus, Facts, Piece
from stylegrid.corpus.entry import Entry

OTHER_LABEL = "a copy has another label"

_OF_THE_MELODY = (
    *("track", "channel", "track_name", "choice", "confidence"),
    *("key", "key_source", "meter", "bars", "notes"),
)
_MOST_COPIES = 100


def assemble(entries: Sequence[Entry], outcomes: Sequence[Outcome]) -> Corpus:
    """`entries` are in order of name."""
    facts = [_facts(entry, outcome) for entry, outcome in zip(entries, outcomes, strict=True)]
    rows = [row for row in facts if not row["skipped"]]
    melodies = [outcome.melody for outcome in outcomes if outcome.melody]
    copies = find_copies(melodies)
    _note_copies(rows, connected(len(rows), copies))
    firsts: dict[str, int] = {}
    grouped = [
        (firsts.setdefault(row["group"], index), index)
        for index, row in enumerate(rows)
        if row["group"]
    ]
    cards = connected(len(rows), copies + grouped)
    pieces = (
        Piece(row["file"], row["style"], rows[card]["file"], melody)
        for row, card, melody in zip(rows, cards, melodies, strict=True)
    )
    keys = [outcome.key for outcome in outcomes]
    return Corpus(tuple(pieces), tuple(facts), fingerprint(entries, keys))


def fingerprint(entries: Sequence[Entry], keys: Sequence[str]) -> str:
    labels = [(entry.name, entry.style, entry.group) for entry in entries]
    return hashlib.sha256(json.dumps([labels, keys]).encode()).hexdigest()


def _facts(entry: Entry, outcome: Outcome) -> Facts:
    return {
        "file": entry.name,
        "style": entry.style,
        "group": entry.group,
        **dict.fromkeys(_OF_THE_MELODY),
        "repairs": [],
        "remarks": [],
        "copies": [],
        "skipped": None,
        **outcome.facts,
    }


def _note_copies(rows: list[Facts], tunes: list[int]) -> None:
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
