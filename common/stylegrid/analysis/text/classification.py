"""What `classify` found, as text."""

from collections import Counter
from collections.abc import Iterator

from stylegrid.analysis.text.wording import bar_ranges, columns, counted
from stylegrid.arrays import runs_of_bars
from stylegrid.errors import printable
from stylegrid.training.classification import Classification, ClassifiedFile, Metrics

_OUTVOTED = "* The style is that of the melody as a whole; more of its passages got another."


def files_table(classification: Classification) -> str:
    """A line for each file that got a style."""
    files = [file for file in classification.files if file["style"]]
    rows = [["file", "style", "votes", "bars"], *map(_line, files)]
    table = columns(rows)
    return f"{table}\n{_OUTVOTED}" if any(map(_is_outvoted, files)) else table


def scores_text(classification: Classification) -> str:
    """The scores on labelled files, and which files they leave out. It may be empty."""
    parts = []
    if metrics := classification.scores:
        parts.append(
            f"Scores on {counted(metrics.files, 'file')} new to the model\n{_metrics(metrics)}"
        )
    if metrics := classification.training_scores:
        files = counted(metrics.files, "file")
        heading = f"Scores on {files} that the model was trained on, which flatter it"
        parts.append(f"{heading}\n{_metrics(metrics)}")
    labels = Counter(
        file["label"] for file in classification.files if file["style"] and file["label"]
    )
    if unknown := sorted(labels.keys() - set(classification.model.styles)):
        count = counted(sum(labels[label] for label in unknown), "file")
        names = ", ".join(map(printable, unknown[:5])) + (", …" if unknown[5:] else "")
        parts.append(f"Not scored: {count} with a label that is no style of the model ({names})")
    return "\n\n".join(parts)


def _line(file: ClassifiedFile) -> list[str]:
    name = file["file"] + (" (trained on)" if file["in_training"] else "")
    style = str(file["style"])
    marked = style + (" *" if _is_outvoted(file) else "")
    return [name, marked, f"{file['votes'][style]:.0%}", ", ".join(_runs(file))]


def _is_outvoted(file: ClassifiedFile) -> bool:
    return bool(file["votes"][str(file["style"])] < max(file["votes"].values()))


def _runs(file: ClassifiedFile) -> Iterator[str]:
    for first, last, style in runs_of_bars(file["bars"]):
        if style:
            yield f"{bar_ranges(file['bar_numbers'][first - 1 : last])} {style}"


def _metrics(metrics: Metrics) -> str:
    styles = next(iter(metrics.confusion.values()))
    table = [["labelled \\ given", *styles]]
    for label, row in metrics.confusion.items():
        table.append([label, *(f"{count:,}" for count in row.values())])
    return (
        f"  melody accuracy   {metrics.melody_accuracy:6.1%}\n"
        f"  balanced accuracy {metrics.balanced_accuracy:6.1%}\n"
        f"  success rate      {metrics.accuracy:6.1%}\n{columns(table, '  ')}"
    )
