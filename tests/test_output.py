import codecs
import os
import subprocess
import sys
from pathlib import Path

import pytest

from stylegrid import api
from stylegrid.analysis.tables.features import feature_table
from stylegrid.analysis.tables.output import TEXT, Table, write_table
from stylegrid.errors import InputError
from stylegrid.files import replacing
from stylegrid.music.making import ReadOptions
from stylegrid.store.database import connect, open_store
from tests.services import obeying_permissions
from tests.tunes import write_corpus, write_scores


def run(*arguments, stdout=subprocess.PIPE, **settings):
    command = [sys.executable, "-m", "stylegrid", *map(str, arguments)]
    env = {**os.environ, "PYTHONUNBUFFERED": "", **settings}
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=env, timeout=300)


@pytest.fixture
def features(tmp_path):
    corpus = write_corpus(tmp_path / "tunes", styles=("民謡", "fête"), files=2)
    return "features", corpus, "--omega", "whole"


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_pipe_gets_utf8_in_any_locale(features, encoding):
    assert "民謡/00.mid,民謡," in run(*features, PYTHONIOENCODING=encoding).stdout.decode()
    assert "ω" in run("sweep", "--help", PYTHONIOENCODING=encoding).stdout.decode()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_gets_one_line(features):
    for arguments in (features, ["--help"]):
        with Path("/dev/full").open("wb") as full:
            done = run(*arguments, stdout=full)
        assert done.returncode == 2
        assert done.stderr == b"stylegrid: the output: cannot be written: No space left on device\n"


def test_a_closed_pipe_ends_quietly(features):
    reader, writer = os.pipe()
    os.close(reader)
    done = run(*features, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    path = tmp_path / "private.csv"
    path.touch(0o600)
    with replacing(path) as scratch:
        scratch.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_an_error_names_the_file_and_not_its_scratch_copy(tmp_path):
    path = tmp_path / "sweep.db"
    with pytest.raises(InputError) as raised, replacing(path) as scratch, open_store(scratch):
        pass
    assert str(raised.value).startswith(f"{path}: ")


def errors_within_permissions(*arguments):
    command = [*obeying_permissions(), sys.executable, "-m", "stylegrid", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300).stderr


def test_a_read_only_file_is_not_replaced(features, tmp_path):
    path = tmp_path / "kept.csv"
    path.write_text("old")
    path.chmod(0o444)
    said = errors_within_permissions(*features, "-o", path)
    assert said == f"stylegrid: {path}: cannot be written: it is read-only\n"
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("train tunes -o a.model", "tunes/third"),
        ("train locked/tunes -o a.model", "locked/tunes"),
        ("summary --db locked/a.db", "locked/a.db"),
    ],
)
def test_what_may_not_be_looked_at_is_not_taken_for_absent(command, named, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (write_corpus(tmp_path / "tunes") / "third").symlink_to(tmp_path / "locked/tunes/calm")
    write_corpus(tmp_path / "locked/tunes", seed=1)
    (tmp_path / "locked").chmod(0)
    said = errors_within_permissions(*command.split())
    (tmp_path / "locked").chmod(0o700)
    assert said == f"stylegrid: {named}: cannot be opened: Permission denied\n"


@pytest.mark.parametrize(
    "db",
    ["me:secret@host/db", "postgress:/me:secret@host/db", "postgresql://me:secret@/db?port=x"],
)
def test_a_mistyped_url_keeps_its_password_out_of_the_output(db):
    with pytest.raises(InputError) as raised:
        connect(db)
    assert "secret" not in str(raised.value)


LABEL_TABLES = [
    "file,style,start_bar\na.mid,jazz,1\n",
    "file,style,start_bar,end_bar\na.mid,jazz,1,8\n",
    "file,style,start_bar,notes\na.mid,jazz,1,check the key\n",
    "file,style,melody_accuracy\na.mid,jazz,0.9\n",
    "fold,file,style,group,source,role,key\n0,a.mid,jazz,,,test,G\n",
    "My corpus\nFile;Style;start_bar;pitch_mean\na.mid;jazz;1;60\n",
    "file,style,style\na.mid,jazz,folk\n",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("text", LABEL_TABLES)
def test_a_label_table_is_not_replaced_whatever_its_other_columns(tmp_path, text, encoding):
    path = tmp_path / "mine.csv"
    path.write_text(text, encoding)
    with pytest.raises(InputError, match="is a label table"):
        write_table(Table({"a": TEXT}, []), path)
    assert path.read_text(encoding) == text


def test_our_own_tables_are_replaced(tmp_path):
    corpus, path, db = write_scores(tmp_path / "scores", 2), tmp_path / "out.csv", tmp_path / "s.db"
    api.sweep(corpus, omega="whole", models="6", classifiers="bayes", jobs=1, db=db)
    for per in ("split", "file", "fold", "experiment", "split"):
        api.export(path, per=per, db=db)
    for model in ("22", "notes", "broad+ngrams+vertical", "6"):
        options = ReadOptions(parts="all")
        write_table(feature_table(corpus, "whole", None, model, options), path)
    assert path.read_bytes().startswith(b"file,style,")


def test_a_label_table_is_written_so_that_excel_reads_its_accents(tmp_path):
    corpus = write_corpus(tmp_path, styles=("Fauré", "Dvořák"), files=2)
    api.labels(corpus, output=corpus / "labels.csv")
    assert (corpus / "labels.csv").read_bytes().startswith(codecs.BOM_UTF8 + b"file,style")
    assert set(api.inspect(corpus)["style"]) == {"Fauré", "Dvořák"}
