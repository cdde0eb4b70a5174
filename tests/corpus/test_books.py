import csv

import pytest

from stylegrid import api
from stylegrid.corpus import loading
from stylegrid.corpus.reading import read_files
from stylegrid.errors import InputError
from stylegrid.music.making import ReadOptions

BOOK = (
    "L:1/4\n\nX:1\nT:Morning\nR:reel\nK:G\nGABc|d2G2|\n\n"
    "X:2\nT:Noon\nR:jig\nM:7/0\nK:D\nDFA|\n\n"
    "X:3\nT:=Night\nR:jig\nK:D\nDFAd|f2d2|\n\nX:3\nT:Late\nR:jig\nK:C\nCEGE|C4|\n"
)


@pytest.fixture
def book(tmp_path):
    (tmp_path / "oneill").mkdir()
    (tmp_path / "oneill/book.abc").write_text(BOOK)
    return tmp_path / "oneill/book.abc"


def test_each_tune_is_a_piece_with_its_title_and_its_own_failure(book):
    facts = read_files([book.parent]).facts
    assert [(row["file"], row["title"], row["notes"]) for row in facts] == [
        ("book.abc#1", "Morning", 6),
        ("book.abc#2", "Noon", None),
        ("book.abc#3", "=Night", 6),
        ("book.abc#3.2", "Late", 5),
    ]
    assert "line 12" in facts[1]["skipped"]


def test_each_set_of_kern_spines_is_a_piece(tmp_path):
    pieces = [f"!!!OTL: {name}\n**kern\n1{name}\n*-\n" for name in "cd"]
    (tmp_path / "two.hum").write_text("".join(pieces))
    corpus = read_files([tmp_path])
    assert [(one.name, *one.melody.pitch) for one in corpus.pieces] == [
        ("two.hum#1", 60),
        ("two.hum#2", 62),
    ]
    assert [row["title"] for row in corpus.facts] == ["c", "d"]


def test_a_table_names_a_book_or_one_tune(book):
    table = book.with_name("labels.csv")
    table.write_text("file,style\nbook.abc#morning,reel\nbook.abc,jig\nbook.abc#9,air\n")
    book.with_name("left-out.abc").write_text(BOOK)
    facts = {row["file"]: row for row in read_files([table]).facts}
    assert [row["style"] for row in facts.values()] == ["reel", "jig", "jig", "jig", "air"]
    assert facts["book.abc#9"]["skipped"] == "has no such tune"


def test_another_part_or_key_mode_does_not_parse_again(book, monkeypatch):
    first = read_files([book])
    monkeypatch.setattr(loading, "read_sheets", None)
    again = read_files([book], ReadOptions(keys="estimate", track="top"))
    assert [row["notes"] for row in again.facts] == [row["notes"] for row in first.facts]
    assert again.facts[0]["key_source"] == "estimate"


def test_labels_come_from_headers_folders_and_names(book, tmp_path):
    table = tmp_path / "labels.csv"
    api.labels(tmp_path, style="R", group="name:^(b.)", source="folder", output=table)
    with table.open(encoding="utf-8-sig", newline="") as file:
        assert [row["title"] for row in csv.DictReader(file)] == ["Morning", "'=Night", "Late"]
    columns = ["file", "style", "group", "source"]
    assert api.inspect(table)[columns].to_numpy().tolist() == [
        [f"oneill/book.abc#{tune}", style, "bo", "oneill"]
        for tune, style in [("1", "reel"), ("3", "jig"), ("3.2", "jig")]
    ]
    with pytest.raises(InputError, match="not replaced"):
        api.labels(tmp_path, style="R", output=table)
    with pytest.raises(InputError, match="gives no piece a style"):
        api.labels(tmp_path, style="composer")
