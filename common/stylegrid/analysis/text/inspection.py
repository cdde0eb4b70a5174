"""What was read from files, as text."""

from collections.abc import Sequence

from stylegrid.analysis.text.wording import columns, pieces_read
from stylegrid.corpus.corpus import PieceInfo
from stylegrid.errors import printable
from stylegrid.music.sheet import part_label


def facts_text(files: Sequence[PieceInfo]) -> str:
    """All about one file, or a table of several."""
    return printable("\n".join(_details(files[0]) if len(files) == 1 else _table(files)))


def _findings(facts: PieceInfo) -> list[tuple[str, str]]:
    found = [("skipped", facts["skipped"])] if facts["skipped"] else []
    found += [("repair", repair) for repair in facts["repairs"]]
    found += [("remark", remark) for remark in facts["remarks"]]
    return found + ([("copies", ", ".join(facts["copies"]))] if facts["copies"] else [])


def _details(facts: PieceInfo) -> list[str]:
    rows = [
        (name, str(facts.get(name)))
        for name in ("file", "title", "style", "group", "work", "source", "split")
        if facts.get(name)
    ]
    if not facts["skipped"]:
        rows += [
            ("melody", part_label(facts["track"], facts["channel"], facts["track_name"])),
            ("why", f"{facts['choice']}; {facts['confidence']:.0%} sure"),
            ("key", f"{facts['key']} ({facts['key_source']})"),
            ("meter", facts["meter"]),
            ("length", f"{round(facts['bars'], 2):g} bars, {facts['notes']} notes"),
        ]
    return [f"{name:8} {value}" for name, value in rows + _findings(facts)]


def _cells(facts: PieceInfo) -> list[str]:
    if facts["skipped"]:
        return [*["-"] * 8, facts["style"], _name(facts)]
    first_meter, *others = facts["meter"].split(", ")
    return [
        str(facts["track"]),
        "-" if facts["channel"] is None else str(facts["channel"]),
        f"{facts['confidence']:.0%}",
        facts["key"],
        facts["key_source"],
        first_meter + "…" * bool(others),
        f"{facts['bars']:.1f}",
        str(facts["notes"]),
        facts["style"],
        _name(facts),
    ]


def _table(files: Sequence[PieceInfo]) -> list[str]:
    header = ["track", "ch", "sure", "key", "from", "meter", "bars", "notes", "style", "file"]
    heading, *rows = columns([header, *map(_cells, files)]).split("\n")
    lines = [heading]
    for row, facts in zip(rows, files, strict=True):
        lines += [row, *(f"{'':7}{kind}: {text}" for kind, text in _findings(facts))]
    return [*lines, "", pieces_read(files)]


def _name(facts: PieceInfo) -> str:
    return (
        f"{facts['file']} ({facts['title']})" if facts["tune"] and facts["title"] else facts["file"]
    )
