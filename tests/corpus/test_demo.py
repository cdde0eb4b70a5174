import importlib.util
from pathlib import Path

import pytest

from stylegrid.corpus import demo
from stylegrid.corpus.reading import read_corpus
from stylegrid.errors import InputError

music21 = pytest.importorskip("music21")


@pytest.fixture
def small(tmp_path, monkeypatch):
    monkeypatch.setenv("STYLEGRID_CACHE", str(tmp_path))
    monkeypatch.setattr(demo, "_CLASSICAL", ["mozart/k80/movement3.mxl", "corelli/*/*.xml"])
    monkeypatch.setattr(demo, "_TUNE_BOOKS", {"aird": ("airdsAirs/book1.abc", 2)})


def test_the_selection_is_55_melodies_a_style():
    library = Path(music21.__file__).parent / "corpus"
    for sources in (demo._classical(library), demo._folk(library)):
        assert len({source.name for source in sources}) == 55


def test_it_is_built_once_and_again_if_a_file_is_lost(small):
    folder = demo.demo_corpus(jobs=1)
    corpus = read_corpus(folder)
    assert [piece.style for piece in corpus.pieces] == ["classical"] * 2 + ["folk"] * 2
    assert (corpus.facts[0]["key"], corpus.facts[0]["bars"]) == ("F major", 19)
    assert demo.CREDIT in (folder / "SOURCES.md").read_text("utf-8")
    built = folder.stat().st_ino
    assert demo.demo_corpus().stat().st_ino == built
    (folder / corpus.pieces[0].name).unlink()
    assert read_corpus(demo.demo_corpus(jobs=1)).facts == corpus.facts


def test_an_interrupted_build_leaves_nothing(small, tmp_path, monkeypatch):
    def interrupted(sources, library, folder, jobs):
        (folder / "folk").mkdir(parents=True)
        raise KeyboardInterrupt

    monkeypatch.setattr(demo, "_build", interrupted)
    with pytest.raises(KeyboardInterrupt):
        demo.demo_corpus()
    assert list(tmp_path.glob("*/*")) == []


def test_without_music21_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[music21\]"'):
        demo.demo_corpus()
