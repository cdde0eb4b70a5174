import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

from stylegrid.corpus.download import download, get_corpus, pinned_files


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.asked.append(path)
        if path not in self.server.files:
            self.send_error(404)
            return
        content = self.server.files[path]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        breaks = self.server.asked.count(path) <= self.server.breaks.get(path, 0)
        self.wfile.write(content[:3] if breaks else content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files, server.breaks, server.asked = {}, {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def served_at(row):
    return "/{repository}/{commit}/{path}".format(**row)


@pytest.fixture
def rows(mirror):
    """Three small files on the mirror."""
    rows = []
    for index, path in enumerate(["Am I Blue?/a #1.mxl", "Holmès,_A/’b.mxl", "100%25/c.mxl"]):
        content = path.encode() * 9
        row = {"file": f"jazz/{index}.mxl", "repository": "o/r", "commit": "c", "path": path}
        rows.append(row | {"sha256": hashlib.sha256(content).hexdigest()})
        mirror.files[served_at(row)] = content
    return rows


def test_odd_paths_arrive_once(mirror, rows, tmp_path):
    assert download(rows, tmp_path, mirror.url + "/") == download(rows, tmp_path, mirror.url) == {}
    assert [(tmp_path / row["file"]).read_bytes() for row in rows] == list(mirror.files.values())
    assert len(mirror.asked) == 3


def test_a_bad_transfer_leaves_no_file_and_the_next_run_mends_it(mirror, rows, tmp_path):
    whole = dict(mirror.files)
    mirror.files[served_at(rows[0])] = b"something else"
    mirror.breaks = {served_at(rows[1]): 3, served_at(rows[2]): 1}
    assert download(rows, tmp_path, mirror.url) == {
        "jazz/0.mxl": "the download does not match its checksum",
        "jazz/1.mxl": "the transfer broke off",
    }
    assert [file.name for file in (tmp_path / "jazz").iterdir()] == ["2.mxl"]
    mirror.files = whole
    assert download(rows, tmp_path, mirror.url) == {}


def test_an_edited_file_is_kept(mirror, rows, tmp_path):
    download(rows, tmp_path, mirror.url)
    (tmp_path / "jazz/0.mxl").write_text("corrected")
    assert "was kept" in download(rows, tmp_path, mirror.url)["jazz/0.mxl"]
    assert (tmp_path / "jazz/0.mxl").read_text() == "corrected"


def test_the_command_builds_the_real_corpus(shared, mirror, stylegrid, tmp_path):
    files = pinned_files("jazz-classical")
    scores = shared / "corpora/scores"
    mirror.files = {served_at(row): (scores / row["file"]).read_bytes() for row in files}
    done = stylegrid("corpus", "get", "jazz-classical", "-o", "got", "--mirror", mirror.url)
    assert "Terms: CC0" in done.stdout
    assert "Terms: CC0" in (tmp_path / "got/SOURCES.md").read_text("utf-8")
    got = [(tmp_path / "got" / row["file"]).read_bytes() for row in files]
    assert (len(got), got) == (110, list(mirror.files.values()))


def test_the_command_tells_what_failed(mirror, stylegrid):
    env = {"STYLEGRID_MIRROR": mirror.url}
    failed = stylegrid("corpus", "get", "jazz-classical", env=env, status=1).stderr
    assert "and 107 more: the server answered 404" in failed
    assert "choose from jazz-classical" in stylegrid("corpus", "get", "x", env=env, status=2).stderr


def test_a_server_that_is_down(mirror, rows, tmp_path):
    mirror.shutdown()
    mirror.server_close()
    assert set(download(rows, tmp_path, mirror.url).values()) == {"the server cannot be reached"}


@pytest.mark.parametrize("name", ["renaissance", "performances"])
def test_a_corpus_with_label_tables_arrives_as_the_reference_has_it(shared, mirror, tmp_path, name):
    reference, rows = shared / "corpora" / name, pinned_files(name)
    shutil.copytree(reference, tmp_path / name, ignore=shutil.ignore_patterns("*.csv", "*.md"))
    (tmp_path / name / rows[-1]["file"]).unlink()
    mirror.files[served_at(rows[-1])] = (reference / rows[-1]["file"]).read_bytes()
    assert get_corpus(name, tmp_path / name, mirror=mirror.url) == {}
    for table in reference.glob("*.csv"):
        assert (tmp_path / name / table.name).read_text() == table.read_text()
