"""What browsers do differently: going back, saving and copying."""

import pytest
from selenium import webdriver
from selenium.webdriver.support.ui import Select, WebDriverWait

from stylegrid.analysis.plots.report import write_report
from tests.services import program


@pytest.fixture
def firefox(tmp_path):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(tmp_path))
    # Or it would keep the page alive, and not have to restore the menus.
    options.set_preference("browser.sessionhistory.max_total_viewers", 0)
    options.set_preference("dom.events.testing.asyncClipboard", True)
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield driver


def test_going_back_saving_and_copying(small, firefox, tmp_path):
    def one(selector):
        return firefox.find_element("css selector", selector)

    def saved(pattern):
        def whole(_):
            texts = (path.read_text("utf-8") for path in tmp_path.glob(pattern))
            return next((text for text in texts if text.rstrip().endswith("</svg>")), None)

        return wait.until(whole)

    wait = WebDriverWait(firefox, 30, 0.1)
    write_report(*small, tmp_path / "report.html")
    firefox.get((tmp_path / "report.html").as_uri())
    Select(one("#plane-score")).select_by_value("accuracy")
    firefox.get("about:blank")
    firefox.back()
    shown = Select(one("#plane-score")).first_selected_option.text
    wait.until(lambda _: one("#plane-caption").text.startswith(shown))

    one(".copy").click()
    copied = firefox.execute_script("return navigator.clipboard.readText()")
    assert copied.startswith("We analysed 26 pieces")
    wait.until(lambda _: one("figure img").get_property("naturalWidth"))
    for link in ("figure a", "[data-chart=map][data-format=svg]"):
        firefox.execute_script("arguments[0].click()", one(link))
    assert 'class="note"' in saved("*mid bar*.svg")
    assert "proves" in saved("*-map.svg")
