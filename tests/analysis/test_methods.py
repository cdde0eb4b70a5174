"""What the summary and the methods paragraph say was done."""

import shutil
import subprocess

import pytest

from stylegrid import api
from stylegrid.analysis.text import methods
from stylegrid.analysis.text.summary import summary_text
from tests.services import program
from tests.tunes import write_corpus

LONG = "a_very_long_name_for_a_model"


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    corpus = write_corpus(tmp_path_factory.mktemp("tunes"), styles=("Dvořák & co", "Бах"))
    shutil.copy(corpus / "Бах/00.mid", corpus / "Бах/again.mid")
    (corpus / "Бах/empty.mid").touch()
    grid = {
        "omega": "4,16,64",
        "delta": "2,8",
        "models": f"6,{LONG}=22",
        "classifiers": "bayes,knn:k=3",
    }
    api.sweep(
        corpus, **grid, folds="stratified", repeats=3, keys="file", db=corpus / "s.db", jobs=1
    )
    return api.summary(db=corpus / "s.db")


@pytest.mark.parametrize(
    "words",
    [
        "ω = 4, 16 and 64 bars, shifted by δ = 2 and 8 bars (5 of those pairs)",
        f"models 6 and {LONG} with the classifiers bayes and knn:k=3",
        "3 repeats of 10 folds",
        "seeds 0 to 2",
        "1 group of copies (2 pieces)",
        "2/(e − 1) times the variance",
        "resamples of the groups",
        "left out 1 other file",
        "key was always kept",
        "A shallow description framework for musical style recognition",
    ],
)
def test_the_methods_say_enough_to_repeat_the_study(found, words):
    assert words in methods.as_text(found)


def test_the_latex_fits_the_page_and_says_what_cyrillic_needs(found, tmp_path):
    latex = methods.as_latex(found)
    assert latex.startswith("% Some names have letters that pdfLaTeX lacks")
    body = latex.replace("Бах", "Bach")
    (tmp_path / "a.tex").write_text(
        f"\\documentclass{{article}}\\begin{{document}}\n{body}\\end{{document}}", "utf-8"
    )
    command = [program("pdflatex"), "-interaction=nonstopmode", "a.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert b"Overfull" not in done.stdout


def test_a_summary_of_one_window_and_no_groups_claims_no_more(tmp_path):
    corpus, db = write_corpus(tmp_path / "tunes"), tmp_path / "s.db"
    api.sweep(corpus, omega="8,whole", delta=8, models=6, classifiers="bayes", db=db, jobs=1)
    found = api.summary(db=db)
    text = " ".join(summary_text(found).split())
    assert "with pieces held out" in text
    assert text.count("That assumes") == 1
    assert not any(words in text for words in ("Over all", "best window,", "Averaged over"))
    assert not methods.as_latex(found).startswith("%")
