import numpy as np
import pytest

from stylegrid.corpus import copies
from stylegrid.corpus.copies import connected, find_copies
from stylegrid.corpus.reading import read_corpus
from tests.music.files import notes_of
from tests.tunes import melody_of, random_notes, write_corpus, write_midi


def twice(notes):
    end = notes[-1][0] + notes[-1][1]
    return notes + [(on + end, length, pitch) for on, length, pitch in notes]


VERSIONS = {
    "identical": lambda notes: notes,
    "transposed": lambda notes: [(on, length, pitch + 5) for on, length, pitch in notes],
    "staccato and late": lambda notes: [(on + 12, 1, pitch) for on, _, pitch in notes],
    "doubled values": lambda notes: [(2 * on, 2 * length, pitch) for on, length, pitch in notes],
    "swung": lambda notes: [(2 * on + (on % 12 == 6), 1, pitch - 2) for on, _, pitch in notes],
    "played twice": twice,
    "first half": lambda notes: notes[: len(notes) // 2],
    "wrong notes": lambda notes: [
        (on, length, pitch + (index % 60 == 30)) for index, (on, length, pitch) in enumerate(notes)
    ],
}


@pytest.mark.parametrize("version", VERSIONS.values(), ids=VERSIONS)
def test_every_planted_copy_is_found_and_no_other(version):
    rng = np.random.default_rng(0)
    tunes = [random_notes(rng, 32) for _ in range(40)]
    melodies = [melody_of(notes) for notes in tunes + [version(notes) for notes in tunes]]
    assert connected(80, find_copies(melodies)) == [*range(40)] * 2


def test_real_melodies_have_no_false_copies_and_every_transposed_one_is_found(shared):
    melodies = [piece.melody for piece in read_corpus(shared / "corpora/paper-shaped").pieces]
    assert find_copies(melodies) == []
    planted = [melody_of(twice(VERSIONS["transposed"](notes_of(one)))) for one in melodies]
    assert connected(220, find_copies(melodies + planted)) == [*range(110)] * 2


def test_scales_in_different_rhythms_are_no_copies():
    scale = [60, 62, 64, 65, 67, 69, 71, 72] * 8
    even = [(12 * index, 6, pitch) for index, pitch in enumerate(scale)]
    dotted = [(on + 6 * (on % 24 > 0), 6, pitch) for on, _, pitch in even]
    higher = VERSIONS["transposed"](even)
    assert find_copies([melody_of(notes) for notes in (even, dotted, higher)]) == [(0, 2)]


def test_comparisons_grow_linearly_when_all_share_a_passage():
    rng = np.random.default_rng(0)
    common = rng.integers(2**62, size=20)
    runs = [np.sort(np.append(common, rng.integers(2**62, size=40))) for _ in range(2000)]
    assert len(list(copies._candidates([one.astype(np.uint64) for one in runs]))) <= 3 * 2000


def test_copies_with_different_labels_are_reported(tmp_path):
    folder = write_corpus(tmp_path / "corpus", files=2)
    original = read_corpus(folder).pieces[1]
    write_midi(folder / "wild/same.mid", VERSIONS["transposed"](notes_of(original.melody)))
    corpus = read_corpus(folder)
    assert (corpus.pieces[-1].card, corpus.facts[1]["copies"]) == ("calm/01.mid", ["wild/same.mid"])
    assert "a copy has another label: calm/01.mid is calm" in corpus.facts[-1]["remarks"]
