"""The findings in plain sentences. None claims more than its interval allows."""

from typing import Any, TypedDict

from stylegrid.analysis.statistics.records import Comparison, FindingsRecord, Gap
from stylegrid.analysis.text.classification import typicality_words, verdict
from stylegrid.analysis.text.wording import (
    counted,
    experiment,
    gap_span,
    listed,
    percent,
    place,
    points,
    span,
)
from stylegrid.experiment.piece_scores import Estimate

_TOO_FEW = "Too few experiments have been scored to say."


class Answer(TypedDict):
    topic: str
    question: str
    answer: str
    detail: str


def answers(found: FindingsRecord) -> list[Answer]:
    """One for each question that the findings can speak to."""
    questions = [
        ("best", "How well can the style be recognised?", _recognition),
        ("classifiers", "Which classifier works better?", _classifiers),
        ("window", "Is there a best window width ω and shift δ?", _window),
        ("models", "Which set of descriptors works best?", _models),
        ("voting", "Do whole melodies or voting do better?", _voting),
        *[("voices", "Do the other voices help?", _voices)] * bool(found["voices"]),
        ("length", "Could length alone explain the scores?", _length),
        ("sources", "Does it hold on other sources?", _sources),
        ("by_piece", "How many whole pieces does the best get right?", _by_piece),
        *[("doubtful", "What are the doubtful pieces?", _doubtful)]
        * bool(found["set_aside"]["doubtful"]),
    ]
    opening = "So far: " if found["best"] and _is_unfinished(found) else ""
    return [
        Answer(topic=topic, question=question, answer=opening + answer, detail=detail)
        for topic, question, ask in (questions if found["best"] else questions[:1])
        for answer, detail in [ask(found)]
    ]


def supported(found: FindingsRecord) -> set[str]:
    """The topics on which the sweep has something to compare."""
    window = found["window"]
    compares = {
        "classifiers": len(found["classifiers"]["options"]) > 1,
        "models": len(found["models"]["options"]) > 1,
        "voting": bool(found["voting"]["options"]),
        "window": bool(window and window["points"] > 1),
    }
    return {
        "best",
        "voices",
        "length",
        "sources",
        "by_piece",
        "doubtful",
        *(topic for topic in compares if compares[topic]),
    }


def _is_unfinished(found: FindingsRecord) -> bool:
    sweep = found["sweep"]
    return sweep["done"] + sweep["failed"] < sweep["total"]


def cautions(found: FindingsRecord) -> list[str]:
    """What a reader must know before the answers."""
    sweep, notes = found["sweep"], []
    if _is_unfinished(found):
        stopped = "was cancelled" if sweep["state"] == "cancelled" else "has not finished"
        notes.append(
            f"This sweep {stopped}: {sweep['done']:,} of {sweep['total']:,} experiments are done, "
            "and the findings rest on those alone."
        )
    for row in sweep["left_out"][:5]:
        fate = "failed" if row["failed"] else "left out"
        notes.append(f"{counted(row['experiments'], 'experiment')} {fate}: {row['reason']}")
    if others := sum(row["experiments"] for row in sweep["left_out"][5:]):
        notes.append(f"{counted(others, 'other experiment')} failed or left out: see the export.")
    if skipped := found["corpus"]["skipped"]:
        notes.append(f"{counted(len(skipped), 'file')} could not be used.")
    if others_passed := found["corpus"]["passed_over"]:
        notes.append(
            f"Passed over, in no known format: {counted(len(others_passed), 'file')}, "
            f"such as {others_passed[0]}"
        )
    if cause := found["set_aside"]["why_not"]:
        notes.append(f"The test rows and doubtful pieces could not be judged here: {cause}")
    corpus = found["corpus"]
    return [
        *notes,
        *filter(None, [corpus["grouping"], corpus["crossing"]]),
        *corpus["common_remarks"],
    ]


def _recognition(found: FindingsRecord) -> tuple[str, str]:
    best, compared, chance = found["best"], found["sweep"]["compared"], found["chance"]
    if not best:
        return "No answer yet.", "No experiment has a score for every style."
    estimate = (
        f"{percent(best['corrected'], 0)} balanced accuracy (95% interval {span(best['interval'])})"
    )
    if best["interval"][0] > chance:
        answer = f"About {estimate}, where chance is {percent(chance, 0)}."
    else:
        answer = f"Not measurably better than chance, which is {percent(chance, 0)}: {estimate}."
    if test := found["set_aside"]["test"]:
        seen = found["set_aside"]["test_in_training"]
        is_validation = found["reproduce"]["folds"] == 1
        how = "on the validation rows" if is_validation else "by folds within the other rows"
        return f"{answer} That is on the split's {counted(test['pieces'], 'test piece')}.", (
            f"Of {counted(compared, 'experiment')}, {experiment(best)} was chosen "
            f"{how}, where it scored {percent(best['balanced_accuracy'])}. It was "
            "then trained on all but the test rows, which had no say in the choice."
            + f" Copies of training pieces, or grouped with them: {seen:,} of those."
            * bool(seen)
        )
    if (sources := found["sources"]) and sources["own_folds"]:
        answer += " That is with each source held out."
    elif sources and sources["balanced_accuracy"] is not None:
        answer += f" With each source held out, it is {percent(sources['balanced_accuracy'], 0)}."
    if compared == 1:
        detail = f"That is the one experiment: {experiment(best)}."
    else:
        rivals = best["tied"] - 1
        standing = f"It cannot be told from {counted(rivals, 'other experiment')}."
        scored, corrected = percent(best["balanced_accuracy"]), percent(best["corrected"])
        luck = f", but the best of many is partly luck, and {corrected} is corrected for that"
        if scored == corrected:
            luck = ", and correcting for the luck in picking it does not change that"
        detail = (
            f"The best of {compared:,} experiments is {experiment(best)}. "
            f"It scored {scored}{luck}. "
        ) + (standing if rivals else "It is measurably ahead of every other.")
    return answer, (
        f"{detail} Its success rate, the paper's score, is {percent(best['accuracy'])}, where "
        f"always answering the commonest style gets {percent(best['baseline'])}."
    )


def _classifiers(found: FindingsRecord) -> tuple[str, str]:
    answer, detail = _ranking(found["classifiers"], "classifier", "")
    options = found["classifiers"]["options"]
    if len(options) > 1:
        rates = listed([f"{percent(one['accuracy'])} for {one['name']}" for one in options[:2]])
        floor = percent(options[0]["baseline"])
        detail += f" The mean success rate is {rates}, over a baseline of {floor}."
    return answer, detail


def _models(found: FindingsRecord) -> tuple[str, str]:
    return _ranking(found["models"], "model", "model ")


def _ranking(comparison: Comparison, kind: str, prefix: str) -> tuple[str, str]:
    options = comparison["options"]
    if not options:
        return _TOO_FEW, f"The {kind}s have no scored experiment in common."
    leader, score = prefix + options[0]["name"], percent(options[0]["balanced_accuracy"])
    if len(options) == 1:
        return f"Only {leader} has scores.", f"Its mean balanced accuracy is {score}."
    pairs = comparison["pairs"][: len(options) - 1]
    beaten = [pair["behind"] for pair in pairs if pair["significant"]]
    close = [pair["behind"] for pair in pairs if not pair["significant"]]
    subject = prefix.capitalize() + options[0]["name"]

    def named(names: list[str]) -> str:
        return (f"{kind}s " if prefix and len(names) > 1 else prefix) + listed(names)

    if not close:
        answer = f"{subject} does, by a measurable margin."
    elif beaten:
        answer = f"{subject} beats {named(beaten)}, but cannot be told from {named(close)}."
    else:
        answer = f"This corpus cannot tell {leader} from {named(close)}."
    runner_up = options[1]
    return answer, (
        f"Over the same {counted(runner_up['experiments'], 'experiment')} each, {leader} averages "
        f"{score} balanced accuracy and {prefix}{runner_up['name']} "
        f"averages {percent(runner_up['balanced_accuracy'])}: {_lead(pairs[0])}."
    )


def _window(found: FindingsRecord) -> tuple[str, str]:
    window = found["window"]
    if not window:
        return _TOO_FEW, "No point has a score for every model and classifier."
    best, total, tied = window["best"], window["points"], window["tied"]
    if _is_unfinished(found) and total < found["sweep"]["points"]:
        return (
            "Too early to say.",
            f"Only {total:,} of {found['sweep']['points']:,} points have all their scores.",
        )
    if total == 1:
        return f"Only {place(best)} has scores.", "Sweep several values of --omega to compare them."
    sweep = found["sweep"]
    several = ["models"] * (len(sweep["models"]) > 1) + ["classifiers"] * (
        len(sweep["classifiers"]) > 1
    )
    detail = f"Averaged over {listed(several)}, " * bool(several) + (
        f"{place(best)} scores highest, with {percent(best['balanced_accuracy'])} balanced accuracy"
    )
    if tied == 1:
        return f"Yes: {place(best)}.", f"{detail}, and every other point is measurably worse."
    if tied == total:
        answer = "No: none is measurably better than another."
        return answer, f"{detail}, but none of the other points can be told from it."
    detail += f", but {tied - 1:,} of the other {total - 1:,} points cannot be told from it."
    if tied <= total / 2:
        region = _widths([row["omega"] for row in window["region"]])
        return f"No single best, but a best region, within {region}.", detail
    worse = window["worse_omegas"]
    if not worse:
        return "No single best, but whole melodies do worse.", detail
    peak = int((window["best_window"] or best)["omega"])
    widths = [omega for omega in found["sweep"]["omegas"] if omega != "whole"]
    which = "some windows"
    if worse[-1] < peak:
        is_end = widths[0] == worse[0] and widths.index(worse[-1]) < len(widths) / 4
        which = "the narrowest windows" if is_end else f"some windows of up to {worse[-1]} bars"
    return f"No single best, but {which} do worse.", (
        f"{detail} The windows that are measurably worse lie within {_widths(worse)}."
    )


def _widths(omegas: list[Any]) -> str:
    bars = [omega for omega in omegas if omega != "whole"]
    ends = " to ".join(map(str, dict.fromkeys(bars[:1] + bars[-1:])))
    return f"ω = {ends}" + (" and whole melodies" if "whole" in omegas else "")


def _voting(found: FindingsRecord) -> tuple[str, str]:
    score = {one["name"]: percent(one["balanced_accuracy"]) for one in found["voting"]["options"]}
    if not score:
        return "Only whole melodies have scores.", "Sweep some windows too, as in --omega 16,whole."
    pairs = {frozenset([one["ahead"], one["behind"]]): one for one in found["voting"]["pairs"]}
    vote = pairs[frozenset(["vote", "segments"])]
    if not vote["significant"]:
        answer = "Voting makes no measurable difference."
    else:
        answer = f"On average, voting {'helps' if vote['ahead'] == 'vote' else 'does harm'}."
    sliding = found["sweep"]["points"] - ("whole" in found["sweep"]["omegas"])
    where = "Over all sliding windows" if sliding > 1 else "In the one sliding window"
    detail = (
        f"{where}, single segments average {score['segments']} and their vote "
        f"{score['vote']}: {_lead(vote)}."
    )
    window = found["window"]
    whole, rival = (window["whole"], window["best_window"]) if window else (None, None)
    if "whole" not in score or not (whole and rival):
        if "whole" in found["sweep"]["omegas"]:
            return f"{answer} Whole melodies have no score to compare.", detail
        return f"{answer} Whole melodies have not been tried.", (
            f"{detail} To try them, sweep with whole among the widths, as in --omega 1-100,whole."
        )
    if whole["worse"]:
        relation = "do worse than"
    else:
        relation = "beat" if rival["worse"] else "cannot be told from"
    answer = f"Whole melodies {relation} the {'best ' * (sliding > 1)}sliding window. {answer}"
    if sliding > 1:
        detail = (
            f"At the best sliding window, {place(rival)}, single segments get "
            f"{percent(rival['balanced_accuracy'])} and their vote "
            f"{percent(rival['melody_accuracy'])}. {detail}"
        )
    return answer, (
        f"With one segment for each melody, balanced accuracy averages "
        f"{percent(whole['balanced_accuracy'])}. {detail}"
    )


def _length(found: FindingsRecord) -> tuple[str, str]:
    best, length = found["best"], found["length"]
    assert best
    score, over = percent(length["balanced_accuracy"], 0), best["over_length"]
    if length["interval"][0] <= found["chance"]:
        answer = f"No sign of it: length alone gets {score}, not measurably above chance."
    elif over["interval"][0] > 0:
        answer = f"Only in part: length alone gets {score}, and the best experiment beats that."
    else:
        answer = f"It could: length alone gets {score}, and the best is not measurably above that."
    leader = "best experiment's corrected" if found["sweep"]["compared"] > 1 else "experiment's"
    detail = (
        f"Knowing only a melody's number of {length['unit']} gives "
        f"{percent(length['balanced_accuracy'])} balanced accuracy (95% interval "
        f"{span(length['interval'])}). The {leader} lead over that is "
        f"{points(over['difference'])} points ({gap_span(over['interval'])})."
    )
    if best["omega"] == "whole":
        detail += " It describes whole melodies, so any count of notes would measure their length."
    elif best["shorter_than_omega"]:
        detail += (
            f" {percent(best['shorter_than_omega'], 0)} of the melodies are shorter than its "
            f"window of {counted(int(best['omega']), 'bar')}, and for them a count of notes "
            "measures their length."
        )
    else:
        detail += f" No melody is shorter than its window of {counted(int(best['omega']), 'bar')}."
    return answer, detail


def _voices(found: FindingsRecord) -> tuple[str, str]:
    pair = found["voices"]
    assert pair
    scores = {one["name"]: percent(one["balanced_accuracy"]) for one in found["models"]["options"]}
    answer = "Yes, by a measurable margin." if pair["difference"] > 0 else "No, they do harm."
    return answer if pair["significant"] else "Not measurably.", (
        f"With them, the best model is {pair['ahead']}, which averages {scores[pair['ahead']]} "
        f"balanced accuracy. On one line it is {pair['behind']}, with {scores[pair['behind']]}: "
        f"{_lead(pair)}."
    )


def _sources(found: FindingsRecord) -> tuple[str, str]:
    sources, best = found["sources"], found["best"]
    assert sources
    assert best
    if (score := sources["balanced_accuracy"]) is None:
        cause = str(sources["why_not"])
        if sources["separable"]:
            return "Not measured.", f"Sources are known, but {cause}. Sweep with --folds sources."
        return "Unknown: style and source cannot be told apart here.", (
            f"The scores may reward recognising a collection or an edition, since {cause}. To find "
            "out, take each style from two sources or more, and name them in a label table's "
            "source column."
        )
    rows = sorted(sources["by_source"], key=lambda row: row["accuracy"])
    detail = (
        f"Of {len(rows)} sources, each tested by a model that never saw it, the hardest is "
        f"{rows[0]['source']}, with {percent(rows[0]['accuracy'], 0)} right, and the easiest is "
        f"{rows[-1]['source']}, with {percent(rows[-1]['accuracy'], 0)}."
    )
    held = f"with each source held out, the best experiment gets {percent(score)}"
    if sources["own_folds"]:
        return f"These scores are on other sources: {held}.", detail
    if found["set_aside"]["test"]:
        return f"Beside the test rows, {held}.", detail
    if score <= found["chance"]:
        word = "No"
    else:
        word = "Yes" if score >= best["interval"][0] else "Only in part"
    return f"{word}: {held}, against {percent(best['corrected'])} within the sources.", (
        f"{detail} To choose the experiment that is best on new sources, use --folds sources."
    )


def _by_piece(found: FindingsRecord) -> tuple[str, str]:
    assert found["best"]
    scores = found["best"]["by_piece"]

    def shown(one: Estimate) -> str:
        return f"{percent(one['value'])} ({span(one['interval'])})"

    which = "test" if found["set_aside"]["test"] else "held-out"
    recalls = [f"{style} {shown(one)}" for style, one in scores["recall"].items()]
    is_picked = found["sweep"]["compared"] > 1 and which != "test"
    return (
        f"Accuracy is {shown(scores['accuracy'])}, balanced accuracy "
        f"{shown(scores['balanced_accuracy'])} and macro-F1 {shown(scores['macro_f1'])}."
    ), (
        f"Each of {counted(scores['pieces'], f'{which} piece')} gets the style of most of its "
        f"segments{', with no correction for picking the best' * is_picked}. In brackets are 95% "
        f"intervals. Recall: {listed(recalls)}."
    )


def _doubtful(found: FindingsRecord) -> tuple[str, str]:
    rows, verdicts = found["set_aside"]["doubtful"], []
    for row in rows:
        words = " ".join(verdict(row) or [str(row["style"])]) if row["style"] else row["skipped"]
        seen = " (a copy of a training piece, or grouped with one)" * row["in_training"]
        words = ", ".join(filter(None, [str(words).strip(), typicality_words(row)]))
        verdicts.append(f"{row['file']}: {words}{seen}")
    return (
        f"The best experiment, trained on the rest, judged {counted(len(rows), 'piece')}. A "
        "verdict does not settle the matter: genre, period or edition can pass for a style."
    ), ";\n".join(verdicts) + "."


def _lead(pair: Gap) -> str:
    return (
        f"a gap of {points(pair['difference'])} points (95% interval {gap_span(pair['interval'])})"
    )
