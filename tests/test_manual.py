"""The manual's links lead somewhere, and its Python runs as it is written."""

import re
from pathlib import Path

import pytest

from stylegrid import api
from tests.tunes import write_corpus

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def python_of(page):
    return re.findall(r"(?s)```python\n(.*?)```", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^:#)]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("page", list(filter(python_of, PAGES)), ids=lambda page: page.name)
def test_a_pages_python_runs(page, tmp_path, monkeypatch):
    write_corpus(tmp_path / "melodies", files=3)
    write_corpus(tmp_path, ("new",), files=1, seed=1)
    monkeypatch.chdir(tmp_path)
    exec("\n".join(python_of(page)), {"__name__": "__main__"})

    status = api.status()
    assert status["done"] == status["total"] > 0
