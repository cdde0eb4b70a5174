"""Training on every piece given, by the path that one fold of a sweep takes."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.classifiers.blend import MOST_EXACT, MOST_LANDMARKS, Blend, rows_of
from stylegrid.classifiers.classifier import Fitted, basis_numbers
from stylegrid.classifiers.registry import resolve_classifier
from stylegrid.classifiers.training import Training
from stylegrid.corpus.groups import Seen
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.sets import DescriptorSet, describe_pieces, resolve_descriptor_set
from stylegrid.descriptors.table import Columns, FeatureTable
from stylegrid.errors import InputError, describe
from stylegrid.experiment.footprint import footprint
from stylegrid.experiment.study import Study, numbered
from stylegrid.memory import check_fits
from stylegrid.music.piece import Piece
from stylegrid.training.giveaways import giveaways
from stylegrid.training.prediction import passage_evidence
from stylegrid.training.recipe import Recipe
from stylegrid.training.reference import make_reference
from stylegrid.training.repertoire import make_repertoire
from stylegrid.training.strangers import strangers_told, with_stranger_folds
from stylegrid.training.trained_model import TrainedModel, blaming
from stylegrid.training.validation import (
    Passages,
    held_out_evidence,
    passages_of,
    standard_of,
    validate,
    validation_study,
)

MOST_VALUES = 100_000_000
"""Training segments times descriptors."""

_PASSAGE_FOLDS, _ENOUGH_TESTED, _MOST_TESTED = 3, 60, 80

_log = logging.getLogger(__name__)


def fit(pieces: Sequence[Piece], recipe: Recipe) -> TrainedModel:
    """Learn each piece's style, and find what to expect by holding some out."""
    model, classifier = resolve_descriptor_set(recipe.model), resolve_classifier(recipe.classifier)
    for warning in giveaways(pieces, model):
        _log.warning("%s", warning)
    takes_all = recipe.window.is_whole and not model.top
    blend = classifier if isinstance(classifier, Blend) and takes_all else None
    if classifier.blends:
        model = model.meeting({need for need in Need if any(map(need.is_met_by, pieces))})
    if recipe.model == Recipe.model and all(piece.is_free for piece in pieces):
        # A keyboard's voices are only guessed, and their counterpoint would take the longest.
        model = replace(model, counted=tuple(one for one in model.counted if one != "vertical"))
    pieces, held, table, sizes = _describe(pieces, model, recipe, sampled=bool(blend))
    in_table = _some(pieces, held)
    try:
        held_out, study = validation_study(pieces, max(len(table), len(pieces)), recipe.seed)
        extended = with_stranger_folds(study)
        if blend:
            learned, evidence, bases = _blend(blend, pieces, model, table, extended)
            trained = _trained(pieces, model, table.columns, learned, recipe)
        else:
            trained = fit_described(pieces, table, sizes, recipe, model)
            by_scores, bases = trained.scores_whole_pieces, np.zeros(len(pieces), np.int64)
            evidence = held_out_evidence(extended, model, classifier, table, sizes, by_scores)[None]
    except ValueError as error:
        trained = fit_described(in_table, table, sizes, recipe, model)
        _log.warning(
            "The model has no accuracy to expect, and no probabilities: %s", describe(error)
        )
        repertoire = make_repertoire(in_table, table, sizes, trained.columns)
        return replace(trained, seen=Seen.of(pieces), repertoire=repertoire)

    # The study's own tests come first, and have each piece once.
    own_basis = np.nan_to_num(evidence[bases[extended.test_files], np.arange(evidence.shape[1])])
    by_piece = study.test_files.argsort()
    validation = replace(
        validate(held_out, study, own_basis[by_piece]),
        strangers=strangers_told(study, extended, own_basis),
        passages=_passages(trained, model, in_table, table, sizes, study.held_out[:, held], recipe),
    )
    return replace(
        trained,
        seen=Seen.of(pieces),
        repertoire=make_repertoire(in_table, table, sizes, trained.columns),
        validation=validation,
        standards=tuple(standard_of(study, own[by_piece]) for own in evidence),
        reference=make_reference(study, held, trained.described.restricted(table), sizes),
    )


def fit_described(
    pieces: Sequence[Piece],
    table: FeatureTable,
    sizes: Ints,
    recipe: Recipe,
    model: DescriptorSet | None = None,
) -> TrainedModel:
    """A model for use at once, where each piece has the table's next `sizes[i]` rows."""
    model = model or resolve_descriptor_set(recipe.model)
    classifier = resolve_classifier(recipe.classifier)
    styles = numbered([piece.style for piece in pieces]).repeat(sizes)
    table = model.choose(table, np.ones(len(table), np.bool_), styles, classifier.takes_sparse)
    training = _training(pieces, table, sizes, recipe.seed)
    with blaming(classifier):
        learned = classifier.fit(training)
        # One that cannot use these segments must fail now, and not in a saved model.
        learned.predict(table.take(np.zeros(1, np.int64)))
    return _trained(pieces, model, table.columns, learned, recipe)


def _some(pieces: Sequence[Piece], numbers: Ints) -> list[Piece]:
    return [pieces[at] for at in numbers.tolist()]


def _training(pieces: Sequence[Piece], table: FeatureTable, sizes: Ints, seed: int) -> Training:
    styles, groups = (
        numbered([one.style for one in pieces]),
        numbered([one.group for one in pieces]),
    )
    sources = [piece.source for piece in pieces]
    training = Training(
        table, sizes, styles, groups, numbered(sources) if all(sources) else None, seed
    )
    if not training.teaches:
        raise InputError("no descriptor varies between the segments, so there is nothing to learn")
    return training


def _trained(
    pieces: Sequence[Piece], model: DescriptorSet, columns: Columns, learned: Fitted, recipe: Recipe
) -> TrainedModel:
    return TrainedModel(
        recipe.window,
        model.behind(columns),
        columns,
        resolve_classifier(recipe.classifier),
        learned,
        tuple(sorted({piece.style for piece in pieces})),
        recipe.seed,
        replace(recipe.reading, jobs=None),
        Seen.of([]),
    )


def _blend(
    blend: Blend, pieces: Sequence[Piece], model: DescriptorSet, table: FeatureTable, study: Study
) -> tuple[Fitted, Floats, Ints]:
    """The fit, each basis's evidence in the study's tests, and each piece's own basis."""
    rows = rows_of(_training(pieces, table, np.ones(len(pieces), np.int64), study.seed))

    def afresh(at: Ints, columns: Columns) -> FeatureTable:
        return describe_pieces(_some(pieces, at), Recipe.window, model, columns)[0]

    if len(table) < len(pieces):
        meets = {need: np.array([*map(need.is_met_by, pieces)]) for need in Need}
        rows = rows._replace(describe=afresh, meets=meets)
    withheld = study.withheld.held_out
    learned, scores = blend.fit_and_test(rows, withheld)
    evidence = scores[:, study.held_out[withheld]]
    return learned, evidence, basis_numbers(learned.bases, rows.meets)


def _passages(
    trained: TrainedModel,
    model: DescriptorSet,
    pieces: Sequence[Piece],
    table: FeatureTable,
    sizes: Ints,
    folds: Bools,
    recipe: Recipe,
) -> Passages | None:
    """How well the passages of held-out pieces are told, by a few more fits."""
    if trained.voting_window.is_whole:
        return None
    groups, found, tested = numbered([piece.group for piece in pieces]), [], 0
    for part in range(_PASSAGE_FOLDS):
        is_tested = folds[part::_PASSAGE_FOLDS].any(axis=0)
        trains = ~np.isin(groups, groups[is_tested])
        training = _some(pieces, np.flatnonzero(trains))
        if is_tested.any() and len({one.style for one in training}) == len(trained.styles):
            rows = table.take(np.flatnonzero(trains.repeat(sizes)))
            with suppress(InputError):
                without = fit_described(training, rows, sizes[trains], recipe, model)
                tests = np.flatnonzero(is_tested)[:: 1 + is_tested.sum() // _MOST_TESTED]
                evidence, counts = passage_evidence(without, _some(pieces, tests))
                found.append((evidence, tests.repeat(counts)))
                if (tested := tested + int(is_tested.sum())) >= _ENOUGH_TESTED:
                    break
    if not found:
        return None
    evidence, files = map(np.concatenate, zip(*found, strict=True))
    return passages_of(evidence, numbered([one.style for one in pieces])[files], groups[files])


def _describe(
    pieces: Sequence[Piece], model: DescriptorSet, recipe: Recipe, sampled: bool
) -> tuple[list[Piece], Ints, FeatureTable, Ints]:
    """The pieces that have segments; which are in the table; the table; and each one's rows.

    If it may be `sampled`, the table has only some pieces of a large corpus, from every style.
    """
    window, every_style = recipe.window, {piece.style for piece in pieces}
    if sampled:
        pieces = [one for one in pieces if one.melody_notes > 1 or len(one.voices.notes.onset) > 1]
    held = np.arange(len(pieces))
    if sampled and len(pieces) > MOST_EXACT:
        styles, random = numbered([one.style for one in pieces]), np.random.default_rng(recipe.seed)
        members = (np.flatnonzero(styles == style) for style in range(styles.max() + 1))
        share = MOST_LANDMARKS / len(pieces)
        held = np.sort(
            np.hstack([random.permutation(own)[: 3 + int(share * len(own))] for own in members])
        )
    some = _some(pieces, held)
    check_fits(
        footprint(some, [window], [model], [resolve_classifier(recipe.classifier)]), "training"
    )
    segments = int(window.counts(np.array([piece.bars for piece in some])).sum())
    if segments * len(model.descriptors) > MOST_VALUES:
        raise InputError(
            f"{segments:,} segments of {len(model.descriptors)} descriptors are more than "
            f"{MOST_VALUES:,} values, which is the limit: give a larger delta"
        )
    table, sizes = describe_pieces(some, window, model, jobs=recipe.reading.jobs)
    if not sizes.all():
        pieces = _some(pieces, np.flatnonzero(sizes))
        held, sizes = np.arange(len(pieces)), sizes[sizes > 0]
    if len(left := {piece.style for piece in pieces}) < 2:
        raise InputError(f"at {window}, fewer than two styles have a segment of two notes")
    for style in sorted(every_style - left):
        _log.warning("the style %s is left out: it has no segment of two notes", style)
    return list(pieces), held, table, sizes
