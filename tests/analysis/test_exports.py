import csv
import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from stylegrid.analysis.plots.report import write_report
from stylegrid.analysis.tables.exports import export
from stylegrid.api import features, rank
from stylegrid.errors import InputError
from stylegrid.store.database import open_store
from stylegrid.store.results import load_results
from stylegrid.store.sweeps import find_sweep
from tests.analysis.conftest import ODD_STYLES, results, summary
from tests.tunes import write_corpus, write_midi

KEY = ["omega", "delta", "model", "classifier"]
SCORES = ["accuracy", "baseline", "balanced_accuracy", "melody_accuracy"]


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_every_format_holds_the_stored_scores_exactly(small, stylegrid, tmp_path):
    stored = [[getattr(one, name) for name in SCORES] for one in load_results(*small)]
    printed = list(csv.DictReader(io.StringIO(stylegrid("export", "--db", small.db).stdout)))
    assert list(printed[0]) == [*KEY, "segments", *SCORES, "reason"]
    assert [[float(row[name]) for name in SCORES] for row in printed] == stored
    assert {row["omega"] for row in printed} == {"1", "2", "4", "8", "whole"}
    assert {row["delta"] for row in printed} == {"0", "0.5", "1", "4"}
    assert {row["model"] for row in printed} == {"6", "10", "top-3"}
    for suffix in ("CSV", "json", "parquet", "db"):
        export(*small, tmp_path / f"out.{suffix}")
    assert read_csv(tmp_path / "out.CSV") == printed
    rows = json.loads((tmp_path / "out.json").read_text())
    assert [[row[name] for name in SCORES] for row in rows] == stored
    assert rows[0]["omega"] == "whole"
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), results(*small))
    assert results(*small)[SCORES].to_numpy().tolist() == stored
    with open_store(tmp_path / "out.db") as engine:
        assert summary(engine, find_sweep(engine)) == summary(*small)


def test_rows_per_fold_and_per_file_add_up_to_the_scores(small):
    whole = results(*small).set_index(KEY).sort_index()
    folds = results(*small, per="fold").groupby(KEY)
    assert set(folds.size()) == {20}
    for score in ("accuracy", "baseline"):
        assert np.allclose(folds[score].mean(), whole[score])
    files = results(*small, per="file")
    assert (files.predicted_calm + files.predicted_wild == files.segments * files.tests).all()
    means = files.groupby([*KEY, "style"])[["accuracy", "melody_accuracy"]].mean()
    assert np.allclose(means.groupby(KEY).mean(), whole[["balanced_accuracy", "melody_accuracy"]])


@pytest.mark.parametrize("per", ["experiment", "fold", "file"])
def test_an_experiment_without_a_score_has_empty_cells(swept, tmp_path, per):
    for number in range(4):
        notes = [(bar * 48, 48, 60 + bar * (number + 1) % 7) for bar in range(6)]
        write_midi(tmp_path / "slow" / "ab"[number % 2] / f"{number}.mid", notes)
    sweep = swept(tmp_path / "slow", omega=1, models=6, classifiers="nn")
    for suffix in ("csv", "json", "parquet"):
        export(*sweep, tmp_path / f"out.{suffix}", per)
    (row,) = read_csv(tmp_path / "out.csv")
    assert row["accuracy"] == ""
    assert row["reason"].startswith("no fold")
    assert json.loads((tmp_path / "out.json").read_text())[0]["accuracy"] is None
    assert pd.read_parquet(tmp_path / "out.parquet").accuracy.isna().all()
    assert summary(*sweep)["best"] is None


def test_names_stay_text_in_a_spreadsheet_and_exact_elsewhere(odd, tmp_path):
    export(*odd, tmp_path / "files.csv", "file")
    rows = read_csv(tmp_path / "files.csv")
    assert len(rows) == len(results(*odd, per="file"))
    assert not any(cell.startswith("=") for row in rows for cell in [*row, *row.values()])
    assert {row["style"] for row in rows} == {*ODD_STYLES, "'=1+1"} - {"=1+1"}
    export(*odd, tmp_path / "files.json", "file")
    rows = json.loads((tmp_path / "files.json").read_text())
    assert {row["style"] for row in rows} == set(ODD_STYLES)


@pytest.mark.parametrize(("write", "name"), [(export, "a.csv"), (write_report, "a.html")])
def test_the_database_is_never_overwritten(small, tmp_path, write, name):
    before = small.db.read_bytes()
    (tmp_path / name).symlink_to(small.db)
    for path in (small.db, tmp_path / name):
        with pytest.raises(InputError, match="being read"):
            write(*small, path)
    assert small.db.read_bytes() == before


def test_an_unknown_format_is_refused(small, stylegrid, tmp_path):
    done = stylegrid("export", "--db", small.db, "-o", "out.xlsx", status=2)
    assert "out.xlsx: the name must end in .csv" in done.stderr
    assert not list(tmp_path.iterdir())


def test_features_equal_the_reference(shared, stylegrid, tmp_path):
    corpus = shared / "corpora" / "paper-shaped"
    stylegrid("features", corpus, "--omega", 13, "--delta", 7, "--keys", "file", "-o", "out.csv")
    expected = pd.read_csv(shared / "expected" / "features-13-7.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), expected, rtol=0, atol=1e-8)


def test_features_of_one_file(tmp_path):
    write_midi(tmp_path / "a.mid", [(12 * beat, 12, 60 + beat) for beat in range(12)])
    table = features(tmp_path / "a.mid", 2, 0.5, "notes+pitch_min")
    assert table[["start_bar", "notes", "pitch_min"]].to_numpy().tolist() == [
        [0, 8, 60],
        [0.5, 8, 62],
        [1, 8, 64],
    ]
    assert features(tmp_path / "a.mid", "whole").notes.tolist() == [12]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"omega": "1-4"}, "one omega"),
        ({"omega": 2, "delta": "1-9"}, "one omega"),
        ({"omega": 2, "delta": 3}, "larger"),
        ({"omega": "whole", "delta": 3}, "not shifted"),
        ({"model": "top-3"}, "by fold"),
        ({"model": "23"}, "unknown model"),
    ],
)
def test_bad_options_are_refused(corpus, options, message):
    with pytest.raises(InputError, match=message):
        features(corpus, **options)


def test_a_table_of_labels_is_never_overwritten(corpus, stylegrid, tmp_path):
    labels = f"file,style\n{corpus / 'calm' / '00.mid'},calm\n"
    (tmp_path / "labels.csv").write_text(labels)
    assert "being read" in stylegrid("features", "labels.csv", "-o", "labels.csv", status=2).stderr
    assert (tmp_path / "labels.csv").read_text() == labels


def test_rank_is_welchs_statistic(corpus, stylegrid):
    from scipy.stats import ttest_ind

    ranked, table = rank(corpus, 4, 2, jobs=1), features(corpus, 4, 2, jobs=1)
    assert ranked.separability.is_monotonic_decreasing
    assert len(ranked) == 22
    for row in ranked.head(10).itertuples():
        calm, wild = (own[row.descriptor] for _, own in table.groupby("style"))
        assert row.separability == pytest.approx(abs(ttest_ind(calm, wild, equal_var=False)[0]))
        assert row.mean_wild == pytest.approx(wild.mean())
    lines = stylegrid("rank", corpus, "--omega", 4, "--delta", 2).stdout.splitlines()
    assert [line.split()[1] for line in lines[1:]] == ranked.descriptor.tolist()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_no_command_replaces_a_label_table_or_music(small, stylegrid, tmp_path, encoding):
    folder = write_corpus(tmp_path / "c", files=2)
    (folder / "mine.csv").write_text("Fauré;;\nFile;Style\ncalm/00.mid;calm\n", encoding)
    (tmp_path / "link.csv").symlink_to(folder / "calm/00.mid")
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    for name, cause in {"c/mine.csv": "label table", "link.csv": "music"}.items():
        with pytest.raises(InputError, match=cause):
            export(*small, tmp_path / name)
        assert cause in stylegrid("rank", "c", "-o", name, status=2).stderr
    stylegrid("features", "c", "-o", "c/labels.csv", status=2)
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


def test_our_own_tables_of_files_are_replaced(small, corpus, stylegrid, tmp_path):
    export(*small, tmp_path / "out.csv", "file")
    stylegrid("features", corpus, "-o", "out.csv")
    export(*small, tmp_path / "out.csv")
    assert read_csv(tmp_path / "out.csv")[0]["omega"] == "whole"


@pytest.mark.parametrize("redirection", [">&-", "| true"])
def test_an_export_that_nobody_reads(small, redirection):
    command = f"{sys.executable} -m stylegrid export --per file --db {small.db} {redirection}"
    errors = subprocess.run(command, shell=True, capture_output=True, text=True).stderr
    assert errors == "stylegrid: standard output is closed: give a file with -o\n" * (
        "&" in redirection
    )
