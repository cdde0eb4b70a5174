"""The lines that close a sweep."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sqlalchemy import Engine

from stylegrid.analysis.text.wording import columns, pieces_read
from stylegrid.corpus.corpus import is_set_aside
from stylegrid.errors import printable
from stylegrid.experiment.grid import classifier_label, model_label
from stylegrid.experiment.result import Result
from stylegrid.store.database import decoding
from stylegrid.store.results import DONE, FAILED, Tally, best_result, tally_results
from stylegrid.store.sweeps import Sweep, load_facts


def overview(engine: Engine, sweep: Sweep) -> str:
    """What was run, the mean success of each classifier and model, and the best experiment."""
    tallies, facts = tally_results(engine, sweep), load_facts(engine, sweep)
    states, reasons = Counter[str](), Counter[str]()
    for one in tallies:
        states[one.state] += one.experiments
        if one.reason:
            outcome = "failed" if one.state == FAILED else "without a score"
            reasons[f"{outcome}: {one.reason}"] += one.experiments
    lines = [
        f"Sweep {sweep.name} ({sweep.state}): {states[DONE]:,} of {len(sweep.grid):,} "
        f"experiments done, {states[FAILED]:,} failed. {pieces_read(facts)}.",
        *(f"{count:,} {reason}" for reason, count in reasons.most_common(5)),
    ]
    if scored := [one for one in tallies if not one.reason]:
        count = states.total() - reasons.total()
        baseline = sum(one.baseline for one in scored) / count
        heading = f"Mean success rate (always answering the commonest style gets {baseline:.1%})"
        with decoding("a result"):
            best = best_result(engine, sweep)
        lines += ["", heading, _means(sweep, scored), "", *_best(best, count)]
    if aside := sum(not row["skipped"] and is_set_aside(row) for row in facts):
        lines.append(
            f"Test rows and doubtful pieces, {aside:,} in all, had no part in these scores: "
            "`stylegrid summary` judges them by the best experiment."
        )
    return printable("\n".join(lines))


def _means(sweep: Sweep, scored: Sequence[Tally]) -> str:
    def mean(some: Sequence[Tally]) -> str:
        count = sum(one.experiments for one in some)
        return f"{sum(one.accuracy for one in some) / count:.1%}" if count else "-"

    models = sweep.grid.models
    rows = [["model", *map(model_label, models), "all"]]
    for classifier in sweep.grid.classifiers:
        own = [one for one in scored if one.classifier == classifier]
        means = (mean([one for one in own if one.model == model]) for model in models)
        rows.append([classifier_label(classifier), *means, mean(own)])
    return columns(rows, "  ")


def _best(best: Result | None, among: int) -> Iterator[str]:
    if best is None:
        yield "No experiment has a score for every style, so none is the best."
        return
    styles = len(best.style_segments or ())
    model, classifier = model_label(best.model), classifier_label(best.classifier)
    yield f"Best by balanced accuracy: {best.window}, model {model}, {classifier}"
    yield f"  balanced accuracy {best.balanced_accuracy:6.1%}  (chance {1 / styles:.1%})"
    yield f"  success rate      {best.accuracy:6.1%}  (baseline {best.baseline:.1%})"
    if among > 1:
        yield "The best of many is partly luck: `stylegrid summary` corrects for that."
