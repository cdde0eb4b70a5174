"""Training on every melody given, exactly as one fold of a sweep trains on its own."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from stylegrid.arrays import Ints, offsets_of
from stylegrid.classifiers.folded_data import Classifier, FoldedData
from stylegrid.classifiers.kernel_ridge import KernelRidge
from stylegrid.classifiers.registry import expand_classifier, resolve_classifier, warm_up
from stylegrid.classifiers.ridge import Ridge
from stylegrid.corpus.copies import melody_hash
from stylegrid.corpus.corpus import LabelledPiece
from stylegrid.corpus.reading import read_corpus
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.separability import CONSTANT
from stylegrid.descriptors.sets import (
    Described,
    DescriptorSet,
    apply_model,
    emphasis_of,
    resolve_descriptor_set,
)
from stylegrid.descriptors.window import WHOLE, Window
from stylegrid.errors import InputError, describe, whole_number
from stylegrid.experiment.cross_validation import check_folds
from stylegrid.experiment.footprint import footprint
from stylegrid.experiment.grid import classifier_label, items, parse_window
from stylegrid.experiment.run import choose_columns
from stylegrid.memory import check_fits
from stylegrid.music.piece import ReadOptions
from stylegrid.training.reference import make_reference
from stylegrid.training.trained_model import Examples, Linear, Solved, TrainedModel, plugin_digests
from stylegrid.training.validation import held_out_evidence, validate, validation_study

_ALL_OF_IT = Window(WHOLE, 0.0)


@dataclass(frozen=True)
class Recipe:
    """The defaults are `train`'s. `model` and `classifier` are written as for a sweep."""

    window: Window = _ALL_OF_IT
    model: str = "broad"
    classifier: str = "kernel-ridge:alpha=0.3"
    seed: int = 0


_FOR_ALL_PARTS = Recipe(model="ngrams+vertical", classifier="ridge")


def make_recipe(
    omega: int | str | None = None,
    delta: float | str | None = None,
    model: int | str | None = None,
    classifier: str | None = None,
    seed: int | None = None,
    parts: str = "melody",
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
    )
    check_folds("paper", recipe.seed)
    several = {"model": items(recipe.model), "classifier": items(recipe.classifier)}
    for name, values in several.items():
        if len(values) > 1 or (name == "classifier" and len(expand_classifier(values[0])) > 1):
            raise InputError(f"give one {name} to train with; `stylegrid sweep` compares several")
    resolve_descriptor_set(recipe.model).check_parts(parts)
    warm_up(resolve_classifier(recipe.classifier))
    return recipe


def _classifier_for(model: str) -> str:
    if resolve_descriptor_set(model).patterns:
        return _FOR_ALL_PARTS.classifier
    return Recipe.classifier if model == Recipe.model else "kernel-ridge"


MOST_VALUES = 100_000_000
"""Training segments times descriptors."""

_AS_USUAL = ReadOptions()

_log = logging.getLogger(__name__)


def fit(
    pieces: Sequence[LabelledPiece],
    recipe: Recipe,
    options: ReadOptions = _AS_USUAL,
    validated: bool = True,
) -> TrainedModel:
    """Learn each piece's style. The `options` are recorded, so that new files are read alike.

    A model that is not `validated` is only for use at once: it knows nothing of its training
    pieces.
    """
    described = _describe(pieces, resolve_descriptor_set(recipe.model), recipe.window)
    return fit_described(*described, recipe, options, validated)


def fit_described(
    pieces: Sequence[LabelledPiece],
    described: Described,
    sizes: Ints,
    recipe: Recipe,
    options: ReadOptions = _AS_USUAL,
    validated: bool = False,
) -> TrainedModel:
    """`fit`, where each piece has the next `sizes[i]` segments, one or more."""
    model, classifier = resolve_descriptor_set(recipe.model), resolve_classifier(recipe.classifier)
    styles = tuple(sorted({piece.style for piece in pieces}))
    groups = np.unique([piece.group for piece in pieces], return_inverse=True)[1]
    data = FoldedData(
        described.values,
        offsets_of(sizes),
        np.array([styles.index(piece.style) for piece in pieces]),
        len(styles),
        np.zeros((1, len(pieces)), np.bool_),
        np.array([len(model.descriptors)]),
        recipe.seed,
        emphasis_of(model.descriptors),
        groups,
    )
    learned, columns, codes = _learn(data, model, classifier, described)
    descriptors, label = (
        tuple(model.descriptors[at] for at in columns),
        classifier_label(classifier.key),
    )
    trained = TrainedModel(
        window=recipe.window,
        model=model.key.partition("@")[0],
        descriptors=descriptors,
        classifier=label,
        seed=recipe.seed,
        keys=options.keys,
        part=None if options.track is None else str(options.track),
        parts=options.parts,
        patterns=model.patterns if len(codes) else (),
        codes=codes,
        styles=styles,
        melodies=tuple(melody_hash(piece.melody).hex() for piece in pieces if validated),
        plugins=plugin_digests(descriptors, label),
        learned=learned,
    )
    chosen = Described(
        described.values.take(columns, axis=1), described.patterns if len(codes) else None
    )
    # A classifier that cannot fit these segments must fail now, and not in a saved model.
    trained.predict_rows(*trained.columns(chosen.take(np.zeros(1, np.int64))))
    if not validated:
        return trained
    try:
        held_out, study = validation_study(pieces, len(described.values), recipe.seed)
        evidence = held_out_evidence(
            study, model, classifier, described, sizes, trained.scores_whole_pieces
        )
    except ValueError as error:
        _log.warning(
            "The model has no accuracy to expect, and no probabilities: %s", describe(error)
        )
        return trained
    validation = validate(held_out, study, [piece.source for piece in pieces], evidence)
    return replace(
        trained, validation=validation, reference=make_reference(study, descriptors, chosen, sizes)
    )


def fit_corpus(corpus: Path, recipe: Recipe, options: ReadOptions) -> TrainedModel:
    return fit(read_corpus(corpus, options).pieces, recipe, options)


def _describe(
    pieces: Sequence[LabelledPiece], model: DescriptorSet, window: Window
) -> tuple[list[LabelledPiece], Described, Ints]:
    """The pieces that have segments, those segments, and how many each has."""
    melodies = [piece.melody for piece in pieces]
    check_fits(footprint(melodies, [window], [model], ["fit"]), "training")
    segments = cut(Notes(melodies), window)
    if len(segments) * len(model.descriptors) > MOST_VALUES:
        raise InputError(
            f"{len(segments):,} segments of {len(model.descriptors)} descriptors are more than "
            f"{MOST_VALUES:,} values, which is the limit: give a larger delta"
        )
    files, sizes = np.unique(segments.melody, return_counts=True)
    styles = {pieces[file].style for file in files}
    if len(styles) < 2:
        raise InputError(f"at {window}, fewer than two styles have a segment of two notes")
    for style in sorted({piece.style for piece in pieces} - styles):
        _log.warning("the style %s is left out: it has no segment of two notes", style)
    return (
        [pieces[file] for file in files],
        apply_model(segments, model.descriptors, model.patterns),
        sizes,
    )


def _learn(
    data: FoldedData, model: DescriptorSet, classifier: Classifier, described: Described
) -> tuple[Solved | Linear | Examples, Ints, Ints]:
    """What is learned, its descriptors' places in the model, and the codes of its patterns."""
    method, count, table = classifier.scores, len(model.descriptors), described.patterns
    if isinstance(method, Ridge) and table and len(table.codes) and not model.top:
        fitted = method.fit(replace(data, patterns=table.matrix))
        return (
            Linear(fitted, table.matrix.sum(axis=0) / len(data.values)),
            np.arange(count),
            table.codes,
        )
    values, columns, emphasis, codes = choose_columns(
        model, described, np.ones(len(data.values), np.bool_), data.row_styles
    )
    varies = np.ptp(values, axis=0) > CONSTANT
    if not varies.any():
        raise InputError("no descriptor varies between the segments, so there is nothing to learn")
    kept = np.flatnonzero(varies | (not isinstance(method, KernelRidge)))
    kept = kept[np.argsort(columns[kept] >= count, kind="stable")]
    values, columns, emphasis = values.take(kept, axis=1), columns[kept], emphasis[kept]
    data = replace(data, values=values, descriptor_counts=np.array([len(kept)]), emphasis=emphasis)
    learned: Solved | Linear | Examples = Examples(values, data.sizes, data.file_styles)
    if isinstance(method, KernelRidge):
        solution = method.fit(*data.standardised(0, len(kept), emphasised=True)[:2], data.seed)
        learned = Solved(data.moments.centre[0], data.scales(0, len(kept), True), solution)
    elif isinstance(method, Ridge):
        learned = Linear(method.fit(data), np.empty(0))
    return learned, columns[columns < count], codes[columns[columns >= count] - count]
