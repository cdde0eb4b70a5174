import os
import subprocess
import sys
from pathlib import Path

import pytest

from stylegrid.errors import InputError
from stylegrid.files import replacing
from stylegrid.store.database import connect, open_store
from tests.services import program
from tests.tunes import write_corpus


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


def test_a_read_only_file_is_not_replaced(features, tmp_path):
    path = tmp_path / "kept.csv"
    path.write_text("old")
    path.chmod(0o444)
    # Root may write anything, unless it gives that up.
    bound = [program("setpriv"), "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
    command = [*bound, sys.executable, "-m", "stylegrid", *features, "-o", path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.stderr == f"stylegrid: {path}: cannot be written: it is read-only\n"
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    "db",
    ["me:secret@host/db", "postgress:/me:secret@host/db", "postgresql://me:secret@/db?port=x"],
)
def test_a_mistyped_url_keeps_its_password_out_of_the_output(db):
    with pytest.raises(InputError) as raised:
        connect(db)
    assert "secret" not in str(raised.value)
