import pytest

from stylegrid.corpus.works import group_by_work, work_of
from stylegrid.music.formats import read_sheets
from stylegrid.music.making import ReadOptions
from stylegrid.music.piece import make_piece


def header_of(text, file_format):
    return make_piece(read_sheets(text.encode(), file_format)[0], ReadOptions()).header


def kern(**fields):
    header = "".join(f"!!!{name}: {text}\n" for name, text in fields.items())
    return header_of(f"{header}**kern\n4c\n*-\n", "kern")


def musicxml(work, movement, composer="Ann Lee", number=""):
    text = (
        f"<score-partwise><work><work-number>{number}</work-number><work-title>{work}</work-title>"
        f"</work><movement-title>{movement}</movement-title><identification>"
        f'<creator type="composer">{composer}</creator></identification><part id="1"><measure>'
        "<note><pitch><step>C</step><octave>4</octave></pitch><duration>1</duration></note>"
        "</measure></part></score-partwise>"
    )
    return header_of(text, "musicxml")


def grouped(headers, others=10):
    """Among so many `others` of their style that name no work."""
    works = [*map(work_of, headers), *[None] * others]
    return [group for group in group_by_work(works, ["a"] * len(works)) if group[1:]]


def test_movements_are_one_work_however_their_headers_are_spelled():
    headers = [
        kern(OPR="Missa L'homme armé", OTL="Kyrie", COM="la Rue, Pierre de"),
        kern(OPR="Missa l’homme arme", OTL="Gloria", COM="Pierre de La Rue (1452-1518)"),
        kern(OPR="MISSA L'HOMME ARMÉ", OTL="Sanctus"),
        kern(OTL="Missa L'homme armé", COM="P. de la Rue"),
        musicxml("Missa L'homme armé", "Agnus", "La Rue"),
        kern(OTL="L'homme armé", COM="la Rue, Pierre de"),
    ]
    assert grouped(headers) == [[0, 1, 2, 3, 4]]


def test_a_title_with_a_movement_number_is_the_works():
    headers = [kern(OTL=f"Sonata No. {work}", OMV=part) for work in (8, 10) for part in (1, 2)]
    assert grouped(headers) == [[0, 1], [2, 3]]


def test_a_common_title_is_told_apart_by_composer_and_opus():
    works = [("Ann Lee", "Op. 1"), ("Ann Lee", "Op. 2"), ("Bo Ek", "Op. 1")]
    headers = [musicxml("Sonata", part, *work) for work in works for part in ("Allegro", "Largo")]
    assert grouped(headers) == [[0, 1], [2, 3], [4, 5]]


def test_a_catalogue_number_may_stand_in_the_title():
    works = [("Suite, D.957", ""), ("Suite", "D 957"), ("Suite D. 958", ""), ("Suite", "958")]
    headers = [musicxml(work, "Largo", number=number) for work, number in works]
    assert grouped(headers) == [[0, 1], [2, 3]]


def test_pieces_of_one_title_are_no_work():
    assert grouped([kern(OTL="Minuet", COM="Lee"), musicxml("Minuet", "Minuet")] * 2) == []


@pytest.mark.parametrize(
    "title", ["Four-part Chorales", "20 Mélodies, Op.21", "Deutscher Liederschatz", "The Real Book"]
)
def test_a_book_is_no_work(title):
    assert grouped([kern(OPR=title, OTL=number) for number in range(3)]) == []


@pytest.mark.parametrize(("pieces", "others", "groups"), [(30, 30, 1), (30, 2, 0), (100, 500, 0)])
def test_a_title_of_very_many_pieces_or_of_a_whole_style_is_no_work(pieces, others, groups):
    headers = [kern(OPR="Kinder", OTL=number) for number in range(pieces)]
    assert len(grouped(headers, others)) == groups
