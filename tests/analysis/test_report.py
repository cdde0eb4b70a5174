from xml.etree import ElementTree

import pytest

from stylegrid import api
from stylegrid.analysis.evidence.gathering import gather_findings
from stylegrid.analysis.evidence.mistakes import mistakes
from stylegrid.analysis.plots import report_data
from stylegrid.analysis.plots.charts import by_width, classifier_colours
from stylegrid.analysis.plots.figures import save
from stylegrid.analysis.plots.report import _by_kind
from stylegrid.errors import InputError
from tests.analysis.conftest import (
    LAPTOP,
    ODD_FILE,
    ODD_STYLES,
    PHONE,
    figures,
    results,
    summary,
    traces,
)
from tests.plugin_packages import write_plugin
from tests.tunes import write_corpus


def test_the_controls_show_the_stored_scores(small, opened):
    table = results(*small)
    with opened(small) as page:
        assert page.inner_text(".figure b") == f"{summary(*small)['best']['corrected']:.0%}"
        own = table[(table.omega == 4) & (table.delta == 1)]
        assert traces(page, "plane")[0]["z"][1][2] == round(own.balanced_accuracy.mean(), 3)
        page.select_option("#plane-score", "accuracy")
        page.select_option("#plane-model", label="10")
        page.select_option("#plane-classifier", label="nn")
        own = table[(table.model == "10") & (table.classifier == "nn")].set_index(
            ["omega", "delta"]
        )
        plane = traces(page, "plane")[0]["z"]
        assert plane[1][2] == round(own.accuracy[4, 1], 3)
        assert plane[0][4] == round(own.accuracy[0, 0], 3)
        assert plane[2][0] is None

        page.select_option("#width-score", "melody_accuracy")
        own = table[(table.classifier == "bayes") & (table.delta == 1)].groupby("omega")
        curve = traces(page, "width")[0]
        assert curve["y"] == pytest.approx(own.melody_accuracy.mean().tolist(), abs=1e-4)
        deviations = own.melody_accuracy.std(ddof=0).tolist()
        assert curve["error_y"]["array"] == pytest.approx(deviations, abs=1e-4)

        page.select_option("#descriptor", label="the range (pitch_range)")
        assert "semitones" in page.text_content("#distribution")
        assert "95th percentile: " in traces(page, "distribution")[-1]["text"][0]
        page.select_option("#mistakes-of", index=1)
        assert [part.is_visible() for part in page.locator(".mistakes").all()] == [False, True]
        for suffix, start in [("png", b"\x89PNG"), ("svg", b"<svg")]:
            with page.expect_download() as download:
                page.click(f"[data-chart=plane][data-format={suffix}]")
            assert (saved := download.value.path().read_bytes()).startswith(start)
            assert download.value.suggested_filename.endswith(f"Success-rate-10-nn.{suffix}")
        assert b"<image" not in saved
        assert b"Success rate for model 10 and classifier nn" in saved
        assert b"The star is the best" in saved


def test_names_stay_text_on_a_phone(odd, opened):
    with opened(odd, PHONE) as page:
        assert page.title().startswith("</title><script>x()")
        assert page.locator("main img:not(figure img), main script").count() == 0
        assert set(page.locator("#map .legendtext").all_text_contents()) == set(ODD_STYLES)
        assert set(page.locator("#counts .legendtext").all_text_contents()) == set(ODD_STYLES)
        assert set(page.locator("#distribution .ytick").all_text_contents()) == set(ODD_STYLES)
        assert ODD_FILE in page.inner_text("#mistakes")
        page.locator("#files tbody button").first.click()
        assert page.locator("main img:not(figure img), main script").count() == 0
        assert "=1+1/<i>broken.mid" in page.inner_text("#corpus")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"omega": 4, "delta": 4, "models": 6, "classifiers": "nn"}, "1 experiment, 10 folds,"),
        ({"omega": "whole"}, "Which classifier works better?"),
        (
            {"omega": "1-3,whole", "keep": lambda rows: rows[11:28:2]},
            "9 of 70 experiments are done",
        ),
        ({"omega": "2-3", "keep": lambda rows: [rows[0], rows[-1]]}, "So far: "),
        ({"omega": 2, "keep": lambda _: []}, "No answer yet"),
    ],
)
def test_tiny_and_unfinished_sweeps(swept, opened, tmp_path, options, expected):
    with opened(swept(write_corpus(tmp_path / "four", files=2), **options), PHONE) as page:
        assert expected in page.inner_text("body")


@pytest.fixture(scope="module")
def many(swept, tmp_path_factory):
    styles = [f"style {n} " + "with a very long name " * (n == 3) * 4 for n in range(13)]
    folder = write_corpus(tmp_path_factory.mktemp("many"), [one.strip() for one in styles], 3, 12)
    (folder / "style 0" / "tune.sib").touch()
    classifiers = "nn,bayes,knn,nn-raw"
    return swept(
        folder, omega="2-4,whole", delta=2, models=6, classifiers=classifiers, folds="stratified"
    )


def test_the_planes_marks_follow_the_score_and_outlast_going_back(small, opened):
    own = results(*small).query("model == '10' and classifier == 'bayes'")
    with opened(small) as page:
        for kind, label in (("model", "10"), ("classifier", "bayes"), ("score", "Success rate")):
            page.select_option(f"#plane-{kind}", label=label)
        caption = page.inner_text("#plane-caption")
        assert caption.startswith("Success rate for model 10 and classifier bayes")
        assert f"best: {own.accuracy.max():.1%}" in caption
        assert not traces(page, "plane")[1]["x"] + traces(page, "plane")[2]["x"]
        page.select_option("#read-omega", label="4")
        page.focus("#read-delta")
        page.keyboard.press("ArrowDown")
        (expected,) = own.query("omega == 4 and delta == 1").accuracy
        assert f"Success rate: {expected:.1%}" in page.inner_text("#reading")
        page.goto("about:blank")
        page.go_back()
        shown = page.eval_on_selector("#plane-score", "menu => menu.selectedOptions[0].text")
        assert page.inner_text("#plane-caption").startswith(shown)
        page.evaluate("""document.getElementById("plane-model").value = 1;
            dispatchEvent(new Event("pageshow"))""")
        page.wait_for_selector("#plane-caption:has-text('model 10')")


@pytest.mark.parametrize("width", [LAPTOP, PHONE])
def test_many_styles_fit_after_the_window_is_resized(many, opened, width):
    with opened(many, 800) as page:
        page.select_option("#plane-score", "accuracy")
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function("""() => [...document.querySelectorAll(".chart")].every(chart => {
            const drawn = chart.querySelector("svg").getBoundingClientRect();
            return drawn.width === chart.clientWidth && drawn.height === chart.clientHeight;
        })""")
        assert page.evaluate(
            "[...document.querySelectorAll('.scroll')]"
            ".every(one => one.scrollWidth <= one.clientWidth + 1)"
        )
        assert len({one["line"]["color"] for one in traces(page, "counts")}) == 13
        assert len(page.locator("#distribution .ytick").all_text_contents()) == 13
        assert page.locator("#mistakes-of option").count() == 4
        assert "style 0/tune.sib" in page.inner_text(".cautions")
        page.set_viewport_size({"width": 800, "height": 800})
        page.wait_for_function("() => document.documentElement.scrollWidth <= 800")


def test_every_file_can_be_found_and_its_mistake_opened(many, opened):
    best = summary(*many)["best"]
    table = results(*many, "file").replace({"omega": {0: "whole"}})
    table = table[(table.classifier == best["classifier"]) & (table.omega == best["omega"])]
    worst = table.sort_values(["accuracy", "file"]).iloc[0]
    counts = worst.filter(like="predicted_")
    with opened(many) as page:
        assert (
            f"Showing 15 of 39 files. Of 39 tested, {(table.accuracy < 1).sum()} have"
            in page.inner_text("#file-count")
        )
        page.click("#more")
        page.click("#files thead >> text=File")
        page.click("#files thead >> text=File")
        assert page.locator("#files tbody th > :first-child").all_inner_texts()[::38] == [
            "style 12/02.mid",
            "style 0/00.mid",
        ]
        page.fill("#search", worst.file.upper())
        page.get_by_role("button", name=worst.file).click()
        told = page.inner_text(".opened")
        assert all(
            f"{n} {name.removeprefix('predicted_')}" in told for name, n in counts.items() if n
        )
        assert "What spoke most for" in told
        assert "with reasons" in page.inner_text("#files tbody th")
        page.wait_for_function("() => document.querySelector('.opened img').naturalWidth")


def test_the_table_of_a_large_corpus_keeps_the_mistakes(many, opened, monkeypatch):
    monkeypatch.setattr(report_data, "MOST_LISTED", 3)
    with opened(many) as page:
        told = page.inner_text("#file-count")
        assert "Showing 3 of 3 files. Of 39 tested" in told
        assert "leaves out 36 files" in told
        assert page.locator("#files tbody button").count() == 3


def test_a_drag_zooms_only_the_map_which_has_a_way_back(small, opened):
    def dragged(chart):
        page.locator(chart).scroll_into_view_if_needed()
        box = page.locator(chart).bounding_box()
        page.mouse.move(box["x"] + 300, box["y"] + 100)
        page.mouse.down()
        page.mouse.move(box["x"] + 400, box["y"] + 200, steps=3)
        page.mouse.up()

    def shown(chart):
        return page.eval_on_selector(chart, "chart => chart.layout.xaxis.range")

    with opened(small) as page:
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        assert page.evaluate("document.activeElement.tagName") == "NAV"
        before = shown("#plane"), shown("#map")
        dragged("#plane")
        dragged("#map")
        page.click("#map-reset")
        assert (shown("#plane"), shown("#map")) == before


def test_reasons_are_spread_over_styles_and_sources_and_any_can_be_asked_for(
    swept, opened, tmp_path, monkeypatch
):
    files = sorted(write_corpus(tmp_path / "tunes", ["one"], 48, 8).glob("*/*"))
    rows = [f"tunes/one/{file.name},{'ab'[at // 24]},s{at // 12}" for at, file in enumerate(files)]
    rows[-1] = f"tunes/one/{files[-1].name},?,s3"
    (tmp_path / "labels.csv").write_text("\n".join(["file,style,source", *rows]))
    sweep = swept(
        tmp_path / "labels.csv", omega="whole", models=22, classifiers="ridge", folds="stratified"
    )
    monkeypatch.setattr("stylegrid.analysis.evidence.mistakes._MOST_EXPLAINED", (4, 4))
    (found,) = mistakes(findings := gather_findings(*sweep))
    assert {findings.pieces[file].source for file in found.why} == {"s0", "s1", "s2", "s3"}
    with opened(sweep) as page:
        assert page.locator("#files tbody tr:nth-child(-n+4) mark").count() == 4
        page.locator("#files tbody button").nth(4).click()
        name = page.inner_text("#files [aria-expanded=true]")
        assert page.inner_text(".opened code").endswith(f"--explain='{name}'")
        assert [len(one["x"]) for one in traces(page, "map")] == [24, 23, 1]
        page.select_option("#map-colour", "sources")
        assert [one["name"] for one in traces(page, "map")] == ["s0", "s1", "s2", "s3", "doubtful"]
        assert files[-1].name in page.inner_text("main > :last-child .verdicts")
    monkeypatch.setattr("stylegrid.analysis.evidence.mistakes.NOTES_AT_ONCE", 0)
    (by_jobs,) = mistakes(findings)
    for file, (why, shown) in found.why.items():
        assert by_jobs.why[file][0]["margin"] == pytest.approx(why["margin"])
        assert len(by_jobs.why[file][1]) == len(shown)
    (found,) = mistakes(findings, [name])
    assert findings.study.names[next(iter(found.why))] == name
    with pytest.raises(InputError, match="no file 'tune' to explain"):
        api.report(tmp_path / "report.html", db=sweep.db, explain="tune")


def test_a_single_experiment_shows_only_what_it_supports(swept, corpus, opened):
    sweep = swept(corpus, omega="whole", models="ngrams", classifiers="ridge", name="50%_a&b")
    with opened(sweep, PHONE) as page:
        assert not page.locator("#windows, #comparisons, #best, #segments").count()
        assert "corrected" not in page.inner_text("#answers")
        assert page.locator("#headline .answer").bounding_box()["y"] < 700
        assert page.inner_text(".examples h4").lower().count("the top voice")
        assert page.locator(".examples img").count() == 6
        page.locator("abbr", has_text="balanced accuracy").first.focus()
        assert "every style the same" in page.inner_text("#meaning")
        term = page.locator("abbr").last
        term.evaluate("term => term.scrollIntoView(false) || term.focus()")
        page.wait_for_selector("#meaning.above")
        assert page.locator("#meaning").bounding_box()["height"] < term.bounding_box()["y"]
        page.keyboard.press("Escape")
        assert page.is_hidden("#meaning")
        text, latex = page.locator("#publish pre").all_text_contents()
        assert f"accuracy is {summary(*sweep)['best']['corrected']:.1%} (95% interval" in text
        assert r"(95\% interval" in latex
        assert "Wilson, E. B. (1927)" in latex
        page.locator(".copy").first.click()
        assert page.evaluate("getSelection().toString()").startswith("We analysed 26 pieces")


def test_an_unfinished_sweep_names_no_best_window(swept, corpus):
    found = summary(*swept(corpus, omega="1-6", keep=lambda rows: rows[:30]))
    answers = {one["topic"]: one["answer"] for one in found["answers"]}
    assert answers["window"] == "So far: Too early to say."


def test_repairs_go_by_kind_and_classifiers_keep_their_colours(small, many):
    files = {f"reduced {n:,} notes to a top line of 7": [f"{n}.mid"] for n in range(990, 1040)}
    assert {kind: len(own) for kind, own in _by_kind(files).items()} == {
        "reduced … notes to a top line of …": 50
    }
    first, second = (
        {one.name: one.colour for one in by_width(gather_findings(*sweep)).curves}
        for sweep in (small, many)
    )
    assert first.items() < second.items()
    assert len({*classifier_colours(["nn", *(f"knn:k={k}" for k in range(20))])}) == 21


def test_a_plug_in_need_not_be_installed(corpus, stylegrid, opened, tmp_path):
    source = "def last(segment):\n    return segment.duration[-1]"
    environment = write_plugin(tmp_path / "plugin", source, descriptors=["last"])
    grid = ["--omega", 2, "--delta", 2, "--models", "last", "--classifiers", "bayes"]
    stylegrid("sweep", corpus, *grid, "--jobs", 1, env=environment)
    stylegrid("report", "-o", "report.html")
    with opened(None) as page:
        page.locator("#files tbody button").first.click()
        assert "No reasons are shown: unknown model" in page.inner_text("#mistakes")


def test_the_whole_grid_is_small_and_stands_beside_the_paper(shared, swept, opened, tmp_path):
    sweep = swept(shared / "corpora" / "paper-shaped", keys="file")
    with opened(sweep) as page:
        assert (tmp_path / "report.html").stat().st_size < 8_000_000
        beside = " ".join(page.inner_text("#paper").split())
        for row in ["nn 83.3% 92.7% 77.5%", "94.0% 96.5%", "91.5% 91.3%", "8,985 9,445", "775 949"]:
            assert row in beside
        assert "another corpus" in beside
        assert "narrowest windows do worse" in page.inner_text("#answers")


def test_figures_are_saved_in_three_formats(odd, stylegrid, tmp_path):
    done = stylegrid("report", "--db", odd.db, "--figures", "out", "--model", 22)
    assert done.stderr.splitlines() == ["Report: stylegrid-report.html", "Figures: out"]
    starts = {".png": b"\x89PNG", ".svg": b"<?xml", ".pdf": b"%PDF"}
    saved = list((tmp_path / "out").iterdir())
    assert len(saved) == 21
    assert all(path.read_bytes().startswith(starts[path.suffix]) for path in saved)

    def texts(name):
        return {*ElementTree.parse(tmp_path / "out" / name).getroot().itertext()}

    assert set(ODD_STYLES) <= texts("segments.svg") & texts("confusion.svg") & texts("map.svg")
    assert {"Model 22, mean of 2 classifiers", "Shift δ (bars)"} <= texts("plane.svg")
    assert not [path for path in saved if b"<image" in path.read_bytes()]


def test_the_saved_plane_holds_the_chosen_scores(small):
    table = results(*small).set_index(["omega", "delta", "model", "classifier"])
    plane = figures(*small, "accuracy", 6, "bayes")["plane"].axes[0].collections[0].get_array()
    assert plane[2, 3] == table.accuracy[8, 4, "6", "bayes"]
    with pytest.raises(InputError, match="no classifier 'svm': it has bayes, nn"):
        figures(*small, classifier="svm")


def test_whole_melodies_alone_can_be_drawn(swept, corpus, tmp_path):
    drawn = figures(*swept(corpus, omega="whole"), "accuracy")
    assert "segments" not in drawn
    for name in ("plane", "width"):
        save(drawn[name], tmp_path / "figure.svg")
        assert ">whole<" in (tmp_path / "figure.svg").read_text("utf-8")
