"""What `classify` found, as text."""

import textwrap
from collections import Counter
from collections.abc import Iterator

import numpy as np

from stylegrid.analysis.text.reasons import comparison
from stylegrid.analysis.text.wording import columns, counted, percent, span
from stylegrid.arrays import runs_of_bars
from stylegrid.errors import printable
from stylegrid.music.analysis.performance import SECONDS_PER_BAR
from stylegrid.music.places import place_words
from stylegrid.training.classification import (
    Classification,
    ClassifiedFile,
    ClassifiedGroup,
    Metrics,
)
from stylegrid.training.explanation import Explanation, Reason

UNFAMILIAR = "unlike the training music"

_FEW_KNOWN = 20
_OUTVOTED = "* The style is that of the piece as a whole; more of its passages got another."


def files_table(classification: Classification) -> str:
    """A line for each file that got a style, and then for each group."""
    files = [file for file in classification.files if file["style"]]
    measure = "probability" if classification.model.validation else "votes"
    tables = [[["file", "style", measure, "typicality", "bars"], *map(_line, files)]]
    if classification.groups:
        tables.append([["group", "pieces", "style", "probability", "typicality"]])
    for one in classification.groups:
        shown = verdict(one) or (one["style"], "")
        tables[1].append([one["group"], str(len(one["files"])), *shown, typicality_words(one)])
    texts = [*map(columns, tables), "\n".join(caveats(classification))]
    return "\n\n".join(filter(None, texts))


def verdict(row: ClassifiedFile | ClassifiedGroup) -> tuple[str, str] | None:
    """The style and its probability as they are shown, if the model has probabilities."""
    style = str(row["style"])
    if row["unfamiliar"]:
        return f"none of these (nearest: {style})", ""
    # No calibration on a few hundred pieces can show certainty.
    return (
        (style, f"{min(row['probabilities'][style], 0.99):.0%}") if row["probabilities"] else None
    )


def typicality_words(row: ClassifiedFile | ClassifiedGroup) -> str:
    """How well it fits its style, beside that style's own held-out music. It may be empty."""
    if not row["typicality"]:
        return ""
    share, own = (
        row["typicality"][style := str(row["style"])],
        "works" if "files" in row else "pieces",
    )
    # Ties count towards the share, and a model that only votes has many.
    side = f"less like {style} than" if share < 0.5 else f"at least as like {style} as"
    return f"{side} {min(max(share, 1 - share), 0.99):.0%} of that style's {own}"


def caveats(classification: Classification) -> list[str]:
    """Sentences to go with the verdicts."""
    model, files = classification.model, [one for one in classification.files if one["style"]]
    found = [_OUTVOTED] * any(map(is_outvoted, files))
    for lack in sorted({lack for file in files for lack in file["lacks"]}):
        count = counted(sum(lack in file["lacks"] for file in files), "piece")
        found.append(f"The model can use {lack}, but had to do without for {count}.")
    if model.validation:
        found.append("A probability supposes that the piece is in one of the model's styles.")
    if standard := model.standard(len(model.standards) - 1):
        kinds = {"pieces": standard} | (
            {"works": standard.of_groups} if classification.groups else {}
        )
        for kind, known in kinds.items():
            sizes = np.bincount(known.styles)
            if sizes.min() < _FEW_KNOWN:
                found.append(
                    f"With {sizes.min()} known {kind} of {model.styles[sizes.argmin()]}, how "
                    f"typical of it one is moves in steps of {1 / (sizes.min() + 1):.0%}."
                )
    passages = [
        own for file in files if (own := file["passages"]) and len(file["bars"]) > own["width"]
    ]
    for own in [one for one in passages if one["balanced_accuracy"] is not None][:1]:
        length = counted(own["width"], "bar")
        if all(file["first_second"] is not None for file in files):
            length = counted(SECONDS_PER_BAR * own["width"], "second")
        found.append(
            f"Places are judged by passages of {length}, and about "
            f"{percent(own['balanced_accuracy'] or 0, 0)} of held-out passages get their own style."
        )
    return [*map(printable, found)]


def explanations_text(classification: Classification) -> str:
    parts = []
    for file in classification.files:
        if why := file.get("explanation"):
            reasons = (*why["reasons_for"], *why["reasons_against"])
            lines = [_reason(one, why, file["first_second"]) for one in reasons]
            similar = ", ".join(f"{one['file']} ({one['style']})" for one in why["similar"])
            heading = f"{file['file']}: {file['style']} leads {why['rival']} by {why['margin']:.3f}"
            if why["all_segments"] > 1:
                heading += (
                    f" in the {why['segments']} of {why['all_segments']} segments that it won"
                )
            heading += f", but it is {UNFAMILIAR}" * bool(file["unfamiliar"])
            lines += [f"  Most similar: {similar}"] * bool(similar)
            parts.append("\n".join([heading, *lines]))
    return printable("\n\n".join(parts))


def _reason(reason: Reason, why: Explanation, first_second: float | None) -> str:
    """Its weight and words, and below them the amounts and the places."""
    places = textwrap.shorten(place_words(reason["bars"], first_second), 40, placeholder=" …")
    noun = "in bar" + "s" * (len(reason["bars"]) > 1) if first_second is None else "at"
    where = f"; {noun} {places}" * bool(places)
    amounts = comparison(reason, [why["style"], why["rival"]])
    return f"  {reason['weight']:+.4f}  {reason['words']}\n{'':11}{amounts}{where}"


def scores_text(classification: Classification) -> str:
    """The scores on labelled files, and which files they leave out. It may be empty."""
    parts, has_segments = [], not classification.model.window.is_whole
    if metrics := classification.scores:
        heading = f"Scores on {counted(metrics.files, 'file')} new to the model"
        parts.append(f"{heading}\n{_metrics(metrics, has_segments)}")
    if metrics := classification.training_scores:
        files = counted(metrics.files, "file")
        heading = f"Scores on {files} that the model was trained on, which flatter it"
        parts.append(f"{heading}\n{_metrics(metrics, has_segments)}")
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
    runs = "" if file["unfamiliar"] else ", ".join(style_runs(file))
    return [name, style + " *" * is_outvoted(file), share, typicality_words(file), runs]


def is_outvoted(file: ClassifiedFile) -> bool:
    return not file["unfamiliar"] and bool(
        file["votes"][str(file["style"])] < max(file["votes"].values())
    )


def style_runs(file: ClassifiedFile) -> Iterator[str]:
    for first, last, style in runs_of_bars(file["bars"]):
        if style:
            numbers = file["bar_numbers"][first - 1 : last]
            yield f"{place_words(numbers, file['first_second'])} {style}"


def _metrics(metrics: Metrics, has_segments: bool) -> str:
    styles = next(iter(metrics.confusion.values()))
    table = [["labelled \\ given", *styles]]
    for label, row in metrics.confusion.items():
        table.append([label, *(f"{count:,}" for count in row.values())])
    scores = metrics.by_piece
    named = {"accuracy": scores["accuracy"], "balanced accuracy": scores["balanced_accuracy"]}
    named |= {"macro-F1": scores["macro_f1"]}
    named |= {f"recall of {style}": own for style, own in scores["recall"].items()}
    rows = [[name, percent(own["value"]), span(own["interval"])] for name, own in named.items()]
    rows += [["success rate of segments", percent(metrics.accuracy), ""]] * has_segments
    return f"{columns([['', 'score', '95% interval'], *rows], '  ')}\n\n{columns(table, '  ')}"
