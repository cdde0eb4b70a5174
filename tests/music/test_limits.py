"""Small files that ask for much work are read or refused at once."""

import http.server
import threading

import pytest

from stylegrid.corpus.cache import ReadingCache
from stylegrid.errors import InputError
from stylegrid.files import cache_folder
from stylegrid.music.formats import read_sheets
from tests.music.files import meta, midi, played, read
from tests.music.scores import note, score, zipped

NOTE = note("C4", 18)
KEY = "<attributes><key><fifths>{}</fifths></key></attributes>".format
AGAIN = '<barline><repeat direction="backward" times="{}"/></barline>'.format
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
WIDE = b"\t".join([b"**kern"] * 999) + b"\n"


def packed(*measures, parts=1, declared=""):
    return zipped({"a.xml": f"<!DOCTYPE a [{declared}]>".encode() + score(*[measures] * parts)})


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("musicxml", lambda: packed(NOTE, declared='<!ATTLIST a b CDATA "c">'), "declares XML att"),
        ("musicxml", lambda: packed("&e9;", declared='<!ENTITY e0 "a">' + LAUGHS), "amplification"),
        ("musicxml", lambda: packed("<a/>" * 300_000, declared="<!ELEMENT a ANY>"), "1 MB and"),
        ("musicxml", lambda: packed('<a b="" c=""/>' * 700_000), "tags and attributes"),
        ("musicxml", lambda: packed(f"<attributes>{'<key/>' * 300_001}</attributes>"), "signs"),
        ("musicxml", lambda: packed("<attributes><staves>999</staves></attributes>"), "16 staves"),
        ("musicxml", lambda: packed(*[""] * 1000, parts=201), "bars in all its parts"),
        ("musicxml", lambda: packed(NOTE + AGAIN(19_999), parts=60), "bars in all its staves"),
        ("musicxml", lambda: packed(KEY(1), KEY(2) + AGAIN(4999), parts=6), "key signatures"),
        ("abc", lambda: b"X:1\nK:C\nZ19999|C\n\n" * 160, "a file of its size"),
        ("abc", lambda: b"X:1\nP:A9999\nK:C\nP:A\nz|\n\n" * 100, "a file of its size"),
        ("abc", lambda: b"X:1\nM:1/64\nL:1\nK:C\nC300\n\n" * 100, "a file of its size"),
        ("abc", lambda: b"K:C\n" + b"".join(b"[V:%d]Z19999" % n for n in range(99)), "its size"),
        (
            "abc",
            lambda: b"m:J=" + b"K" * 200 + b"\nm:K=" + b"C" * 200 + b"\nK:C\n" + b"J" * 99,
            "its size",
        ),
        ("abc", lambda: b"K:C\n" + b"C!D.C.!|" * 101, "100 D.C."),
        ("kern", lambda: WIDE + b"*\n" * 1000, "a file of its size"),
        ("kern", lambda: WIDE + b"x\n" * 1000, "a file of its size"),
    ],
)
def test_a_small_file_that_asks_for_much_is_refused(name, make, cause):
    data = make()
    assert len(data) < 100_000
    with pytest.raises(InputError, match=cause):
        read(data, name)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("musicxml", packed(NOTE + "<attributes/>" * 100_000)),
        ("abc", b"K:C\n[" + b"C" * 50_000 + b"]" + b"-" * 50_000),
        ("abc", b"K:C\n" + b"z|" * 9000 + b"C" + b" :|" * 30_000),
    ],
    ids=["attributes", "ties", "repeat signs"],
)
def test_many_signs_in_one_place_are_read(name, data):
    assert set(read(data, name).melody.pitch) == {60}


def test_tunes_past_a_limit_spoil_no_other():
    sheets = read_sheets(b"X:1\nK:C\nZ99999\n\n" * 5 + b"X:2\nK:C\nC", "abc")
    assert [bool(sheet.problem) for sheet in sheets] == [True] * 5 + [False]


def test_lyrics_are_cached_once_for_all_parts():
    words = [(pulse, meta(5, b"la")) for pulse in range(2000)]
    sheets = read_sheets(midi(words, *[played([(0, 12, 60)])] * 200), "midi")
    ReadingCache().save_sheets("lyrics", sheets)
    assert (cache_folder() / "melodies/lyrics").stat().st_size < 200_000
    assert len(ReadingCache().load_sheets("lyrics")[0].parts[-1].syllables) == 2000


def test_xml_opens_no_other_file_or_address(tmp_path):
    asked = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)

    secret = tmp_path / "secret.txt"
    secret.write_text("Secret")
    titled = score([NOTE]).replace(
        b"<part-list>", b"<movement-title>A&x;</movement-title><part-list>"
    )
    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}/a.dtd"
        (tmp_path / "a.dtd").write_text('<!ENTITY x "Secret">')
        try:
            titles = [
                read_sheets(f"<!DOCTYPE a {doctype}>".encode() + titled, "musicxml")[0].title
                for doctype in (
                    f'SYSTEM "{address}"',
                    f'SYSTEM "{(tmp_path / "a.dtd").as_uri()}"',
                    '[<!ENTITY x "ria">]',
                )
            ]
        finally:
            server.shutdown()
    assert (titles, asked) == (["A", "A", "Aria"], [])
    with pytest.raises(InputError, match="'x' not defined"):
        read(f'<!DOCTYPE a [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'.encode() + titled, "musicxml")
