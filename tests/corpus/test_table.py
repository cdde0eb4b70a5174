import shutil
import unicodedata

import pytest

from stylegrid.corpus.reading import read_corpus
from stylegrid.errors import InputError
from tests.music.files import TUNE, midi, played
from tests.tunes import write_corpus

TABLE = """file,style,track,channel,key,group
calm/00.mid,folk,,,,Ann
calm/01.mid,jazz,,,F#m,
wild/00.mid,jazz,,,,Ann
"wild/Fauré, G.mid",folk,1,2,,
"""
EXPECTED = [
    ("calm/00.mid", "folk", "calm/00.mid"),
    ("calm/01.mid", "jazz", "calm/01.mid"),
    ("wild/00.mid", "jazz", "calm/00.mid"),
    ("wild/Fauré, G.mid", "folk", "wild/Fauré, G.mid"),
]


@pytest.fixture
def read(tmp_path):
    write_corpus(tmp_path, files=2)
    duet = midi(played(TUNE), played([(0, 48, 40), (48, 48, 43)], 2))
    (tmp_path / unicodedata.normalize("NFD", "wild/Fauré, G.mid")).write_bytes(duet)

    def read(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return read_corpus(tmp_path / "table.csv")

    return read


def separated_by(delimiter):
    return TABLE.replace(",", delimiter).replace(f"Fauré{delimiter}", "Fauré,")


FORMS = {
    "plain": TABLE,
    "semicolons": separated_by(";"),
    "tabs": separated_by("\t"),
    "spaces after commas": separated_by(", "),
    "Excel": "\ufeffsep=;\r\n" + separated_by(";").replace("\n", "\r\n"),
    "old Mac": TABLE.replace("\n", "\r"),
    "header case": TABLE.replace("file,style", " File Name ,STYLE"),
    "title and blank rows": "My corpus, 2nd try,,\n\n" + TABLE.replace("\n", "\n,,,,,\n\n"),
    "empty and unknown columns": "".join(f",x,{line},,\n" for line in TABLE.splitlines()),
    "Windows paths": TABLE.replace("calm/", ".\\calm\\"),
    "decimals": TABLE.replace("1,2", "1.0,2.0"),
    "NA": TABLE.replace(",,,,", ",NA,-,#N/A,"),
    "a no-break space": TABLE.replace("F#m", "F#\xa0minor"),
    "a row twice": TABLE + TABLE.splitlines()[1],
    "spellings": TABLE.replace("jazz,,,,Ann", "Jazz ,,,,ANN"),
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_a_table_as_spreadsheets_save_it(read, text):
    corpus = read(text)
    assert [(piece.name, piece.style, piece.group) for piece in corpus.pieces] == EXPECTED
    _, keyed, grouped, placed = corpus.facts
    assert (keyed["key"], keyed["key_source"], grouped["group"]) == ("F# minor", "table", "Ann")
    assert (placed["track"], placed["channel"], placed["notes"]) == (1, 2, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,kind\na.mid,jazz\n", "needs a header with the columns file and style"),
        ("file,style\n", "no rows"),
        ("file,style,split\na.mid,jazz,3\n", "line 2: the split '3' is not train"),
        ("file,style,Style\n", "two columns for style"),
        (TABLE.replace("F#m", "H"), "line 3: the key 'H'"),
        (TABLE.replace("F#m", "f#"), "line 3: the key 'f#' can be read two ways"),
        (TABLE.replace("F#m", "B-"), "line 3: the key 'B-' can be read two ways"),
        (TABLE.replace("1,2", "1.5,2"), "line 5: the track '1.5'"),
        (TABLE.replace("1,2", "1,16"), "line 5: the channel '16' .* from 0 to 15"),
        (TABLE + "calm/00.mid,jazz\n", "lines 2 and 6 disagree on calm/00.mid"),
        (TABLE + ",jazz\n", "line 6: the row names no file"),
        ("file,style\nFauré, G.mid,folk\n", "line 2: has more cells"),
        (TABLE.replace("calm/01", '"calm/01'), "line 3: a quote"),
        ('file,style,title\na.mid,jazz,"Open\nb.mid,jazz,Lost\n', "line 2: a quote"),
    ],
)
def test_a_bad_table_names_the_line_and_the_cause(read, text, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        read(text)


def test_another_encoding_is_not_guessed(read):
    with pytest.raises(InputError, match="save it as CSV UTF-8"):
        read(TABLE, "cp1252")


def test_a_missing_file_is_skipped_and_one_with_no_style_is_doubtful(read):
    corpus = read(TABLE + "gone.mid,jazz\nwild/01.mid,?\n")
    assert [facts["skipped"] for facts in corpus.skipped] == ["does not exist"]
    assert [piece.name for piece in corpus.doubtful] == ["wild/01.mid"]
    assert corpus.styles == ("folk", "jazz")


def test_a_folders_labels_csv_replaces_its_subfolders(read, tmp_path):
    read(TABLE)
    assert read_corpus(tmp_path).styles == ("calm", "wild")
    (tmp_path / "table.csv").rename(tmp_path / "Labels.csv")
    corpus = read_corpus(tmp_path)
    assert corpus.styles == ("folk", "jazz")
    assert "wild/01.mid" not in [facts["file"] for facts in corpus.facts]


def test_copies_and_groups_join_transitively(read, tmp_path):
    shutil.copy(tmp_path / "wild/00.mid", tmp_path / "x.mid")
    corpus = read(TABLE + "x.mid,jazz,,,,Bo\nwild/01.mid,folk,,,,Bo\n")
    joined = [piece.name for piece in corpus.pieces if piece.group == "calm/00.mid"]
    assert joined == ["calm/00.mid", "wild/00.mid", "wild/01.mid", "x.mid"]
