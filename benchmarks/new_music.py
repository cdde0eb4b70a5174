"""Accuracy, calibration and "unlike the training music" on held-out music: docs/recognising.md.

    python -m benchmarks.new_music

Each source or mass is classified by a model that `train` made, and calibrated, without it.
"""

from dataclasses import replace

import numpy as np
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from benchmarks.measure import CORPORA
from stylegrid.corpus.reading import read_corpus
from stylegrid.music.piece import ReadOptions
from stylegrid.training.classification import classify_corpus
from stylegrid.training.fit import fit, make_recipe
from stylegrid.training.prediction import predict_styles

SET_ASIDE = ("meertens", "nottingham", "openbook", "openscore-quartets", "polish-songs", "rwc-pop")
"""The sources that had no say in the default."""


def classified(model, corpus, pieces):
    return classify_corpus(model, replace(corpus, pieces=tuple(pieces))).files


def held_out(corpus, unit, recipe, options, validated=True):
    """Each piece's row of `classify`, with its `unit`."""
    rows = []
    for name in sorted(set(map(unit, corpus.pieces))):
        tested = [piece for piece in corpus.pieces if unit(piece) == name]
        groups = {piece.group for piece in tested}
        training = [piece for piece in corpus.pieces if piece.group not in groups]
        model = fit(training, recipe, options, validated)
        rows += [row | {"unit": name} for row in classified(model, corpus, tested)]
    return rows


def show(title, rows):
    labels, styles = [row["label"] for row in rows], [row["style"] for row in rows]
    text = f"{title}: balanced accuracy {balanced_accuracy_score(labels, styles):.1%}"
    if rows[0]["probabilities"]:
        sure = np.array([row["probabilities"][row["style"]] for row in rows])
        bins = (sure * 10).astype(int).clip(max=9)
        error = np.abs(np.bincount(bins, np.equal(labels, styles) - sure)).sum() / len(rows)
        text += f", calibration error {error:.3f}, unfamiliar {unfamiliar(rows):.1%}"
    print(text, flush=True)


def unfamiliar(rows):
    return np.mean([row["unfamiliar"] for row in rows])


def distances(model, pieces):
    found = predict_styles(model, [piece.melody for piece in pieces])
    return [np.mean([far for _, far in one.similar]) for one in found]


def main():
    plain = ReadOptions()
    sources = read_corpus(CORPORA / "sources")
    for title, recipe in (("default", make_recipe()), ("rich", make_recipe(model="rich"))):
        rows = held_out(sources, lambda piece: piece.source, recipe, plain, title == "default")
        show(f"sources, {title}", rows)
        show("  those set aside", [row for row in rows if row["unit"] in SET_ASIDE])
    for parts in ("melody", "all"):
        options, recipe = ReadOptions(parts=parts), make_recipe(parts=parts)
        masses, others = (read_corpus(CORPORA / name, options) for name in ("masses", "sources"))
        show(f"masses, {parts}", held_out(masses, lambda piece: piece.group, recipe, options))
        rows = classified(fit(masses.pieces, recipe, options), others, others.pieces)
        print(f"  of sources, unfamiliar {unfamiliar(rows):.1%}")
    for style in sources.styles:
        # A fifth of the other styles' sources is held out too, to compare with.
        known = [piece for piece in sources.pieces if piece.style != style]
        apart = sorted({piece.source for piece in known})[::5]
        model = fit([piece for piece in known if piece.source not in apart], make_recipe())
        new = [piece for piece in sources.pieces if piece.style == style]
        usual = [piece for piece in known if piece.source in apart]
        area = roc_auc_score([1] * len(new) + [0] * len(usual), distances(model, new + usual))
        print(
            f"{style} left out: unfamiliar {unfamiliar(classified(model, sources, new)):.1%}, "
            f"AUC {area:.2f}"
        )


if __name__ == "__main__":
    main()
