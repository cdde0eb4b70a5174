"""Training on every melody given, exactly as one fold of a sweep trains on its own."""

import logging
from collections.abc import Sequence

import numpy as np

from stylegrid.classifiers.catalogue import resolve_classifier
from stylegrid.classifiers.kernel_ridge import KernelRidge
from stylegrid.corpus.copies import shape_of
from stylegrid.descriptors.models import describe_segments, resolve_model
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.separability import most_separable
from stylegrid.errors import InputError
from stylegrid.experiment.footprint import footprint
from stylegrid.experiment.grid import classifier_label
from stylegrid.memory import check_fits
from stylegrid.music.melody import Melody
from stylegrid.recogniser.recipe import Recipe
from stylegrid.recogniser.trained import Examples, Recogniser, Solved, plugin_digests

MOST_VALUES = 100_000_000
"""Training segments times descriptors."""

_log = logging.getLogger(__name__)


def fit(
    melodies: Sequence[Melody], labels: Sequence[str], recipe: Recipe, keys: str = "auto"
) -> Recogniser:
    """Learn each melody's label. `keys` is recorded, so that new files are read alike."""
    model, classifier = resolve_model(recipe.model), resolve_classifier(recipe.classifier)
    check_fits(footprint(melodies, [recipe.point], [model.descriptors], ["fit"]), "training")
    segments = cut(Notes(melodies), recipe.point)
    if len(segments) * len(model.descriptors) > MOST_VALUES:
        raise InputError(
            f"{len(segments):,} segments of {len(model.descriptors)} descriptors are more than "
            f"{MOST_VALUES:,} values, which is the limit: give a larger delta"
        )
    files, sizes = np.unique(segments.melody, return_counts=True)
    styles = tuple(sorted({labels[file] for file in files}))
    if len(styles) < 2:
        raise InputError(f"at {recipe.point}, fewer than two styles have a segment of two notes")
    for style in sorted(set(labels) - set(styles)):
        _log.warning("the style %s is left out: it has no segment of two notes", style)
    file_styles = np.array([styles.index(labels[file]) for file in files])

    values = describe_segments(segments, model.descriptors)
    columns = np.arange(values.shape[1])
    if model.top:
        columns = most_separable(values, file_styles.repeat(sizes))[: model.top]
    examples = Examples(values.take(columns, axis=1), sizes, file_styles)
    trial = examples.trial(examples.values[:0], recipe.seed)
    centre, scale = trial.moments.centre[0], trial.moments.scale[0]
    varying = np.flatnonzero(scale)
    if not len(varying):
        raise InputError("no descriptor varies between the segments, so there is nothing to learn")

    learned: Solved | Examples = examples
    if isinstance(classifier.predict, KernelRidge):
        fitted = classifier.predict.fit(*trial.standardised(0, len(columns))[:2], recipe.seed)
        learned, columns = Solved(centre[varying], scale[varying], fitted), columns[varying]
    descriptors = tuple(model.descriptors[column] for column in columns)
    label = classifier_label(classifier.key)
    recogniser = Recogniser(
        point=recipe.point,
        model=model.key.partition("@")[0],
        descriptors=descriptors,
        classifier=label,
        seed=recipe.seed,
        keys=keys,
        styles=styles,
        melodies=tuple(shape_of(melodies[file]).hex() for file in files),
        plugins=plugin_digests(descriptors, label),
        learned=learned,
    )
    # A classifier that cannot fit these segments must fail now, and not in a saved model.
    recogniser.answer(values[:1].take(columns, axis=1))
    return recogniser
