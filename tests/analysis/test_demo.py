from click.testing import CliRunner

from stylegrid.cli.sweeps import demo as command
from stylegrid.scheduler import demo
from tests.tunes import write_corpus


def test_the_demo_ends_with_a_heat_map_and_a_report(tmp_path, monkeypatch, caplog):
    # Building the real corpus is slow, and has tests of its own.
    monkeypatch.setattr(demo, "demo_corpus", lambda _: write_corpus(tmp_path / "tunes", files=2))
    monkeypatch.setenv("STYLEGRID_BROKER", "not a broker")
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(command, ["--jobs", "1"], catch_exceptions=False)
    assert done.exit_code == 0
    assert demo.CREDIT in caplog.text
    assert "The best of 22,750 experiments" in done.stdout
    image, page = tmp_path / "stylegrid-demo.png", tmp_path / "stylegrid-demo.html"
    assert f"Heat map: {image}\nReport:   {page}\n" in done.stdout
    assert image.read_bytes().startswith(b"\x89PNG")
    assert demo.CREDIT[:40] in page.read_text("utf-8")
    assert (tmp_path / "stylegrid-demo.db").is_file()
