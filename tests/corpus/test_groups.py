import logging
import shutil

import numpy as np
import pytest

from stylegrid import api
from stylegrid.corpus.corpus import completed
from stylegrid.corpus.groups import grouping_words
from stylegrid.corpus.reading import common_remarks, read_corpus
from stylegrid.music.making import ReadOptions
from tests.music.files import midi, notes_of, played
from tests.tunes import kern_score, write_corpus, write_midi, write_scores


def write_movement(path, rng, work):
    path.write_text(f"!!!COM: Lee\n!!!OPR: {work}\n!!!OTL: {path.stem}\n{kern_score(rng, 0)}")


@pytest.fixture
def scores(tmp_path):
    folder, rng = write_scores(tmp_path / "scores", 3), np.random.default_rng(1)
    for name in ("plain/kyrie", "falling/gloria"):
        write_movement(folder / f"{name}.krn", rng, "Missa prima")
    return folder


def as_one_track(piece):
    """With its lowest line in the middle of every beat, so that the melody is another."""
    columns = (piece.columns[name].tolist() for name in ("onset", "duration", "pitch", "line"))
    notes = [
        (on, 1 if line < 2 else 30, pitch) for on, _, pitch, line in zip(*columns, strict=True)
    ]
    return midi(played([(on, length, pitch + 2) for on, length, pitch in notes]))


@pytest.mark.parametrize("parts", ["melody", "all"])
def test_movements_and_other_encodings_are_held_out_together(scores, parts):
    score = read_corpus(scores, ReadOptions(parts="all")).pieces[0]
    (scores / "plain/same.mid").write_bytes(as_one_track(score))
    (scores / "labels.csv").write_text(
        "file,style,track\n"
        + "".join(
            f"{one.parent.name}/{one.name},{one.parent.name},{'0' * (one.stem == '01')}\n"
            for one in scores.glob("*/*")
        )
    )
    corpus = read_corpus(scores, ReadOptions(parts=parts))
    joined = {piece.name: piece.group for piece in corpus.pieces if piece.name != piece.group}
    assert joined == {"plain/kyrie.krn": "falling/gloria.krn", "plain/same.mid": score.name}
    assert grouping_words(corpus.facts) == (
        "Held out together: 1 group of movements whose headers name one work (2 pieces); "
        "1 group of copies (2 pieces)."
    )


def test_it_says_what_holding_out_single_pieces_assumes(tmp_path, caplog):
    with caplog.at_level(logging.INFO):
        read_corpus(write_corpus(tmp_path, files=2))
    assert caplog.text.count("assumes that no two are movements") == 1


def test_classify_knows_copies_works_and_groups_of_the_training_pieces(scores, tmp_path):
    rows = [
        f"{one.parent.name}/{one.name},{one.parent.name},{one.stem}" for one in scores.glob("*/*")
    ]
    (scores / "labels.csv").write_text("\n".join(["file,style,group", *rows]))
    api.save_model(api.train(scores, model=6, classifier="bayes"), tmp_path / "model")
    new, rng = tmp_path / "new", np.random.default_rng(2)
    score = read_corpus(scores, ReadOptions(parts="all")).pieces[0]
    write_midi(new / "cut.mid", notes_of(score.melody)[:-1])
    (new / "track.mid").write_bytes(as_one_track(score))
    for name, work in {"credo": "Missa Prima", "grouped": "A", "linked": "B", "new": "C"}.items():
        write_movement(new / f"{name}.krn", rng, work)
    groups = {"grouped.krn": "03", "linked.krn": "x", "cut.mid": "x"}
    rows = [f"{one.name},plain,{groups.get(one.name, '')}" for one in new.iterdir()]
    (new / "labels.csv").write_text("\n".join(["file,style,group", *rows]))
    files = api.classify(tmp_path / "model", new).files
    assert [row["file"] for row in files if not row["in_training"]] == ["new.krn"]


def test_remarks_on_much_of_a_corpus_or_of_a_style_are_put_in_words():
    remarks = [["a free performance: so on", f"the key changes: at {n}"] for n in range(10)]
    remarks += [["odd"]] + [[]] * 26 + [["unsure"]] * 3
    styles = ["a"] * 37 + ["b"] * 3
    facts = [
        completed({"file": str(n), "style": style, "remarks": own})
        for n, (style, own) in enumerate(zip(styles, remarks, strict=True))
    ]
    assert common_remarks(facts) == [
        "For 10 of 40 pieces: a free performance: so on.",
        "For 10 of 40 pieces: the key changes.",
        "For 3 of 40 pieces, and most of b: unsure.",
    ]


def test_real_movements_are_grouped_across_folders(shared, tmp_path):
    for path in (shared / "corpora/masses").glob("Rue/Rue100[68]*"):
        folder = tmp_path / "ab"[path.stem[7] in "ac"]
        folder.mkdir(exist_ok=True)
        shutil.copy(path, folder)
    pieces = read_corpus(tmp_path).pieces
    assert len(pieces) == 10
    assert all(piece.group[:9] == f"a/{piece.name[2:9]}" for piece in pieces)
