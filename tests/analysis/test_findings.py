import json

import numpy as np
import pytest

from stylegrid.analysis.evidence import mistakes as mistakes_module
from stylegrid.analysis.evidence.gathering import gather_findings
from stylegrid.analysis.evidence.mistakes import mistakes
from stylegrid.analysis.text.summary import summary_text
from stylegrid.experiment.result import Result
from tests.analysis.conftest import results, summary
from tests.tunes import random_notes, write_corpus, write_midi


def answer(found, topic):
    return next(one["answer"] for one in found["answers"] if one["topic"] == topic)


def test_the_command_gives_the_same_findings_each_time(small, stylegrid):
    found = json.loads(stylegrid("summary", "--json", "--db", small.db).stdout)
    assert found == summary(*small)
    best, table = found["best"], results(*small)
    assert best["balanced_accuracy"] == table.balanced_accuracy.max()
    assert best["interval"][0] < best["corrected"] <= best["balanced_accuracy"]
    assert best["files"] == found["corpus"]["tested"] < 26
    text = " ".join(stylegrid("summary", "--db", small.db).stdout.split())
    assert all(one["answer"] in text for one in found["answers"])


def test_means_are_those_of_the_stored_scores(small):
    found, table = summary(*small), results(*small)
    for kind in ("classifier", "model"):
        for option in found[f"{kind}s"]["options"]:
            own = table[table[kind] == option["name"]]
            for score in ("balanced_accuracy", "accuracy", "baseline"):
                assert option[score] == pytest.approx(own[score].mean())
    windows, wholes = table[table.omega > 0], table[table.omega == 0]
    assert {one["name"]: one["balanced_accuracy"] for one in found["voting"]["options"]} == {
        "segments": pytest.approx(windows.balanced_accuracy.mean()),
        "vote": pytest.approx(windows.melody_accuracy.mean()),
        "whole": pytest.approx(wholes.balanced_accuracy.mean()),
    }
    assert answer(found, "voting").startswith("Whole melodies")
    assert found["segments"]["most"]["segments"] == table.segments.max()
    assert found["paper"] is None


def test_postgresql_gives_what_sqlite_gives(swept, corpus, postgres):
    first, second = (
        summary(*swept(corpus, db=db, omega="2,whole", models=6))
        for db in (None, postgres.new_database())
    )
    assert first | {"reproduce": None} == second | {"reproduce": None}


def test_a_sweep_with_no_result_says_so(swept, corpus):
    found = summary(*swept(corpus, keep=lambda _: [], omega=2))
    assert found["best"] is None
    assert "0 of 20 experiments are done" in summary_text(found)
    assert answer(found, "best") == "No answer yet."


def test_failures_are_counted_and_the_rest_compared(swept, corpus):
    def nn_fails(rows):
        return [
            Result(*one[:4], reason="out of luck", failed=True) if one.classifier == "nn" else one
            for one in rows
        ]

    found = summary(*swept(corpus, keep=nn_fails, omega="2,4", delta=2))
    assert "10 experiments failed: out of luck" in summary_text(found)
    assert answer(found, "classifiers") == "Only bayes has scores."
    assert found["window"]["points"] == 2


def test_length_that_gives_the_style_away_is_called_out(swept, tmp_path):
    random = np.random.default_rng(0)
    for style, bars in [("long", 60), ("short", 12)]:
        for number in range(15):
            write_midi(tmp_path / style / f"{number}.mid", random_notes(random, bars + number % 4))
    found = summary(*swept(tmp_path, omega=40, delta=40, models=10, folds="stratified"))
    assert found["length"]["balanced_accuracy"] == 1
    assert found["best"]["shorter_by_style"] == {"long": 0, "short": 1}
    assert answer(found, "length").startswith("It could")


def test_styles_that_are_alike_are_not_called_recognised(swept, tmp_path):
    for seed, style in enumerate("ab"):
        write_corpus(tmp_path, [style], files=15, seed=seed)
    found = summary(*swept(tmp_path, omega="2-8", delta=2))
    assert found["best"]["balanced_accuracy"] > 0.5
    assert answer(found, "best").startswith("Not measurably better than chance")
    assert answer(found, "window").startswith("No:")


def test_the_wrong_bars_are_where_another_style_was_spliced_in(swept, tmp_path):
    def scale(bars, low):
        return [(bar * 48 + 12 * beat, 12, low + beat) for bar in bars for beat in range(4)]

    for number in range(4):
        write_midi(tmp_path / "low" / f"{number}.mid", scale(range(12 + number), 40 + number))
        write_midi(tmp_path / "high" / f"{number}.mid", scale(range(12 + number), 80 + number))
    spliced = scale(range(8), 46) + scale(range(8, 12), 86) + scale(range(12, 16), 46)
    write_midi(tmp_path / "low" / "spliced.mid", spliced)
    sweep = swept(tmp_path, omega=2, delta=2, models="pitch_mean", classifiers="nn")
    (found,) = mistakes(gather_findings(*sweep))
    (file,) = found.wrong
    assert np.flatnonzero(found.bars[file]).tolist() == [8, 9, 10, 11]
    assert (found.given[file] / found.given[file].sum()).tolist() == [0.25, 0.75]
    why, _ = found.why[file]
    (reason,) = why["reasons_for"]
    assert (why["style"], reason["name"], reason["value"]) == ("high", "pitch_mean", 87.5)
    assert found.confusion == pytest.approx(np.array([[1, 0], [0.05, 0.95]]))


@pytest.mark.parametrize("model", ["top-3", "22", "ngrams"])
def test_classifying_again_repeats_the_stored_counts(swept, corpus, model):
    sweep = swept(corpus, omega=2, delta=0.5, models=model, repeats=2)
    for found in mistakes(gather_findings(*sweep)):
        assert found.shortfall is None
        assert set(found.bars) == set(found.wrong) and len(found.wrong) > 8
        assert np.diag(found.confusion).mean() == pytest.approx(
            found.experiment["balanced_accuracy"]
        )


def test_a_slow_experiment_is_trained_again_only_if_asked(swept, corpus, monkeypatch):
    monkeypatch.setattr(mistakes_module, "_MOST_VALUES", 10)
    findings = gather_findings(*swept(corpus, omega=2, delta=2, models=6))
    found = mistakes(findings)[0]
    assert found.wrong and not found.why
    asked = found.wrong[-1]
    assert list(mistakes(findings, [findings.study.names[asked]])[0].why) == [asked]
