"""A methods paragraph, a table of results and references, as text and as LaTeX."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, cast
from unicodedata import normalize

from stylegrid.analysis.statistics.records import FindingsRecord
from stylegrid.analysis.text.wording import columns, counted, listed, percent, place, span
from stylegrid.classifiers.registry import parse_classifier
from stylegrid.descriptors.sets import parse_model

REFERENCES = (
    "Ponce de León, P. J., Pérez-Sancho, C. and Iñesta, J. M. (2004). A shallow description "
    "framework for musical style recognition. Structural, Syntactic, and Statistical Pattern "
    "Recognition, Lecture Notes in Computer Science, Springer, 876–884.",
    "Tsamardinos, I., Greasidou, E. and Borboudakis, G. (2018). Bootstrapping the out-of-sample "
    "predictions for efficient and accurate cross-validation. Machine Learning 107, 1895–1922.",
    "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference. "
    "Journal of the American Statistical Association 22, 209–212.",
)
_FOLDS = {
    "paper": "each testing the same number of {unit} of every style",
    "stratified": "stratified by style",
    "leave-one-out": "each holding out one of the {unit}",
    "sources": "each holding out one source",
}
_KEYS = {
    "auto": "A file's key was kept unless its notes contradicted it",
    "file": "A file's key was always kept",
    "estimate": "Keys were estimated from the notes",
}
_BEYOND_PDFLATEX = re.compile("[^ -~ßøæœłØÆŒŁ‘’“”\n\u0300-\u0308\u030a-\u030c\u0327]")
_FONT_HINT = (
    "% Some names have letters that pdfLaTeX lacks. Use XeLaTeX or LuaLaTeX, with\n"
    "% \\usepackage{fontspec} and \\setmainfont{a font that has them} in the preamble.\n"
)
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
    "−": "$-$",
    "\0": r"\allowbreak{}",
    "\1": "{}",
}


def as_text(found: FindingsRecord) -> str:
    table = f"{_caption(found)}\n{columns(_rows(found))}"
    return "\n\n".join([_paragraph(found), table, "\n".join(REFERENCES)])


def as_latex(found: FindingsRecord) -> str:
    head, *rows = ([_escaped(cell) for cell in row] for row in _rows(found))
    head = [r"\shortstack[r]{" + cell.replace(" ", r"\\") + "}" for cell in head]
    name = r"p{0.19\linewidth}"
    table = [
        r"\begin{table}",
        rf"\caption{{{_escaped(_caption(found))}}}",
        r"\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\begin{{tabular}}{{{name}{name}rrrrr}}",
        r"\hline",
        " & ".join(head) + r" \\ \hline",
        *(
            " & ".join([rf"\raggedright {row[0]}", rf"\raggedright {row[1]}", *row[2:]]) + r" \\"
            for row in rows
        ),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    items = (
        rf"\bibitem{{{re.sub('[^A-Za-z]', '', one.split(',')[0])}}} {_escaped(one)}"
        for one in REFERENCES
    )
    references = [r"\begin{thebibliography}{9}", *items, r"\end{thebibliography}"]
    paragraph = rf"{{\sloppy {_escaped(_paragraph(found))}\par}}"
    text = "\n\n".join([paragraph, "\n".join(table), "\n".join(references)])
    return _FONT_HINT * bool(_BEYOND_PDFLATEX.search(normalize("NFD", text))) + text


def _escaped(text: str) -> str:
    """A line may end inside a long name or path, and an option keeps both its hyphens."""
    marked = re.sub(r"\S{13,}", lambda word: re.sub("(?<=[+:=,/_])(?=.)", "\0", word[0]), text)
    return "".join(_LATEX.get(one, one) for one in " ".join(marked.replace("--", "-\1-").split()))


def _paragraph(found: FindingsRecord) -> str:
    parts = (_corpus, _grid, _folds, _result)
    return " ".join(sentence for part in parts for sentence in part(found))


def _corpus(found: FindingsRecord) -> Iterator[str]:
    corpus, record = found["corpus"], cast(dict[str, Any], found["reproduce"])
    settings, versions = record["settings"], dict(record["versions"])
    styles = listed([f"{row['files']:,} {row['style']}" for row in corpus["styles"]])
    release, libraries = versions.pop("stylegrid", ""), ", ".join(map(" ".join, versions.items()))
    tests = f" and {counted(corpus['test_rows'], 'test piece')}" * bool(corpus["test_rows"])
    yield (
        f"We analysed {corpus['files']:,} pieces ({styles}){tests} with stylegrid {release} "
        f"({libraries}), which builds on the statistical description of melodies by "
        "Ponce de León et al. (2004)."
    )
    if left := len(corpus["skipped"]) + len(corpus["passed_over"]):
        yield f"We left out {counted(left, 'other file')} that could not be used."
    part = f"the part {settings['part']}" if settings.get("part") else "chosen by stylegrid"
    read = "all the voices" if settings.get("parts") == "all" else "the melody"
    yield f"We read {read} of each piece. Unless a label table named it, the melody was {part}."
    yield f"{_KEYS[settings['keys']]}."


def _grid(found: FindingsRecord) -> Iterator[str]:
    sweep = found["sweep"]
    widths = [omega for omega in sweep["omegas"] if isinstance(omega, int)]
    ways = ["taken whole"] * ("whole" in sweep["omegas"])
    if widths:
        windows = sweep["points"] - len(ways)
        is_cut = windows < len(widths) * len(sweep["deltas"])
        ways.insert(
            0,
            f"cut into windows of ω = {_numbers(widths)} bars, shifted by δ = "
            f"{_numbers(sweep['deltas'])} bars" + f" ({windows:,} of those pairs)" * is_cut,
        )
    yield f"Pieces were {', and also '.join(ways)}."
    if sweep["total"] > 1:
        models, classifiers = (
            f"{kind}{'s' * (len(names) > 1)} {listed(names)}"
            for kind, names in (("model", sweep["models"]), ("classifier", sweep["classifiers"]))
        )
        yield f"We tried the {models} with the {classifiers}."


def _numbers(values: Sequence[float]) -> str:
    steps = {later - earlier for earlier, later in pairwise(values)}
    if len(values) < 5 or len(steps) > 1:
        return listed([f"{value:g}" for value in values])
    return f"{values[0]:g} to {values[-1]:g}" + f" in steps of {max(steps):g}" * (steps != {1})


def _folds(found: FindingsRecord) -> Iterator[str]:
    corpus, record = found["corpus"], cast(dict[str, Any], found["reproduce"])
    settings, repeats = record["settings"], record["settings"].get("repeats", 1)
    if record["folds"] == 1:
        yield f"Experiments were scored on the split's {corpus['tested']:,} validation pieces."
    else:
        kind = _FOLDS.get(settings.get("folds"), "by piece").format(unit=corpus["held_out"])
        seeds = f"seed {record['seed']}"
        if repeats > 1:
            seeds = f"seeds {record['seed']} to {record['seed'] + repeats - 1}"
        yield (
            f"Scores are from {f'{repeats} repeats of ' * (repeats > 1)}"
            f"{record['folds'] // repeats} folds of cross-validation, {kind} ({seeds}), which "
            f"tested {corpus['tested']:,} of the pieces."
        )
    yield "No pieces were grouped." if corpus["held_out"] == "pieces" else corpus["grouping"]


def _result(found: FindingsRecord) -> Iterator[str]:
    best, sweep, sources = found["best"], found["sweep"], found["sources"]
    assert best
    which = f"best of {sweep['compared']:,} experiments" if sweep["compared"] > 1 else "experiment"
    yield (
        f"The {which} used {parse_classifier(best['classifier']).words} ({best['classifier']}), "
        f"with {parse_model(best['model']).words} (model {best['model']}), at {place(best)}."
    )
    score = (
        f"balanced accuracy is {percent(best['corrected'])} (95% interval "
        f"{span(best['interval'])}), where chance is {percent(found['chance'])}."
    )
    unit = found["corpus"]["held_out"]
    resamples = f"{found['reproduce']['resamples']:,} resamples of the {unit} within each style"
    if found["set_aside"]["test"]:
        yield f"Trained on all other pieces and scored on the test pieces, its {score}"
        variance = "a variance that takes each group of test pieces as one observation"
    elif sweep["compared"] > 1:
        yield f"Corrected for that choice by the bootstrap (Tsamardinos et al., 2018), its {score}"
        variance = f"2/(e − 1) times the variance of the out-of-bag scores in {resamples}"
    else:
        yield f"Its {score}"
        variance = f"twice the variance of {resamples}"
    yield f"The interval is Wilson's (1927), with {variance}."
    yield f"Length alone gives {percent(found['length']['balanced_accuracy'])}."
    if not sources or sources["balanced_accuracy"] is None:
        yield "The result was not tested on other sources."
    elif not sources["own_folds"]:
        yield f"With sources held out, the score is {percent(sources['balanced_accuracy'])}."
    if left := sweep["total"] - sweep["compared"]:
        yield f"The sweep has {counted(left, 'more experiment')} without a comparable score."
    yield f"The command was: {found['reproduce']['command']}"


def _caption(found: FindingsRecord) -> str:
    return "The best experiments, before correction." if found["top"][1:] else "The experiment."


def _rows(found: FindingsRecord) -> list[list[str]]:
    rows = [["Classifier", "Model", "ω", "δ", "Balanced accuracy", "Success rate", "Baseline"]]
    for one in found["top"]:
        scores = map(percent, (one["balanced_accuracy"], one["accuracy"], one["baseline"]))
        shift = f"{one['delta']:.3g}" if one["delta"] else "–"
        rows.append([one["classifier"], one["model"], str(one["omega"]), shift, *scores])
    return rows
