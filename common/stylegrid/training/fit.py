"""Training on every piece given, by the path that one fold of a sweep takes."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.classifiers.registry import parse_classifier, resolve_classifier, warm_up
from stylegrid.classifiers.training import Training
from stylegrid.corpus.groups import Seen
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.descriptors.table import FeatureTable
from stylegrid.descriptors.window import WHOLE, Window
from stylegrid.errors import InputError, describe, whole_number
from stylegrid.experiment.cross_validation import check_folds
from stylegrid.experiment.footprint import footprint
from stylegrid.experiment.grid import items, parse_window
from stylegrid.experiment.study import numbered
from stylegrid.memory import check_fits
from stylegrid.music.making import ReadOptions
from stylegrid.music.piece import Piece
from stylegrid.training.reference import make_reference
from stylegrid.training.trained_model import TrainedModel, blaming
from stylegrid.training.validation import held_out_evidence, validate, validation_study

MOST_VALUES = 100_000_000
"""Training segments times descriptors."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    """The defaults are `train`'s. `model` and `classifier` are written as for a sweep."""

    window: Window = WHOLE
    model: str = "broad"
    classifier: str = "kernel-ridge:alpha=0.3"
    seed: int = 0
    reading: ReadOptions = ReadOptions()  # noqa: RUF009


_FOR_ALL_PARTS = Recipe(model="ngrams+vertical", classifier="ridge")


def make_recipe(
    omega: int | str | None = None,
    delta: float | str | None = None,
    model: int | str | None = None,
    classifier: str | None = None,
    seed: int | None = None,
    keys: str | None = None,
    part: str | None = None,
    parts: str | None = None,
    jobs: int | None = None,
) -> Recipe:
    """A checked recipe. What is None is the default's, and δ is then half of ω, rounded up."""
    default = _FOR_ALL_PARTS if parts == "all" else Recipe()
    if model is not None and len(items(model)) == 1:
        default = replace(default, classifier=_classifier_for(str(model)))
    recipe = Recipe(
        parse_window("whole" if omega is None else omega, delta, lambda width: (width + 1) // 2),
        default.model if model is None else str(model),
        default.classifier if classifier is None else classifier,
        whole_number("seed", seed or 0),
        ReadOptions(keys or "auto", jobs, part, parts=parts or "melody"),
    )
    check_folds("paper", recipe.seed)
    for name, values in {"model": recipe.model, "classifier": recipe.classifier}.items():
        if items(values)[1:] or (name == "classifier" and parse_classifier(values).expanded()[1:]):
            raise InputError(f"give one {name} to train with; `stylegrid sweep` compares several")
    resolve_descriptor_set(recipe.model).check_parts(recipe.reading.parts)
    warm_up(resolve_classifier(recipe.classifier))
    return recipe


def _classifier_for(model: str) -> str:
    if resolve_descriptor_set(model).counted:
        return _FOR_ALL_PARTS.classifier
    return Recipe.classifier if model == Recipe.model else "kernel-ridge"


def fit(pieces: Sequence[Piece], recipe: Recipe) -> TrainedModel:
    """Learn each piece's style, and find what to expect by holding some out."""
    pieces, table, sizes = _describe(pieces, recipe)
    trained = fit_described(pieces, table, sizes, recipe)
    trained = replace(trained, seen=Seen.of(pieces))
    model, by_scores = resolve_descriptor_set(recipe.model), trained.scores_whole_pieces
    try:
        held_out, study = validation_study(pieces, len(table), recipe.seed)
        evidence = held_out_evidence(study, model, trained.method, table, sizes, by_scores)
    except ValueError as error:
        _log.warning(
            "The model has no accuracy to expect, and no probabilities: %s", describe(error)
        )
        return trained
    reference = make_reference(study, trained.described.restricted(table), sizes)
    return replace(trained, validation=validate(held_out, study, evidence), reference=reference)


def fit_described(
    pieces: Sequence[Piece], table: FeatureTable, sizes: Ints, recipe: Recipe
) -> TrainedModel:
    """A model for use at once, where each piece has the table's next `sizes[i]` rows."""
    model, classifier = resolve_descriptor_set(recipe.model), resolve_classifier(recipe.classifier)
    labels, sources = [piece.style for piece in pieces], [piece.source for piece in pieces]
    styles, groups = numbered(labels), numbered([piece.group for piece in pieces])
    every_row = np.ones(len(table), np.bool_)
    table = model.choose(table, every_row, styles.repeat(sizes), classifier.takes_sparse)
    known_sources = numbered(sources) if all(sources) else None
    training = Training(table, sizes, styles, groups, known_sources, recipe.seed)
    if not training.teaches:
        raise InputError("no descriptor varies between the segments, so there is nothing to learn")
    with blaming(classifier):
        learned = classifier.fit(training)
        # One that cannot use these segments must fail now, and not in a saved model.
        learned.predict(table.take(np.zeros(1, np.int64)))
    return TrainedModel(
        recipe.window,
        model.behind(table.columns),
        table.columns,
        classifier,
        learned,
        tuple(sorted(set(labels))),
        recipe.seed,
        replace(recipe.reading, jobs=None),
        Seen.of([]),
    )


def _describe(pieces: Sequence[Piece], recipe: Recipe) -> tuple[list[Piece], FeatureTable, Ints]:
    """The pieces that have segments, those segments, and how many each has."""
    model, window = resolve_descriptor_set(recipe.model), recipe.window
    needed = footprint(pieces, [window], [model], [resolve_classifier(recipe.classifier)])
    check_fits(needed, "training")
    segments = cut(Notes(pieces), window)
    if len(segments) * len(model.descriptors) > MOST_VALUES:
        raise InputError(
            f"{len(segments):,} segments of {len(model.descriptors)} descriptors are more than "
            f"{MOST_VALUES:,} values, which is the limit: give a larger delta"
        )
    files, sizes = np.unique(segments.piece, return_counts=True)
    styles = {pieces[file].style for file in files}
    if len(styles) < 2:
        raise InputError(f"at {window}, fewer than two styles have a segment of two notes")
    for style in sorted({piece.style for piece in pieces} - styles):
        _log.warning("the style %s is left out: it has no segment of two notes", style)
    return [pieces[file] for file in files], model.describe(segments), sizes
