from contextlib import contextmanager
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

from stylegrid.analysis.plots.figures import save
from stylegrid.analysis.plots.report import write_report
from stylegrid.errors import InputError
from tests.analysis.conftest import ODD_FILE, ODD_STYLES, figures, results, summary
from tests.plugin_packages import write_plugin
from tests.services import program
from tests.tunes import write_corpus

LAPTOP, PHONE = 1280, 375


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )


@pytest.fixture
def opened(browser, tmp_path):
    """A sweep's report in Chromium. It must log nothing, fetch nothing and fit the width."""

    @contextmanager
    def open_report(sweep, width=LAPTOP):
        path = tmp_path / "report.html"
        if sweep:
            write_report(*sweep, path)
        page, noise, requests = browser.new_page(viewport={"width": width, "height": 800}), [], []
        for event in ("console", "pageerror"):
            page.on(event, noise.append)
        page.on("dialog", lambda dialog: noise.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert not noise
        assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [
            path.as_uri()
        ]
        assert not {"nan", "nan%", "NaN%", "None", "undefined"} & {*page.inner_text("body").split()}
        page.close()

    return open_report


def traces(page, chart):
    return page.evaluate("id => document.getElementById(id).data", chart)


def test_the_controls_show_the_stored_scores(small, opened):
    table = results(*small)
    with opened(small) as page:
        assert page.inner_text("#answers .answer") == summary(*small)["answers"][0]["answer"]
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

        page.select_option("#descriptor", label="notes")
        assert "notes (count)" in page.text_content("#distribution")
        page.select_option("#mistakes-of", index=1)
        assert [part.is_visible() for part in page.locator(".mistakes").all()] == [False, True]
        for suffix, start in [("png", b"\x89PNG"), ("svg", b"<svg")]:
            with page.expect_download() as download:
                page.click(f"[data-chart=plane][data-format={suffix}]")
            assert download.value.path().read_bytes().startswith(start)


def test_names_stay_text_on_a_phone(odd, opened):
    with opened(odd, PHONE) as page:
        assert page.title().startswith("</title><script>x()")
        assert page.locator("main img, main script").count() == 0
        assert set(page.locator("#counts .legendtext").all_text_contents()) == set(ODD_STYLES)
        assert set(page.locator("#distribution .xtick").all_text_contents()) == set(ODD_STYLES)
        assert ODD_FILE in page.inner_text("#mistakes")
        assert "=1+1/<i>broken.mid" in page.inner_text("#corpus")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"omega": 4, "delta": 4, "models": 6, "classifiers": "nn"}, "the one experiment"),
        ({"omega": "whole"}, "Only whole melodies have scores"),
        (
            {"omega": "1-3,whole", "keep": lambda rows: rows[11:28:2]},
            "9 of 70 experiments are done",
        ),
        ({"omega": "2-3", "keep": lambda rows: [rows[0], rows[-1]]}, "Too few experiments"),
        ({"omega": 2, "keep": lambda _: []}, "No answer yet"),
    ],
)
def test_tiny_and_unfinished_sweeps(swept, opened, tmp_path, options, expected):
    with opened(swept(write_corpus(tmp_path / "four", files=2), **options), PHONE) as page:
        assert expected in page.inner_text("body")


def test_a_plug_in_need_not_be_installed(corpus, stylegrid, opened, tmp_path):
    source = "def last(segment):\n    return segment.duration[-1]"
    environment = write_plugin(tmp_path / "plugin", source, descriptors=["last"])
    grid = ["--omega", 2, "--delta", 2, "--models", "last", "--classifiers", "bayes"]
    stylegrid("sweep", corpus, *grid, "--jobs", 1, env=environment)
    stylegrid("report", "-o", "report.html")
    with opened(None) as page:
        assert "Their bars are not shown: unknown model" in page.inner_text("#mistakes")
        assert page.locator(".files li").count() == 8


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
    assert len(saved) == 18
    assert all(path.read_bytes().startswith(starts[path.suffix]) for path in saved)

    def texts(name):
        return {*ElementTree.parse(tmp_path / "out" / name).getroot().itertext()}

    assert set(ODD_STYLES) <= texts("segments.svg") & texts("confusion.svg")
    assert {"Model 22, mean of 2 classifiers", "Shift δ (bars)"} <= texts("plane.svg")


def test_the_saved_plane_holds_the_chosen_scores(small):
    table = results(*small).set_index(["omega", "delta", "model", "classifier"])
    plane = figures(*small, "accuracy", 6, "bayes")["plane"].axes[0].images[0].get_array()
    assert plane[2, 3] == table.accuracy[8, 4, "6", "bayes"]
    with pytest.raises(InputError, match="no classifier 'svm': it has bayes, nn"):
        figures(*small, classifier="svm")


def test_whole_melodies_alone_can_be_drawn(swept, corpus, tmp_path):
    drawn = figures(*swept(corpus, omega="whole"), "accuracy")
    assert "segments" not in drawn
    for name in ("plane", "width"):
        save(drawn[name], tmp_path / "figure.svg")
        assert ">whole<" in (tmp_path / "figure.svg").read_text("utf-8")
