import json
import shlex
import shutil
from dataclasses import replace

import pytest

from stylegrid.corpus.reading import list_corpus
from stylegrid.scheduler import workload
from stylegrid.scheduler.launch import _find_finished, run_sweep
from stylegrid.scheduler.plan import make_grid
from stylegrid.scheduler.settings import Settings
from stylegrid.store.database import open_store
from stylegrid.store.sweeps import find_sweep
from tests.tunes import write_midi


def find_finished(settings, db):
    files = list_corpus(settings.corpus, settings.read_options())
    return _find_finished(settings, make_grid(settings), files, db)


def test_a_sweep_closes_with_its_findings(stylegrid, corpus, stored):
    (corpus / "calm/broken.mid").write_text("not music")
    done = stylegrid("sweep", "tunes", "--omega", "2-3")
    results = stored()
    best = max(results, key=lambda result: result.balanced_accuracy)
    nn = [result.accuracy for result in results if result.classifier == "nn"]
    assert "50 of 50 experiments done, 0 failed. 12 files read, 1 skipped" in done.stdout
    assert f"{best.window}, model {best.model}, {best.classifier}" in done.stdout
    assert f"(baseline {best.baseline:.1%})" in done.stdout
    assert f"{sum(nn) / len(nn):.1%}\n" in done.stdout
    assert "calm/broken.mid" in done.stderr
    assert "50 / 50 experiments" in done.stderr


def test_results_do_not_depend_on_how_work_is_shared(corpus, stored, tmp_path, monkeypatch):
    settings = Settings(corpus, omega="1-4", delta="0.5,1,3", models="6,22,top-3")
    run_sweep(settings, tmp_path / "one.db", jobs=1)
    run_sweep(settings, tmp_path / "two.db", jobs=2)
    monkeypatch.setattr(workload.Workload, "is_huge", lambda *_: True)
    run_sweep(settings, tmp_path / "by-fold.db", jobs=3)
    assert len(stored("one.db")) == 60
    assert stored("one.db") == stored("two.db") == stored("by-fold.db")


def test_a_wider_grid_computes_only_what_is_new(stylegrid, corpus, stored):
    stylegrid("sweep", "tunes", "--omega", "2", "--models", "7")
    assert "experiments" not in stylegrid("sweep", "tunes", "--omega", "2", "--models", "7").stderr
    assert "| 4 / 50 experiments" in stylegrid("sweep", "tunes", "--omega", "2-3").stderr
    stylegrid("sweep", "tunes", "--omega", "2-3", "--db", "fresh.db")
    assert stored() == stored("fresh.db")

    stylegrid("delete", "tunes-2")
    listed = json.loads(stylegrid("list", "--json").stdout)
    assert [(one["name"], one["state"], one["done"]) for one in listed] == [("tunes", "done", 4)]


def test_a_changed_file_gets_no_old_result(corpus, stored, tmp_path):
    settings = Settings(corpus, omega=2, delta=2)
    first = run_sweep(settings, tmp_path / "stylegrid.db")
    write_midi(corpus / "calm/00.mid", [(12 * i, 12, 60 + i % 5) for i in range(400)])
    second = run_sweep(settings, tmp_path / "stylegrid.db")
    assert stored(name=first.name)[0].segments < stored(name=second.name)[0].segments


@pytest.mark.parametrize(
    "change",
    [{}, {"seed": 1}, {"folds": "stratified"}, {"repeats": 2}, {"keys": "estimate"}, {"name": "b"}],
)
def test_only_the_same_settings_find_a_finished_sweep(corpus, tmp_path, change):
    settings = Settings(corpus, omega=2, delta=2)
    run_sweep(settings, tmp_path / "a.db")
    assert bool(find_finished(replace(settings, **change), tmp_path / "a.db")) == (not change)


@pytest.mark.parametrize("change", ["move", "add", "group"])
def test_only_the_same_files_find_a_finished_sweep(corpus, tmp_path, change):
    settings = Settings(corpus, omega=2, delta=2)
    run_sweep(settings, tmp_path / "a.db")
    files = sorted(path.relative_to(corpus) for path in corpus.glob("*/*"))
    if change == "move":
        (corpus / "calm/05.mid").rename(corpus / "wild/-.mid")
    elif change == "add":
        (corpus / "calm/empty.mid").touch()
    else:
        rows = [f"{file},{file.parent},{file.stem}" for file in files]
        (corpus / "labels.csv").write_text("\n".join(["file,style,group", *rows]))
    assert not find_finished(settings, tmp_path / "a.db")
    sweep = run_sweep(settings, tmp_path / "a.db")
    assert find_finished(settings, tmp_path / "a.db").name == sweep.name


def test_a_toml_file_and_the_stored_command_give_the_same_sweep(
    stylegrid, corpus, stored, tmp_path
):
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper/sweep.toml").write_text(
        '\ufeffcorpus = "../tunes"\nomega = [4, "whole"]\ndelta = 0.5\nseed = 3\n'
        'keys = "estimate"\n'
        'models = [6, "mine=notes+silences"]\nclassifiers = "nn,knn:k=3/5"\nfolds = "stratified"\n',
        encoding="utf-8",
    )
    stylegrid("sweep", "paper/sweep.toml", "--seed", "4")
    with open_store(tmp_path / "stylegrid.db") as engine:
        provenance = find_sweep(engine).provenance
    assert (provenance["settings"]["seed"], provenance["settings"]["keys"]) == (4, "estimate")
    stylegrid(*shlex.split(provenance["command"])[1:], "--db", "again.db")
    assert len(stored()) == 12
    assert stored() == stored("again.db")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nowhere", "nowhere"),
        ("single", "style"),
        ("lonely", "wild"),
        ("tunes --omega 9-3", "runs backwards"),
        ("tunes --models 11", "unknown model or descriptor '11'"),
        ("tunes --models top-23", "22 descriptors"),
        ("tunes --models a=notes,a=silences", "two models are named 'a'"),
        ("tunes --classifiers oracle", "unknown classifier 'oracle'"),
        ("tunes --classifiers knn:k=0", "k must be"),
        ("tunes --classifiers svm:C=-1", "'C' parameter"),
        ("tunes --classifiers nn:k=3", "no parameters"),
        ("tunes --repeats 0", "repeats must be"),
        ("tunes --db typo.toml", "typo.toml: file is not a database"),
        ("tunes --jobs 0", "--jobs"),
        ("typo.toml", "typo.toml: unknown setting 'omgea'"),
        ("broken.toml", "broken.toml: not TOML"),
    ],
)
def test_bad_input_gets_one_line(stylegrid, corpus, tmp_path, arguments, cause):
    for folder in ("single", "lonely"):
        shutil.copytree(corpus / "calm", tmp_path / folder / "calm")
    write_midi(tmp_path / "lonely/wild/only.mid", [(0, 12, 60), (12, 12, 61)])
    (tmp_path / "typo.toml").write_text('corpus = "tunes"\nomgea = 4')
    (tmp_path / "broken.toml").write_text("corpus = tunes")
    done = stylegrid("sweep", *arguments.split(), status=2)
    assert len(done.stderr.splitlines()) == 1
    assert cause in done.stderr
    assert not (tmp_path / "stylegrid.db").exists()
