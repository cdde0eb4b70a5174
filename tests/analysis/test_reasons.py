"""An example shows its point, and the page of explanations agrees with its verdicts."""

from dataclasses import replace

import numpy as np
import pytest

from stylegrid import api
from stylegrid.analysis.evidence.examples import example_of, main_reasons
from stylegrid.analysis.evidence.similarity import Dot, piece_map
from stylegrid.analysis.plots.pictures import pictures
from stylegrid.descriptors import registry
from stylegrid.descriptors.amounts import amounts
from stylegrid.descriptors.passages import Passage
from stylegrid.descriptors.sets import describe_pieces, resolve_descriptor_set
from stylegrid.descriptors.window import WHOLE
from tests.analysis.conftest import PHONE, traces
from tests.analysis.test_notation import abc
from tests.tunes import write_corpus, write_scores

TUNE = "c2 d2 e2 c2 |" * 20 + "g2 z6 | z8 | z4 a4 |" + "c2 d2 e2 c2 |" * 20 + "C8 |"
TRIO = "V:1\ne4 d4 | c8 |\nV:2\nG4 G4 | E8 |\nV:3\nC4 G,4 | C,8 |"


def described(piece, model):
    model = resolve_descriptor_set(model)
    return model, describe_pieces([piece], WHOLE, model)[0]


def shown(piece, model, words):
    """Its amount, and the bars of its example with their marked pitches."""
    model, table = described(piece, model)
    keys = map(table.columns.key, range(table.columns.size))
    at, key = next(
        one for one in enumerate(keys) if registry.family_of(one[1]).words(one[1]) == words
    )
    example = example_of(Passage(piece, 0, len(piece.beats)), model, key)
    pitches = sorted(piece.columns["pitch"][example.marked].tolist())
    return pytest.approx(amounts(table).means()[at]), [bar + 1 for bar in example.bars], pitches


def test_a_melodys_examples_mark_the_very_notes_and_give_musical_amounts():
    piece = abc(TUNE, parts="melody")
    for model in ("22", "traits"):
        amount, bars, pitches = shown(piece, model, "the longest rest")
        assert (amount, pitches) == (9, [79, 81]) and {21, 22, 23} <= {*bars} and len(bars) < 6
    assert shown(piece, "22", "the range") == (21, [23, 44], [60, 81])
    assert shown(piece, "neutral", "moving down a major sixth")[::2] == (100 / 162, [72, 81])


@pytest.mark.parametrize(
    ("model", "words", "amount", "pitches"),
    [
        ("ngrams", "an inner voice repeating its note", 50, [67, 67]),
        ("ngrams", "in the lowest voice, a half note that falls a fourth", 50, [55, 60]),
        (
            "vertical",
            "two voices going from a fifth to a sixth as the lower falls a third",
            100 / 6,
            [64, 67, 72, 74],
        ),
        ("vertical", "an open fifth", 100 / 3, [55, 67, 74]),
        ("texture", "the bass moving down a fourth or fifth", 100, [55, 60]),
    ],
)
def test_so_do_those_of_several_voices(model, words, amount, pitches):
    assert shown(abc(TRIO), model, words) == (amount, [1, 2], pitches)


def test_every_pattern_has_words_of_its_own(tmp_path):
    (piece, _) = api.load(write_scores(tmp_path, 1))
    codes = described(piece, "ngrams+vertical+tune+figures")[1].codes.tolist()
    words = [registry.family_of(code).words(code) for code in codes]
    assert len(set(words)) == len(codes)
    assert not [one for one in words if {*one} & {*":{}+"}]


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scores")
    api.save_model(
        api.train(write_scores(folder / "known", 8), model="ngrams", parts="all"), folder / "m"
    )
    return api.load_model(folder / "m"), write_scores(folder / "new", 1, seed=1)


def test_a_lack_is_shown_in_a_training_piece_and_said_only_once(scores):
    model, new = scores
    (piece,) = api.load(new / "plain")
    why = api.classify(model, piece, explain=True).files[0]["explanation"]
    reasons = main_reasons(model, piece, why, 8)
    assert len([one for one in why["reasons_for"] if "falling a fifth" in one["words"]]) > 1
    ((reason, example),) = [one for one in reasons if " a fifth" in one.reason["words"]]
    assert reason["lack"] and reason["averages"]["falling"] > 3 * reason["amount"]
    assert example.piece.style == "falling" and example.piece.name in model.reference.names
    assert -7 in np.diff(example.piece.columns["pitch"][example.marked])
    assert all(2 * (one.stop - one.first) <= 24 for one in model.repertoire.quotations)


def test_the_reasons_of_a_vote_agree_with_it_and_have_bars(tmp_path):
    model = api.train(
        write_corpus(tmp_path / "a", "abc", 4), omega=2, delta=2, model=6, classifier="nn"
    )
    for row in api.classify(
        model, write_corpus(tmp_path / "b", "abc", 5, seed=1), explain=True
    ).files:
        why = row["explanation"]
        assert why["margin"] > 0
        assert why["segments"] / why["all_segments"] == pytest.approx(row["votes"][row["style"]])
        assert any(one["bars"] for one in why["reasons_for"]) and any(why["by_bar"])


def test_the_page_opens_with_the_verdicts_and_links_to_the_notation(scores, opened, tmp_path):
    model, new = scores
    (tmp_path / "<i>.krn").write_text("no music")
    paths = [
        new,
        new.with_name("known") / "plain/00.krn",
        new.with_name("known") / "plain/02.krn",
        tmp_path / "<i>.krn",
    ]
    found = api.classify(model, paths, explain=True, output=tmp_path / "report.html", together=True)
    with opened(None, PHONE) as page:
        first, *rows, last = page.locator(".verdicts tbody tr").all_inner_texts()
        assert "All together" in first and found.groups[0]["style"] in first
        assert "<i>.krn" in last and "skipped" in last
        assert sum("trained on" in row for row in rows) == 2
        page.click(".verdicts a:has-text('01.krn')")
        page.wait_for_function("() => document.querySelector('.piece[open] img')?.naturalWidth")
        assert "fifth" in page.inner_text(".piece[open] h4")
        with page.expect_download() as download:
            page.click(".piece[open] figcaption a")
        assert download.value.suggested_filename.startswith("01.krn bar")
        assert b"#d55e00" in download.value.path().read_bytes()
        row = next(row for row in found.files if row["file"].endswith("01.krn"))
        along = traces(page, page.get_attribute(".piece[open] .chart", "id"))
        assert {one["name"]: one["y"] for one in along} == row["passages"]["by_bar"]
        assert [len(one["x"]) for one in traces(page, "map")] == [8, 8, 4]


def test_a_performance_is_a_piano_roll_and_a_failure_costs_one_picture():
    piece = abc(TRIO)
    model, _ = described(piece, "22")
    good = example_of(Passage(piece, 0, 2), model, "pitch_min")
    free = good._replace(piece=replace(piece, first_second=60.0))
    bad = good._replace(piece=replace(piece, beats=np.full(2, np.nan)))
    picture = pictures([bad, good, free], np.inf)
    assert [(picture(one).place, bool(picture(one).svg)) for one in (bad, good, free)] == [
        ("bars 1-2", False),
        ("bars 1-2", True),
        ("1:00-1:04", True),
    ]


def test_no_label_moves_a_piece_on_the_map():
    points = np.random.default_rng(0).uniform(-1, 1, (60, 5)).astype(np.float32) * [9, 5, 1, 1, 1]
    first, second = (
        piece_map([Dot("", "ab"[at // n % 2]) for at in range(60)], points) for n in (1, 30)
    )
    np.testing.assert_array_equal(first.places, second.places)
    sizes = np.linalg.svd(points - points.mean(axis=0))[1] ** 2
    assert first.kept == pytest.approx(sizes[:2].sum() / sizes.sum(), abs=1e-3)
