"""What `classify` found, as text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from stylegrid.analysis.prose.layout import columns, printable
from stylegrid.analysis.prose.wording import counted
from stylegrid.recogniser.labelling import Labelling
from stylegrid.recogniser.marking import Marks

_OUTVOTED = "* The style is that of the melody as a whole; more of its passages got another."


def files_table(labelling: Labelling) -> str:
    """A line for each file that got a style."""
    files = [file for file in labelling.files if file["style"]]
    rows = [["file", "style", "votes", "bars"], *map(_line, files)]
    table = columns(rows)
    return f"{table}\n{_OUTVOTED}" if any(map(_is_outvoted, files)) else table


def scores_text(labelling: Labelling) -> str:
    """The scores on labelled files, and which files they leave out. It may be empty."""
    parts = []
    if marks := labelling.scores:
        parts.append(f"Scores on {counted(marks.files, 'file')} new to the model\n{_marks(marks)}")
    if marks := labelling.training_scores:
        files = counted(marks.files, "file")
        heading = f"Scores on {files} that the model was trained on, which flatter it"
        parts.append(f"{heading}\n{_marks(marks)}")
    labels = Counter(file["label"] for file in labelling.files if file["style"] and file["label"])
    if unknown := sorted(labels.keys() - set(labelling.recogniser.styles)):
        count = counted(sum(labels[label] for label in unknown), "file")
        names = ", ".join(map(printable, unknown[:5])) + (", …" if unknown[5:] else "")
        parts.append(f"Not scored: {count} with a label that is no style of the model ({names})")
    return "\n\n".join(parts)


def _line(file: dict[str, Any]) -> list[str]:
    name = file["file"] + (" (trained on)" if file["in_training"] else "")
    style = file["style"] + (" *" if _is_outvoted(file) else "")
    return [name, style, f"{file['votes'][file['style']]:.0%}", ", ".join(_runs(file["bars"]))]


def _is_outvoted(file: dict[str, Any]) -> bool:
    return bool(file["votes"][file["style"]] < max(file["votes"].values()))


def _runs(bars: Sequence[str | None]) -> Iterator[str]:
    last = 0
    for style, run in groupby(bars):
        first, last = last + 1, last + len(list(run))
        if style:
            yield f"{first}-{last} {style}" if last > first else f"{first} {style}"


def _marks(marks: Marks) -> str:
    styles = next(iter(marks.confusion.values()))
    table = [["labelled \\ given", *styles]]
    for label, row in marks.confusion.items():
        table.append([label, *(f"{count:,}" for count in row.values())])
    return (
        f"  melody accuracy   {marks.melody_accuracy:6.1%}\n"
        f"  balanced accuracy {marks.balanced_accuracy:6.1%}\n"
        f"  success rate      {marks.accuracy:6.1%}\n{columns(table, '  ')}"
    )
