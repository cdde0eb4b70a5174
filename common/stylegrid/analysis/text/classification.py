"""What `classify` found, as text."""

import textwrap
from collections import Counter
from collections.abc import Iterator

from stylegrid.analysis.text.wording import bar_ranges, columns, counted, listed, percent, span
from stylegrid.arrays import runs_of_bars
from stylegrid.errors import printable
from stylegrid.training.classification import (
    Classification,
    ClassifiedFile,
    ClassifiedGroup,
    Metrics,
)
from stylegrid.training.explanation import Reason
from stylegrid.training.trained_model import TrainedModel

UNFAMILIAR = "unlike the training music"

_OUTVOTED = "* The style is that of the melody as a whole; more of its passages got another."


def files_table(classification: Classification) -> str:
    """A line for each file that got a style, and then for each group."""
    files = [file for file in classification.files if file["style"]]
    measure = "probability" if classification.model.validation else "votes"
    table = columns([["file", "style", measure, "bars"], *map(_line, files)])
    table += f"\n{_OUTVOTED}" * any(map(_is_outvoted, files))
    rows = [
        [one["group"], str(len(one["files"])), *(verdict(one) or (one["style"], ""))]
        for one in classification.groups
    ]
    return table + f"\n\n{columns([['group', 'pieces', 'style', 'probability'], *rows])}" * bool(
        rows
    )


def verdict(row: ClassifiedFile | ClassifiedGroup) -> tuple[str, str] | None:
    """The style and its probability as they are shown, if the model has probabilities."""
    style = str(row["style"])
    if row["unfamiliar"]:
        return f"{UNFAMILIAR} (nearest: {style})", ""
    # No calibration on a few hundred pieces can show certainty.
    return (
        (style, f"{min(row['probabilities'][style], 0.99):.0%}") if row["probabilities"] else None
    )


def expectation(model: TrainedModel) -> str:
    """The accuracy to expect of a model, in sentences. It may be empty."""
    if not (known := model.validation):
        return ""
    chance, (low, _) = 1 / len(model.styles), known.interval or (1, 1)
    interval = f"95% interval {span(known.interval)}; " if known.interval else ""
    text = (
        f"Expect {percent(known.balanced_accuracy)} balanced accuracy ({interval}chance is "
        f"{percent(chance, 0)}), from {known.folds} folds with {known.held_out} held out."
    )
    text += " That is not measurably better than chance." * (low <= chance)
    if not known.by_source:
        return (
            f"{text}\nOn other sources it may be far lower. To measure that, give each style two "
            "or more in a label table's source column."
        )
    worst = sorted(known.by_source, key=known.by_source.__getitem__)[:3]
    hardest = listed([f"{one} ({percent(known.by_source[one], 0)})" for one in worst])
    return printable(text + f"\nThe hardest were {hardest}.")


def explanations_text(classification: Classification) -> str:
    parts = []
    for file in classification.files:
        if why := file.get("explanation"):
            rows = [["weight", "reason", "bars"]]
            for reason in (*why["reasons_for"], *why["reasons_against"]):
                rows.append(
                    [
                        f"{reason['weight']:+.4f}",
                        reason_words(reason),
                        textwrap.shorten(bar_ranges(reason["bars"]), 40, placeholder=" …"),
                    ]
                )
            similar = ", ".join(f"{one['file']} ({one['style']})" for one in why["similar"])
            heading = f"{file['file']}: {file['style']} leads {why['rival']} by {why['margin']:.3f}"
            heading += f", but it is {UNFAMILIAR}" * bool(file["unfamiliar"])
            parts.append(
                f"{heading}\n{columns(rows, '  ')}" + f"\n  Most similar: {similar}" * bool(similar)
            )
    return printable("\n\n".join(parts))


def reason_words(reason: Reason) -> str:
    amount = "more than usual" if reason["value"] > reason["usual"] else "less than usual"
    return f"{reason['words']} ({amount if reason['value'] else 'none here'})"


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
    style, share = verdict(file) or (str(file["style"]), f"{file['votes'][str(file['style'])]:.0%}")
    runs = "" if file["unfamiliar"] else ", ".join(_runs(file))
    return [name, style + " *" * _is_outvoted(file), share, runs]


def _is_outvoted(file: ClassifiedFile) -> bool:
    return not file["unfamiliar"] and bool(
        file["votes"][str(file["style"])] < max(file["votes"].values())
    )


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
