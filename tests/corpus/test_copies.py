import numpy as np
import pytest

from stylegrid.corpus.copies import KnownPieces, connected, pairs_of_copies
from stylegrid.corpus.fingerprints import Fingerprint, fingerprint_of, make_fingerprint
from stylegrid.corpus.reading import read_corpus
from tests.music.files import notes_of
from tests.tunes import melody_of, random_notes, write_corpus, write_midi


def find_copies(pieces):
    return list(pairs_of_copies(list(map(fingerprint_of, pieces))))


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
    melodies = list(read_corpus(shared / "corpora/paper-shaped").pieces)
    assert find_copies(melodies) == []
    planted = [melody_of(twice(VERSIONS["transposed"](notes_of(one.melody)))) for one in melodies]
    assert connected(220, find_copies(melodies + planted)) == [*range(110)] * 2


def test_scales_in_different_rhythms_are_no_copies():
    scale = [60, 62, 64, 65, 67, 69, 71, 72] * 8
    even = [(12 * index, 6, pitch) for index, pitch in enumerate(scale)]
    dotted = [(on + 6 * (on % 24 > 0), 6, pitch) for on, _, pitch in even]
    higher = VERSIONS["transposed"](even)
    assert connected(3, find_copies([melody_of(one) for one in (even, dotted, higher)])) == [
        0,
        1,
        0,
    ]


def test_a_thousand_melodies_that_share_a_passage_are_all_joined():
    rng = np.random.default_rng(0)
    passage = random_notes(rng, 16)
    endings = [[(on + 900, *rest) for on, *rest in random_notes(rng, 3)] for _ in range(1000)]
    assert set(connected(1000, find_copies([melody_of(passage + end) for end in endings]))) == {0}


def test_copies_are_found_among_a_thousand_near_variants():
    rng = np.random.default_rng(0)
    tune = rng.integers(55, 80, 200)

    def varied(pitches, rate):
        return pitches + (rng.random(200) < rate) * rng.choice([-2, -1, 1, 2], 200)

    variants = [varied(tune, 0.1) for _ in range(1000)]
    planted = [varied(one, 0.02) for one in variants[:50]]
    melodies = [
        melody_of([(6 * at, 6, p) for at, p in enumerate(own)]) for own in variants + planted
    ]
    tunes = connected(1050, find_copies(melodies))
    assert tunes[1000:] == tunes[:50]
    assert len(set(tunes)) > 500


def test_a_short_excerpt_is_a_copy_only_in_its_own_rhythm():
    rng = np.random.default_rng(0)
    tunes = [
        [(on, length, 60 + rng.integers(12)) for on, length, _ in random_notes(rng, 40)]
        for _ in range(20)
    ]
    slower = [VERSIONS["doubled values"](tune[30:52]) for tune in tunes]
    even = [[(6 * at, 6, note[2]) for at, note in enumerate(tune[30:52])] for tune in tunes]
    found = connected(60, find_copies([melody_of(one) for one in tunes + slower + even]))
    assert found == [*range(20), *range(20), *range(40, 60)]


@pytest.mark.parametrize("notes", [26, 60])
def test_an_excerpt_of_a_long_melody_is_a_copy(notes):
    rng = np.random.default_rng(0)
    tunes = [random_notes(rng, 800) for _ in range(20)]
    excerpts = [tune[at : at + notes] for tune in tunes for at in (0, 700, 2000)]
    found = connected(80, find_copies([melody_of(one) for one in tunes + excerpts]))
    assert found == [*range(20), *np.arange(20).repeat(3)]


def test_it_finds_what_comparing_every_pair_finds():
    rng = np.random.default_rng(0)
    phrases = rng.integers(50, 80, size=(60, 20))
    pitches = [phrases[rng.integers(60, size=rng.integers(2, 9))].ravel() for _ in range(150)]
    melodies = [melody_of([(6 * at, 6, p) for at, p in enumerate(own)]) for own in pitches]
    steps = [[step for step in np.diff(own) if step] for own in pitches]
    runs = [{tuple(own[at : at + 8]) for at in range(len(own) - 7)} for own in steps]
    pairs = [
        (a, b)
        for a in range(150)
        for b in range(a)
        if 2 * len(runs[a] & runs[b]) >= min(len(runs[a]), len(runs[b]))
    ]
    assert 5 < len(pairs) < 100
    assert connected(150, find_copies(melodies)) == connected(150, pairs)


def test_copies_with_different_labels_are_reported(tmp_path):
    folder = write_corpus(tmp_path / "corpus", files=2)
    original = read_corpus(folder).pieces[1]
    write_midi(folder / "wild/same.mid", VERSIONS["transposed"](notes_of(original.melody)))
    corpus = read_corpus(folder)
    assert (corpus.pieces[-1].group, corpus.facts[1]["copies"]) == (
        "calm/01.mid",
        ["wild/same.mid"],
    )
    assert "a copy has another label: calm/01.mid is calm" in corpus.facts[-1]["remarks"]


def four_voices(rng, chords=300):
    """A row of pitches for each chord, from the lowest voice."""
    return 40 + 12 * np.arange(4) + rng.integers(0, 12, (chords, 4))


def written(chords, melody=3, seconds=None):
    onset = 12 * np.arange(len(chords))
    return make_fingerprint(
        onset, chords[:, melody], onset.repeat(4) * 1.0, chords.ravel(), seconds
    )


def performed(rng, chords):
    """With rubato, spread chords, wrong notes, and another voice taken for the melody."""
    beats = rng.uniform(0.2, 0.6, len(chords)).cumsum().repeat(4)
    slips = rng.random(chords.shape) < 0.15
    return written(chords + slips, 1, beats + rng.uniform(0, 0.03, len(beats)))


ALL_NOTES = {
    "another melody": lambda _, chords: written(chords, 0),
    "a transposed excerpt": lambda _, chords: written(chords[100:120] + 3, 0),
    "performed": performed,
}


@pytest.mark.parametrize("version", ALL_NOTES.values(), ids=ALL_NOTES)
def test_copies_are_found_by_all_their_notes(version):
    rng = np.random.default_rng(0)
    scores = [four_voices(rng) for _ in range(20)]
    pieces = [*map(written, scores), *(version(rng, score) for score in scores)]
    assert connected(40, pairs_of_copies(pieces)) == [*range(20)] * 2


def test_scores_that_share_a_fifth_of_their_chords_are_no_copies():
    rng = np.random.default_rng(0)
    refrain = four_voices(rng, 60)
    scores = [np.vstack([refrain, four_voices(rng, 240)]) for _ in range(5)]
    assert not list(pairs_of_copies(list(map(written, scores))))


@pytest.mark.parametrize("most_runs", [10**6, 4000])
def test_stored_fingerprints_know_a_copy_even_from_a_sample(most_runs):
    rng = np.random.default_rng(0)
    scores = [four_voices(rng) for _ in range(40)]
    cached = [Fingerprint.from_bytes(written(score).to_bytes()) for score in scores[:20]]
    arrays = KnownPieces.of(cached, most_runs).to_arrays()
    assert len(arrays["texture"]) <= most_runs
    known = KnownPieces.from_arrays([one.whole for one in cached], lambda name, *_: arrays[name])
    expected = [[place] for place in range(20)] + [[]] * 20
    assert [known.copies_of(written(score[:-1])) for score in scores] == expected
    assert [known.copies_of(performed(rng, score)) for score in scores] == expected
