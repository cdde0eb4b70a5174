from stylegrid.analysis.folder import write_folder
from stylegrid.analysis.plots import report
from stylegrid.scheduler.launch import run_sweep
from stylegrid.scheduler.settings import Settings
from stylegrid.store.database import open_store


def test_files_replace_only_the_same_sweeps(tunes, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "write_report", lambda engine, sweep, path: path.touch())
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "a-b.csv").write_text("the user's own")

    def written(db, seed):
        settings = Settings(tunes, name="../a/b", omega="4", delta="4", models="6", seed=seed)
        sweep = run_sweep(settings, tmp_path / db, jobs=1, progress=False)
        with open_store(tmp_path / db) as engine:
            return [path.name for path in write_folder(engine, sweep, folder)]

    assert written("1.db", 0) == written("1.db", 0) == ["a-b-2.db", "a-b-2.csv", "a-b-2.html"]
    assert written("2.db", 1)[0] == "a-b-3.db"
    assert (folder / "a-b.csv").read_text() == "the user's own"


def test_a_folder_that_cannot_be_written_is_refused_before_the_sweep(stylegrid, tunes, tmp_path):
    (tmp_path / "file").touch()
    assert "cannot be written" in stylegrid("sweep", tunes, "-o", "file/out", status=2).stderr
    assert not (tmp_path / "stylegrid.db").exists()
