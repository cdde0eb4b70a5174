"""The lines that close a sweep."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from statistics import fmean

from sqlalchemy import Engine

from stylegrid.analysis.text.wording import columns, pieces_read
from stylegrid.corpus.corpus import is_set_aside
from stylegrid.errors import printable
from stylegrid.experiment.grid import classifier_label, model_label
from stylegrid.experiment.result import Result
from stylegrid.store.database import decoding
from stylegrid.store.results import best_result, load_scores
from stylegrid.store.sweeps import Sweep, load_facts


def overview(engine: Engine, sweep: Sweep) -> str:
    """What was run, the mean success of each classifier and model, and the best experiment."""
    results = load_scores(engine, sweep)
    facts = load_facts(engine, sweep)
    failed = sum(result.failed for result in results)
    lines = [
        f"Sweep {sweep.name} ({sweep.state}): {len(results) - failed:,} of {len(sweep.grid):,} "
        f"experiments done, {failed:,} failed. {pieces_read(facts)}."
    ]
    reasons = Counter((result.failed, result.reason) for result in results if result.reason)
    for (failure, reason), count in reasons.most_common(5):
        lines.append(f"{count:,} {'failed' if failure else 'without a score'}: {reason}")
    if scored := [result for result in results if result.accuracy is not None]:
        with decoding("a result"):
            best = best_result(engine, sweep, scored)
            lines += ["", *_means(sweep, scored), "", *_best(best, len(scored))]
    if aside := sum(not row["skipped"] and is_set_aside(row) for row in facts):
        lines.append(
            f"Test rows and doubtful pieces, {aside:,} in all, had no part in these scores: "
            "`stylegrid summary` judges them by the best experiment."
        )
    return printable("\n".join(lines))


def _means(sweep: Sweep, scored: Sequence[Result]) -> Iterator[str]:
    accuracies = defaultdict(list)
    for result in scored:
        accuracies[result.model, result.classifier].append(result.accuracy or 0)
    rows = [["model", *map(model_label, sweep.grid.models), "all"]]
    for classifier in sweep.grid.classifiers:
        groups = [accuracies[model, classifier] for model in sweep.grid.models]
        groups.append([*chain(*groups)])
        means = [f"{fmean(group):.1%}" if group else "-" for group in groups]
        rows.append([classifier_label(classifier), *means])
    baseline = fmean(result.baseline or 0 for result in scored)
    yield f"Mean success rate (always answering the commonest style gets {baseline:.1%})"
    yield columns(rows, "  ")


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
