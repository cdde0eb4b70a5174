"""A methods paragraph, a table of results and references, as text and as LaTeX."""

import re
from typing import Any

from stylegrid.analysis.statistics.records import FindingsRecord
from stylegrid.analysis.text.wording import columns, counted, listed, percent, place, span
from stylegrid.classifiers.registry import parse_classifier
from stylegrid.descriptors.sets import parse_model

REFERENCES = (
    "Ponce de León, P. J. and Iñesta, J. M. (2004). Statistical description models for melody "
    "analysis and characterization. Proceedings of the International Computer Music Conference.",
    "Tsamardinos, I., Greasidou, E. and Borboudakis, G. (2018). Bootstrapping the out-of-sample "
    "predictions for efficient and accurate cross-validation. Machine Learning 107, 1895–1922.",
    "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference. "
    "Journal of the American Statistical Association 22, 209–212.",
)
_FOLDS = {
    "paper": "each testing the same number of pieces or groups of every style",
    "stratified": "stratified by style",
    "leave-one-out": "each holding out one piece or group",
    "sources": "each holding out one source",
}
_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "ω": r"$\omega$",
    "δ": r"$\delta$",
    "–": "--",
}


def as_text(found: FindingsRecord) -> str:
    table = f"{_caption(found)}\n{columns(_rows(found))}"
    return "\n\n".join([_paragraph(found), table, "\n".join(REFERENCES)])


def as_latex(found: FindingsRecord) -> str:
    head, *rows = (" & ".join(map(_escaped, row)) + r" \\" for row in _rows(found))
    table = [
        r"\begin{table}",
        rf"\caption{{{_escaped(_caption(found))}}}",
        r"\begin{tabular}{llrrrrr}",
    ]
    table += [r"\hline", head, r"\hline", *rows, r"\hline", r"\end{tabular}", r"\end{table}"]
    items = (
        rf"\bibitem{{{re.sub('[^A-Za-z]', '', one.split(',')[0])}}} {_escaped(one)}"
        for one in REFERENCES
    )
    references = [r"\begin{thebibliography}{9}", *items, r"\end{thebibliography}"]
    return "\n\n".join([_escaped(_paragraph(found)), "\n".join(table), "\n".join(references)])


def _escaped(text: str) -> str:
    return "".join(_LATEX.get(letter, letter) for letter in " ".join(text.split()))


def _paragraph(found: FindingsRecord) -> str:
    best, corpus, sweep, sources = found["best"], found["corpus"], found["sweep"], found["sources"]
    assert best
    record: dict[str, Any] = found["reproduce"]
    settings, versions = record["settings"], dict(record["versions"])
    styles = listed([f"{row['files']:,} {row['style']}" for row in corpus["styles"]])
    widths = [omega for omega in sweep["omegas"] if omega != "whole"]
    ends = " to ".join(map(str, dict.fromkeys(widths[:1] + widths[-1:])))
    ways = [f"cut into windows of {ends} bars"] * bool(widths) + ["taken whole"] * (
        "whole" in sweep["omegas"]
    )
    read = "all the voices" if settings.get("parts") == "all" else "the melody"
    release, libraries = versions.pop("stylegrid", ""), ", ".join(map(" ".join, versions.items()))
    score = f"{percent(best['corrected'])} (95% interval {span(best['interval'])})"
    experiment = (
        f"used {parse_classifier(best['classifier']).words} ({best['classifier']}), with "
        f"{parse_model(best['model']).words} (model {best['model']}), at {place(best)}"
    )
    sentences = [
        f"We analysed {corpus['files']:,} pieces ({styles}) with stylegrid {release} "
        f"({libraries}), which builds on the statistical description of melodies by "
        "Ponce de León and Iñesta (2004).",
        f"We read {read} of each piece, {' and also '.join(ways)}.",
        f"Scores are from {record['folds']} folds of cross-validation, "
        f"{_FOLDS.get(settings.get('folds'), 'by piece')} (seed {record['seed']}), which tested "
        f"{corpus['tested']:,} of the pieces. No fold trained "
        "on a copy of a tested piece, or on its group.",
    ]
    if sweep["compared"] > 1:
        sentences += [
            f"The best of {sweep['compared']:,} experiments {experiment}.",
            "Corrected for that choice by the bootstrap (Tsamardinos et al., 2018), its balanced "
            f"accuracy is {score}, where chance is {percent(found['chance'])}.",
        ]
    else:
        sentences += [
            f"The experiment {experiment}.",
            f"Its balanced accuracy is {score}, where chance is {percent(found['chance'])}.",
        ]
    sentences.append(
        f"The interval is Wilson's (1927), with twice the variance of {record['resamples']:,} "
        f"resamples of the pieces. "
        f"Length alone gives {percent(found['length']['balanced_accuracy'])}."
    )
    if not sources or sources["balanced_accuracy"] is None:
        sentences.append("The result was not tested on other sources.")
    elif not sources["own_folds"]:
        sentences.append(
            f"With sources held out, the score is {percent(sources['balanced_accuracy'])}."
        )
    if left := sweep["total"] - sweep["compared"]:
        sentences.append(
            f"The sweep has {counted(left, 'more experiment')} without a comparable score."
        )
    return " ".join(sentences)


def _caption(found: FindingsRecord) -> str:
    return "The best experiments, before correction." if found["top"][1:] else "The experiment."


def _rows(found: FindingsRecord) -> list[list[str]]:
    rows = [["Classifier", "Model", "ω", "δ", "Balanced accuracy", "Success rate", "Baseline"]]
    for one in found["top"]:
        scores = map(percent, (one["balanced_accuracy"], one["accuracy"], one["baseline"]))
        shift = f"{one['delta']:.3g}" if one["delta"] else "–"
        rows.append([one["classifier"], one["model"], str(one["omega"]), shift, *scores])
    return rows
