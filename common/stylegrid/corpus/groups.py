"""What is held out together: copies, a label table's groups, and the movements of a work."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from stylegrid.corpus.copies import KnownPieces, connected, pairs_of_copies
from stylegrid.corpus.corpus import TRAIN, VALIDATION, PieceInfo, is_set_aside
from stylegrid.corpus.fingerprints import fingerprint_of
from stylegrid.corpus.works import Work, group_by_work, work_of
from stylegrid.music.piece import Piece

OTHER_LABEL = "a copy has another label"
_MOST_COPIES = 100


def note_groups(rows: list[PieceInfo], pieces: Sequence[Piece]) -> None:
    """Fill in each row's `copies`, `work` and `held_out_with`."""
    tunes = connected(len(rows), pairs_of_copies(list(map(fingerprint_of, pieces))))
    _note_copies(rows, tunes)
    works = [work_of(piece.header) for piece in pieces]
    for places in group_by_work(works, [row["style"] for row in rows]):
        name = max((str(works[place]) for place in places), key=len)
        for place in places:
            rows[place]["work"] = name
    links = links_by(row["group"] for row in rows), links_by(row["work"] for row in rows)
    groups = connected(len(rows), chain(enumerate(tunes), *links))
    # A group goes by its first piece among those that a sweep tests.
    by_rank = sorted(
        zip(rows, groups, strict=True),
        key=lambda one: (is_set_aside(one[0]), one[0]["split"] != VALIDATION),
    )
    names: dict[int, str] = {}
    for row, group in by_rank:
        row["held_out_with"] = names.setdefault(group, row["file"])


def grouping_words(facts: Iterable[Mapping[str, Any]]) -> str:
    """How many groups came from where, or what it assumes that there are none."""
    rows = [row for row in facts if row["style"] and not row["skipped"]]
    copies = (min(row["file"], *row["copies"]) for row in rows if row["copies"])
    tabled = defaultdict(set)
    for row in rows:
        tabled[row["work"]].add(row["group"] or row["file"])
    # A work that the table already holds together adds nothing.
    works = (row["work"] for row in rows if len(tabled[row["work"]]) > 1)
    origins = {
        "from the label table's group column": Counter(row["group"] for row in rows),
        "of movements whose headers name one work": Counter(works),
        "of copies": Counter(copies),
    }
    found = [
        f"{len(sizes):,} group{'s' * (len(sizes) > 1)} {origin} ({sum(sizes):,} pieces)"
        for origin, counts in origins.items()
        if (sizes := [size for name, size in counts.items() if name and size > 1])
    ]
    if found:
        return f"Held out together: {'; '.join(found)}."
    return (
        "Nothing groups the pieces, so each is held out alone. That assumes that no two are "
        "movements or versions of one work; a label table's group column can say which are."
    )


def crossing_words(facts: Iterable[PieceInfo]) -> str | None:
    """What a label table's split fails to keep apart."""
    groups: dict[str | None, dict[str, str]] = defaultdict(dict)
    for row in facts:
        if row["style"] and not row["skipped"]:
            groups[row["held_out_with"]].setdefault(row["split"] or TRAIN, row["file"])
    if not (crossing := [files for files in groups.values() if len(files) > 1]):
        return None
    example = " and ".join(f"{file} ({split})" for split, file in crossing[0].items())
    return (
        f"Copies or groups cross the split, which may flatter its scores: {len(crossing):,} of "
        f"them, such as {example}."
    )


class Seen(NamedTuple):
    """What a model remembers of its training pieces: fingerprints, groups and works."""

    music: KnownPieces
    groups: Sequence[str] = ()
    works: Sequence[str] = ()

    @classmethod
    def of(cls, pieces: Sequence[Piece]) -> Seen:
        groups, works = (
            sorted({name for piece in pieces if (name := piece.info.get(label))})
            for label in ("group", "work")
        )
        return cls(KnownPieces.of(list(map(fingerprint_of, pieces))), groups, works)

    def among(self, pieces: Sequence[Piece]) -> list[bool]:
        """Whether each would have been held out together with a training piece."""
        groups, by_title = set(self.groups), defaultdict(list)
        for known in map(Work.named, self.works):
            by_title[known.title].append(known)
        linked = {
            piece.group
            for piece in pieces
            if piece.info.get("group") in groups
            or ((work := work_of(piece.header)) and any(map(work.may_be, by_title[work.title])))
            or self.music.copies_of(fingerprint_of(piece))
        }
        return [piece.group in linked for piece in pieces]


def links_by(names: Iterable[object]) -> Iterator[tuple[int, int]]:
    """Pairs of places that join those of one name. None is no name."""
    firsts: dict[object, int] = {}
    return (
        (firsts.setdefault(name, place), place)
        for place, name in enumerate(names)
        if name not in (None, "")
    )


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
