"""The values of an independent implementation of the method, on real music."""

import csv
import json
from pathlib import Path

import pytest

from stylegrid import api
from stylegrid.corpus.reading import read_corpus
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.paper import MODELS
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.window import Window
from stylegrid.experiment.cross_validation import make_folds
from stylegrid.experiment.result import SCORES
from stylegrid.music.making import ReadOptions
from stylegrid.scheduler.launch import run_sweep
from stylegrid.scheduler.settings import Settings
from stylegrid.store.database import open_store
from stylegrid.store.results import load_results
from tests.tunes import described, write_midi


def expected(shared, name):
    with (shared / "expected" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def pieces(shared):
    return read_corpus(shared / "corpora/paper-shaped", ReadOptions(keys="file")).pieces


def test_folds(shared, pieces):
    tested = {
        (fold, pieces[file].name) for fold, file in zip(*make_folds(pieces).nonzero(), strict=True)
    }
    assert tested == {(int(row["fold"]), row["file"]) for row in expected(shared, "folds.csv")}


def test_descriptors(shared, pieces):
    rows = expected(shared, "features-13-7.csv")
    segments = cut(Notes(pieces), Window(13, 7))
    assert [pieces[file].name for file in segments.piece] == [row["file"] for row in rows]
    assert segments.start_bar.tolist() == [int(row["start_bar"]) for row in rows]
    assert list(MODELS["22"]) == list(rows[0])[3:]
    for name, column in zip(MODELS["22"], described(pieces, "22", Window(13, 7)).T, strict=True):
        assert column == pytest.approx([float(row[name]) for row in rows], abs=1e-8), name


def test_results(shared, tmp_path):
    rows = expected(shared, "results.csv")
    omega, delta = ({row[key] for row in rows} for key in ("omega", "delta"))
    settings = Settings(shared / "corpora/paper-shaped", omega=omega, delta=delta, keys="file")
    sweep = run_sweep(settings, tmp_path / "results.db")
    with open_store(tmp_path / "results.db") as engine:
        results = {result[:4]: result for result in load_results(engine, sweep)}
    assert len(rows) == 90
    for row in rows:
        result = results[int(row["omega"]), int(row["delta"]), row["model"], row["classifier"]]
        for name in ("segments", *SCORES):
            assert getattr(result, name) == pytest.approx(float(row[name]), abs=1e-8), (row, name)


def test_generated_melodies_give_the_stored_results(tmp_path):
    """This needs no corpus. The first release wrote the file: never regenerate it."""
    fixture = json.loads(Path(__file__).with_name("generated-reference.json").read_text())
    for name, notes in fixture["notes"].items():
        write_midi(tmp_path / "tunes" / name, notes)
    api.sweep(tmp_path / "tunes", db=tmp_path / "a.db", **fixture["options"])
    found = api.results(db=tmp_path / "a.db").drop(columns="reason")
    assert found.to_numpy().tolist() == fixture["results"]
