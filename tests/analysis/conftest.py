import json
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import sync_playwright
from sqlalchemy import Engine

from benchmarks.plans import plan_of
from stylegrid.analysis.evidence.gathering import gather_findings
from stylegrid.analysis.plots.figures import draw
from stylegrid.analysis.plots.report import write_report
from stylegrid.analysis.summary import summarise
from stylegrid.analysis.tables.exports import result_table
from stylegrid.analysis.tables.output import data_frame
from stylegrid.corpus.reading import read_corpus
from stylegrid.music.making import ReadOptions
from stylegrid.scheduler.plan import register
from stylegrid.scheduler.settings import make_settings
from stylegrid.store.database import open_store
from stylegrid.store.results import save_results
from stylegrid.store.sweeps import Sweep
from tests.analysis.simulation import results_of
from tests.services import program
from tests.tunes import write_corpus

LAPTOP, PHONE = 1280, 375
ODD_STYLES = ("<script>alert(1)<", "=1+1", "_$\\x$ <b>&amp;%{x}", "ジャズ")
ODD_FILE = "<img src=x onerror=alert(1)>.mid"


class Swept(NamedTuple):
    engine: Engine
    sweep: Sweep

    @property
    def db(self):
        return Path(self.engine.url.database)


def results(engine, sweep, per="experiment"):
    return data_frame(result_table(engine, sweep, per))


def summary(engine, sweep):
    return json.loads(json.dumps(summarise(gather_findings(engine, sweep)), allow_nan=False))


def figures(engine, sweep, *view, **named):
    return draw(gather_findings(engine, sweep), *view, **named)


@pytest.fixture(scope="session")
def swept(tmp_path_factory):
    """Sweep in this process. `keep` may drop or change the results before they are stored."""
    with ExitStack() as stack:

        def run(corpus, keep=list, db=None, **options):
            plan = plan_of(make_settings(corpus, **options))
            db = db or tmp_path_factory.mktemp("swept") / "results.db"
            engine = stack.enter_context(open_store(db, create=True))
            sweep = register(engine, plan)
            if results := keep(results_of(plan.study, plan.corpus.pieces, plan.grid)):
                save_results(engine, sweep.study, results)
            return Swept(engine, sweep)

        yield run


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("tunes"), files=13)


@pytest.fixture(scope="session")
def small(swept, corpus):
    return swept(corpus, omega="1,2,4,8,whole", delta="0.5,1,4", models="6,10,top-3", repeats=2)


@pytest.fixture(scope="session")
def odd(swept, tmp_path_factory):
    """Four styles, and names that a browser, a spreadsheet or Matplotlib might run."""
    folder = write_corpus(tmp_path_factory.mktemp("odd"), ODD_STYLES, files=5)
    for style in ODD_STYLES:
        for number, file in enumerate(sorted((folder / style).iterdir())):
            file.rename(file.with_name(f"{number}\r{ODD_FILE}"))
    (folder / "=1+1" / "<i>broken.mid").write_bytes(b"not music")
    return swept(folder, omega="1,2", models="6,22", name="</title><script>x()")


@pytest.fixture(scope="session")
def paper_corpus(shared):
    return read_corpus(shared / "corpora" / "paper-shaped", ReadOptions("file", 1))


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )


@pytest.fixture
def opened(browser, tmp_path):
    """A sweep's report, or else report.html. It must log and fetch nothing, and fit the width."""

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
        assert {url for url in requests if not url.startswith(("data:", "blob:"))} == {
            path.as_uri()
        }
        assert not {"nan", "nan%", "NaN%", "None", "undefined"} & {*page.inner_text("body").split()}
        page.close()

    return open_report


def traces(page, chart):
    return page.evaluate("id => document.getElementById(id).data", chart)
