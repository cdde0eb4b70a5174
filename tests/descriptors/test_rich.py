from dataclasses import replace

import numpy as np
import pytest

from stylegrid.descriptors import histograms, registry
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.window import WHOLE, Window
from tests.tunes import described, melody_of, random_notes


def table(*melodies, window=WHOLE):
    return described(melodies, "neutral", window)


def shares(melody, histogram):
    """The classes that occur, each with its share."""
    found = zip(histograms.FAMILY.models[histogram], described([melody], histogram)[0], strict=True)
    return {name.removeprefix(f"{histogram}_"): value**2 for name, value in found if value}


def tune(seed, bars=12, **key):
    return melody_of(random_notes(np.random.default_rng(seed), bars, style=seed % 3), **key)


# A dotted quarter C, an eighth D, a quarter D and a rest; then a whole-note F sharp.
PHRASE = melody_of([(0, 18, 60), (18, 6, 62), (24, 12, 62), (48, 48, 54)])
THIRD = 1 / 3


@pytest.mark.parametrize(
    ("histogram", "expected"),
    [
        ("step", {"up2": THIRD, "same": THIRD, "down8": THIRD}),
        ("moves", {"tone_same": 0.5, "same_leap": 0.5}),
        ("span", {"2": 0.5, "8": 0.5}),
        ("tone", {"major0": 0.25, "major2": 0.5, "major6": 0.25}),
        ("held", {"0": 0.5, "2": 0.5}),
        ("syllables", {"do_re": THIRD, "re_re": THIRD, "re_other": THIRD}),
        ("stress", {"do_strong": 0.25, "re_off": 0.25, "re_strong": 0.25, "other_strong": 0.25}),
        ("length", {"14": THIRD, "5": THIRD, "21": THIRD}),
        ("values", {"dotted_8th": 0.5, "8th_half": 0.5}),
        ("paces", {"slow_8th_slow": 1}),
        ("rest", {"none": 2 / 3, "quarter": THIRD}),
        ("place", {"first_dotted": THIRD, "offweak_8th": THIRD, "middle_half": THIRD}),
        ("motion", {"tone_slow": THIRD, "same_8th": THIRD, "leap_slow": THIRD}),
        ("pitchvariety", {}),
        ("echo1", {}),
    ],
)
def test_a_phrase_worked_by_hand(histogram, expected):
    assert shares(PHRASE, histogram) == pytest.approx(expected)


def test_variety_counts_the_different_values_in_each_run_of_eight():
    pitches = [60, 62, 60, 62, 60, 62, 60, 62, 64]
    melody = melody_of([(6 * index, 6, pitch) for index, pitch in enumerate(pitches)])
    assert shares(melody, "pitchvariety") == pytest.approx({"2": 0.5, "3": 0.5})
    assert shares(melody, "lengthvariety") == pytest.approx({"1": 1})


def test_a_minor_key_has_the_syllables_of_its_relative_major():
    melody = melody_of([(0, 12, 68), (12, 12, 69), (24, 12, 72)], tonic=9, minor=True)
    assert shares(melody, "syllables") == pytest.approx({"other_la": 0.5, "la_do": 0.5})
    assert shares(melody, "tone").keys() == {"minor11", "minor0", "minor3"}


def test_places_follow_the_meter():
    waltz = melody_of([(onset, 12, 60) for onset in (0, 12, 24, 36)], bar=36)
    assert shares(waltz, "place").keys() == {"first_quarter", "weak_quarter", "last_quarter"}
    jig = melody_of([(onset, 6, 60) for onset in (0, 6, 12, 18, 24)], bar=36, beat=18)
    assert shares(jig, "place").keys() == {"first_8th", "early_8th", "offfirst_8th", "last_8th"}


@pytest.mark.parametrize(
    ("answer", "likeness"),
    [
        ([(48, 6, 60), (60, 6, 64)], "pitch"),
        ([(48, 6, 62), (60, 6, 66)], "step"),
        ([(48, 6, 60), (60, 6, 65)], "length"),
        ([(48, 6, 60), (54, 3, 64)], "onset"),
        ([(51, 6, 60), (57, 3, 64)], "none"),
    ],
)
def test_a_repetition_is_graded_by_what_recurs(answer, likeness):
    melody = melody_of([(0, 6, 60), (12, 6, 64), *answer])
    assert shares(melody, "echo1") == {likeness: 1}


@pytest.mark.parametrize("window", [Window(1, 1), Window(3, 2), Window(10, 3)])
def test_a_value_depends_on_its_own_segment_alone(window):
    melodies = [tune(0), tune(1, bar=36), melody_of([(0, 6, 60)]), tune(2, tonic=4, minor=True)]
    segments = cut(Notes(melodies), window)
    together = table(*melodies, window=window)
    for row in range(0, len(segments), 2):
        melody = melodies[segments.piece[row]]
        origin = segments.notes.offsets[segments.piece[row]]
        own = slice(segments.first[row] - origin, segments.stop[row] - origin)
        alone = replace(melody, columns={name: one[own] for name, one in melody.columns.items()})
        np.testing.assert_array_equal(together[row], table(alone)[0])


@pytest.mark.parametrize("count", range(1, 11))
def test_a_few_notes_give_values_from_zero_to_one(count):
    values = table(melody_of([(12 * index, 12, 60 + index) for index in range(count)]))
    assert len(values) == (count > 1)
    assert ((values >= 0) & (values <= 1)).all()


@pytest.mark.parametrize("semitones", [-24, 5])
def test_register_changes_nothing(semitones):
    melody = tune(1)
    pitch, tonic = (melody.columns[name] + semitones for name in ("pitch", "tonic"))
    moved = replace(melody, columns=melody.columns | {"pitch": pitch, "tonic": tonic % 12})
    np.testing.assert_array_equal(table(melody), table(moved))


def test_nothing_grows_with_length():
    chorus = [note for note in random_notes(np.random.default_rng(0), 16) if note[0] < 15 * 48]

    def played(times):
        return melody_of([(at + 16 * 48 * n, *rest) for n in range(times) for at, *rest in chorus])

    # Only the joins between choruses differ, and their share settles.
    np.testing.assert_allclose(table(played(30)) ** 2, table(played(300)) ** 2, atol=0.01)


def test_names_are_distinct():
    names = [*registry.JOINED_MODELS]
    for family in registry.FAMILIES:
        names += [*family.descriptors, *{family.name, *family.models}]
    assert len(names) == len(set(names))
