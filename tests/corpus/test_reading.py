import json
import logging
import shutil
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from stylegrid.corpus import loading
from stylegrid.corpus.reading import read_corpus, read_files
from stylegrid.errors import InputError
from stylegrid.music.making import ReadOptions
from tests.music.files import TUNE, midi, played
from tests.tunes import write_corpus


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("STYLEGRID_CACHE", str(tmp_path / "cache"))
    return write_corpus(tmp_path / "corpus", files=3)


@pytest.fixture
def log(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("stylegrid"), "propagate", True)
    caplog.set_level(logging.INFO, "stylegrid")
    return caplog


def content(corpus):
    return [
        (one.name, one.style, one.group, one.melody.digest) for one in corpus.pieces
    ], corpus.facts


def test_a_folder_as_people_have_it(folder, log):
    (folder / "calm/b sides/old").mkdir(parents=True)
    (folder / "calm/00.mid").rename(folder / "calm/b sides/old/A.MIDI")
    (folder / "calm/01.mid").rename(folder / unicodedata.normalize("NFD", "calm/Fauré.Kar"))
    (folder / "wild/loop").symlink_to(folder)
    for stray in ("calm/._02.mid", "calm/notes.txt", ".git/x.mid", "__MACOSX/calm/x.mid", "a.csv"):
        (folder / stray).parent.mkdir(parents=True, exist_ok=True)
        (folder / stray).write_text("file,style\n")
    corpus = read_corpus(folder)
    names = [piece.name for piece in corpus.pieces]
    assert names[:3] == ["calm/02.mid", "calm/Fauré.Kar", "calm/b sides/old/A.MIDI"]
    assert (corpus.styles, len(corpus.facts), corpus.skipped) == (("calm", "wild"), 6, [])
    assert not [record for record in log.records if record.levelno >= logging.WARNING]


def test_unreadable_files_are_named_and_skipped(folder, log):
    (folder / "calm/empty.mid").touch()
    (folder / "calm/gone.mid").symlink_to(folder / "nowhere")
    (folder / "wild/drums.mid").write_bytes(midi(played(TUNE, 9)))
    (folder / "loose.mid").write_bytes(midi(played(TUNE)))
    corpus = read_corpus(folder)
    causes = {
        "calm/empty.mid": "is empty",
        "calm/gone.mid": "does not exist",
        "loose.mid": "is not in a style's subfolder",
        "wild/drums.mid": "has only drums",
    }
    assert {facts["file"]: facts["skipped"] for facts in corpus.skipped} == causes
    assert log.messages[:4] == [f"skipped {file}: {cause}" for file, cause in causes.items()]
    assert len(corpus.pieces) == 6
    assert len({tuple(facts) for facts in corpus.facts}) == 1
    assert json.loads(json.dumps(corpus.facts)) == list(corpus.facts)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "no such file or folder"),
        (lambda folder: shutil.rmtree(folder / "wild"), "only the style calm"),
        (lambda folder: [file.unlink() for file in folder.glob("*/*")], "holds no MIDI"),
        (lambda folder: [file.unlink() for file in folder.glob("w*/0[01]*")], "wild has only one"),
        (
            lambda folder: [file.write_text("") for file in folder.glob("w*/0[01]*")],
            r"wild has only one readable file.*wild/00.mid: is empty",
        ),
    ],
)
def test_an_unusable_corpus_is_one_error_and_nothing_else(folder, log, spoil, message):
    (folder / "calm/empty.mid").touch()
    spoil(folder)
    with pytest.raises(InputError, match=message):
        read_corpus(folder)
    assert log.messages == []


def test_several_paths_have_distinct_names(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert [(one.name, one.style) for one in read_files(["calm/00.mid"]).pieces] == [("00.mid", "")]
    corpus = read_files(["calm/00.mid", "wild/00.mid", "calm"])
    names = ["calm/00.mid", "calm/01.mid", "calm/02.mid", "wild/00.mid"]
    assert [piece.name for piece in corpus.pieces] == names


@pytest.fixture
def reads(monkeypatch):
    """The contents that were read anew."""
    seen, real = [], loading.make_piece
    monkeypatch.setattr(loading, "make_piece", lambda *given: seen.append(given) or real(*given))
    return seen


def test_the_cache_goes_by_content_options_and_version(folder, reads, monkeypatch):
    first = content(read_corpus(folder))
    moved = folder.rename(folder.with_name("moved"))
    assert (content(read_corpus(moved)), len(reads)) == (first, 6)
    (moved / "calm/00.mid").write_bytes(midi(played(TUNE)))
    assert (len(read_corpus(moved).pieces[0].melody), len(reads)) == (len(TUNE), 7)
    read_corpus(moved, ReadOptions(keys="file"))
    assert len(reads) == 13
    monkeypatch.setattr(loading, "READER_VERSION", 0)
    read_corpus(moved)
    assert len(reads) == 19


def test_a_damaged_cache_is_repaired(folder, reads):
    first = content(read_corpus(folder))
    entries = sorted((folder.parent / "cache/melodies").iterdir())
    entries = [entry for entry in entries if b'"notes"' in entry.read_bytes()]
    whole = [entry.read_bytes() for entry in entries]
    damage = [b"", whole[1][:50], whole[2].replace(b'"notes": ', b'"notes":9'), whole[0]]
    for entry, bad in zip(entries, damage, strict=False):
        entry.write_bytes(bad)
    assert content(read_corpus(folder)) == first
    assert [entry.read_bytes() for entry in entries] == whole
    assert len(reads) == 10


def test_a_cache_that_cannot_be_written_stops_nothing(folder, monkeypatch):
    first = content(read_corpus(folder))
    monkeypatch.setenv("STYLEGRID_CACHE", str(folder / "calm/00.mid/cache"))
    assert content(read_corpus(folder)) == first


def test_readers_can_share_a_cache(folder):
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda _: content(read_corpus(folder)), range(8)))
    assert results == [content(read_corpus(folder))] * 8


def test_a_pool_reads_the_same(folder, monkeypatch, reads):
    first = content(read_corpus(folder, ReadOptions(jobs=1)))
    shutil.rmtree(folder.parent / "cache")
    monkeypatch.setattr(loading, "_WORTH_A_POOL", 0)
    assert (content(read_corpus(folder, ReadOptions(jobs=2))), len(reads)) == (first, 6)


def test_all_of_the_unconverted_corpus_loads(shared):
    corpus = read_corpus(shared / "corpora/wild", ReadOptions(jobs=1))
    facts = {row["file"]: row for row in corpus.facts}
    assert (len(corpus.pieces), corpus.skipped) == (42, [])
    assert facts["classical/scn16-2.mid"]["meter"] == "3/4, 2/4, 5/8"
    assert facts["pop/pop909-713.mid"]["meter"] == "4/4"
    assert facts["classical/mond-3.mid"]["key"] == "C# minor"
    assert facts["karaoke/twinkle.kar"]["track_name"] == "Solo"
