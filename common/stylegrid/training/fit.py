"""Training on every melody given, exactly as one fold of a sweep trains on its own."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stylegrid.classifiers.kernel_ridge import KernelRidge
from stylegrid.classifiers.registry import expand_classifier, resolve_classifier, warm_up
from stylegrid.corpus.copies import melody_hash
from stylegrid.corpus.reading import read_corpus
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.sets import describe_segments, resolve_descriptor_set
from stylegrid.descriptors.window import WHOLE, Window
from stylegrid.errors import InputError, whole_number
from stylegrid.experiment.cross_validation import check_folds
from stylegrid.experiment.footprint import footprint
from stylegrid.experiment.grid import classifier_label, items, parse_window
from stylegrid.files import user_path
from stylegrid.memory import check_fits
from stylegrid.music.melody import Melody
from stylegrid.music.piece import ReadOptions
from stylegrid.training.trained_model import Examples, Solved, TrainedModel, plugin_digests

_ALL_OF_IT = Window(WHOLE, 0.0)


@dataclass(frozen=True)
class Recipe:
    """The defaults are `train`'s. `model` and `classifier` are written as for a sweep."""

    window: Window = _ALL_OF_IT
    model: str = "rich"
    classifier: str = "kernel-ridge"
    seed: int = 0


def make_recipe(
    omega: int | str | None = None,
    delta: float | str | None = None,
    model: int | str | None = None,
    classifier: str | None = None,
    seed: int | None = None,
) -> Recipe:
    """A checked recipe. What is None is the default's, and δ is then half of ω, rounded up."""
    recipe = Recipe(
        parse_window("whole" if omega is None else omega, delta, lambda width: (width + 1) // 2),
        Recipe.model if model is None else str(model),
        Recipe.classifier if classifier is None else classifier,
        whole_number("seed", seed or 0),
    )
    check_folds("paper", recipe.seed)
    several = {"model": items(recipe.model), "classifier": items(recipe.classifier)}
    for name, values in several.items():
        if len(values) > 1 or (name == "classifier" and len(expand_classifier(values[0])) > 1):
            raise InputError(f"give one {name} to train with; `stylegrid sweep` compares several")
    resolve_descriptor_set(recipe.model)
    warm_up(resolve_classifier(recipe.classifier))
    return recipe


MOST_VALUES = 100_000_000
"""Training segments times descriptors."""

_AS_USUAL = ReadOptions()

_log = logging.getLogger(__name__)


def fit(
    melodies: Sequence[Melody],
    labels: Sequence[str],
    recipe: Recipe,
    options: ReadOptions = _AS_USUAL,
) -> TrainedModel:
    """Learn each melody's label. The `options` are recorded, so that new files are read alike."""
    model, classifier = resolve_descriptor_set(recipe.model), resolve_classifier(recipe.classifier)
    check_fits(footprint(melodies, [recipe.window], [model.descriptors], ["fit"]), "training")
    segments = cut(Notes(melodies), recipe.window)
    if len(segments) * len(model.descriptors) > MOST_VALUES:
        raise InputError(
            f"{len(segments):,} segments of {len(model.descriptors)} descriptors are more than "
            f"{MOST_VALUES:,} values, which is the limit: give a larger delta"
        )
    files, sizes = np.unique(segments.melody, return_counts=True)
    styles = tuple(sorted({labels[file] for file in files}))
    if len(styles) < 2:
        raise InputError(f"at {recipe.window}, fewer than two styles have a segment of two notes")
    for style in sorted(set(labels) - set(styles)):
        _log.warning("the style %s is left out: it has no segment of two notes", style)
    file_styles = np.array([styles.index(labels[file]) for file in files])

    values = describe_segments(segments, model.descriptors)
    columns = model.select(values, file_styles.repeat(sizes))
    examples = Examples(values.take(columns, axis=1), sizes, file_styles)
    folded = examples.folded(examples.values[:0], recipe.seed)
    centre, scale = folded.moments.centre[0], folded.moments.scale[0]
    varying = np.flatnonzero(scale)
    if not len(varying):
        raise InputError("no descriptor varies between the segments, so there is nothing to learn")

    learned: Solved | Examples = examples
    if isinstance(classifier.scores, KernelRidge):
        fitted = classifier.scores.fit(*folded.standardised(0, len(columns))[:2], recipe.seed)
        learned, columns = Solved(centre[varying], scale[varying], fitted), columns[varying]
    descriptors = tuple(model.descriptors[column] for column in columns)
    label = classifier_label(classifier.key)
    trained = TrainedModel(
        window=recipe.window,
        model=model.key.partition("@")[0],
        descriptors=descriptors,
        classifier=label,
        seed=recipe.seed,
        keys=options.keys,
        part=None if options.track is None else str(options.track),
        styles=styles,
        melodies=tuple(melody_hash(melodies[file]).hex() for file in files),
        plugins=plugin_digests(descriptors, label),
        learned=learned,
    )
    # A classifier that cannot fit these segments must fail now, and not in a saved model.
    trained.predict_rows(values[:1].take(columns, axis=1))
    return trained


def fit_corpus(corpus: str | Path, recipe: Recipe, options: ReadOptions) -> TrainedModel:
    pieces = read_corpus(user_path(corpus), options).pieces
    return fit([one.melody for one in pieces], [one.style for one in pieces], recipe, options)
