"""Descriptors and `train` for scikit-learn. Each takes a list of pieces or paths as its `X`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted
lazy from scipy.sparse import csr_array, hstack

from stylegrid.api.given import classifiers_as_text, models_as_text
from stylegrid.arrays import Floats
from stylegrid.corpus.corpus import InMemory
from stylegrid.corpus.frames import all_music
from stylegrid.corpus.reading import read_files
from stylegrid.descriptors.registry import label_of
from stylegrid.descriptors.sets import (
    DescriptorSet,
    describe_pieces,
    parse_model,
    resolve_descriptor_set,
)
from stylegrid.descriptors.table import FeatureTable
from stylegrid.descriptors.window import WHOLE
from stylegrid.errors import InputError
from stylegrid.experiment.study import numbered
from stylegrid.music.making import ReadOptions
from stylegrid.music.piece import Piece
from stylegrid.training.fit import fit
from stylegrid.training.prediction import Prediction, predict_styles
from stylegrid.training.recipe import make_recipe


class Describe(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """From pieces to a row of descriptors for each, with the columns that `fit` found.

    Args:
        model: Which descriptors, as in a sweep, or a function of a Segment. `top-N` needs `y`.
        parts: "melody" or "all"; by default all if the model has a use for them.
        sparse: Whether a model with patterns gives a sparse matrix of all that `fit` saw, or an
            array with the 500 commonest. Their values are those that classifiers get, not counts.

    >>> from stylegrid import api
    >>> pieces = api.load("melodies")
    >>> describe = api.Describe(6).fit(pieces[:6])
    >>> describe.transform(pieces[6:]).shape, describe.get_feature_names_out()[0]
    ((6, 6), 'pitch_range')
    """

    def __init__(self, model: Any = "broad", *, parts: str | None = None, sparse: bool = True):
        self.model, self.parts, self.sparse = model, parts, sparse

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        text = models_as_text(self.model)
        model = resolve_descriptor_set(text)
        parts = self.parts or ("all" if parse_model(text).needs_all_parts else "melody")
        self.reading_ = ReadOptions(parts=parts)
        model.check_parts(parts)
        if model.top and y is None:
            raise InputError(f"model {text}: it chooses by the styles, so give y too")
        table = self._table(model, X)
        styles = numbered([*map(str, [""] * len(table) if y is None else y)])
        table = model.choose(table, np.ones(len(table), np.bool_), styles, self.sparse)
        self.described_, self.columns_ = model.behind(table.columns), table.columns
        return _matrix(table)

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return _matrix(self._table(self.described_, X).select(self.columns_))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        keys = map(self.columns_.key, range(self.columns_.size))
        return np.array([*map(label_of, keys)], object)

    def _table(self, model: DescriptorSet, given: Any) -> FeatureTable:
        pieces = _each_read(given, self.reading_)
        table, sizes = describe_pieces(pieces, WHOLE, model)
        _check_all_have(pieces, sizes)
        return table


class StyleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`train` as an estimator, with the same options and defaults.

    After `fit`, `model_` is the trained model, for `save_model` and `classify`.

    >>> from stylegrid import api
    >>> pieces = api.load("melodies")
    >>> fitted = api.StyleClassifier().fit(pieces, [piece.style for piece in pieces])
    >>> fitted.classes_.tolist(), fitted.predict_proba(pieces).shape
    (['calm', 'wild'], (12, 2))
    """

    def __init__(
        self,
        model: Any = None,
        classifier: Any = None,
        *,
        omega: int | str | None = None,
        delta: float | str | None = None,
        parts: str | None = None,
        seed: int = 0,
    ):
        self.model, self.classifier, self.omega, self.delta = model, classifier, omega, delta
        self.parts, self.seed = parts, seed

    def fit(self, X: Any, y: Any = None, groups: Any = None, sources: Any = None) -> Self:
        """Each of `y`, `groups` and `sources` is the pieces' own unless it is given.

        Groups, with any copies, are held out together when the probabilities are calibrated.
        """
        model = None if self.model is None else models_as_text(self.model)
        method = None if self.classifier is None else classifiers_as_text(self.classifier)
        recipe = make_recipe(self.omega, self.delta, model, method, self.seed, parts=self.parts)
        pieces = _each_read(X, recipe.reading)
        self.classes_ = np.unique([piece.style for piece in pieces] if y is None else y)
        for field, values in {"style": y, "group": groups, "source": sources}.items():
            if values is not None:
                if len(values) != len(pieces):
                    raise InputError(
                        f"there are {len(pieces):,} pieces, but {len(values):,} {field}s"
                    )
                given: list[dict[str, Any]] = [{field: str(one)} for one in np.asarray(values)]
                pieces = [replace(one, **own) for one, own in zip(pieces, given, strict=True)]
        if groups is not None:
            pieces = [replace(one, info={**one.info, "group": one.group}) for one in pieces]
        if unlabelled := [piece.name for piece in pieces if not piece.style]:
            raise InputError(f"{unlabelled[0] or 'a piece'}: has no style, so give y")
        self.model_ = fit(read_files([InMemory(tuple(pieces))], recipe.reading).pieces, recipe)
        self.classes_ = self.classes_[np.isin(self.classes_.astype(str), self.model_.styles)]
        return self

    def predict(self, X: Any) -> Any:
        names = [*map(str, self._fitted_classes())]
        return self.classes_[[names.index(str(one.style)) for one in self._predictions(X)]]

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`, as if they were equally common."""
        order = [self.model_.styles.index(str(one)) for one in self._fitted_classes()]
        if not self.model_.validation:
            raise InputError("there are no probabilities: a style had too few groups to hold out")
        found = self._predictions(X)
        chances = [self.model_.probabilities(np.array(one.evidence), one.basis) for one in found]
        return np.array(chances)[:, order]

    def _fitted_classes(self) -> Any:
        check_is_fitted(self)
        return self.classes_

    def _predictions(self, given: Any) -> list[Prediction]:
        pieces = _each_read(given, self.model_.reading)
        found = predict_styles(self.model_, pieces)
        _check_all_have(pieces, [one.style for one in found])
        return found


def _each_read(given: Any, reading: ReadOptions) -> list[Piece]:
    """In order. None is left out, since the rows must match the labels."""
    pieces: list[Piece] = []
    for music in all_music(given):
        if isinstance(music, InMemory):
            pieces += (piece.as_read(reading.parts) for piece in music.pieces)
            continue
        corpus = read_files([music], reading)
        for facts in corpus.skipped:
            raise InputError(f"{facts['file']}: {facts['skipped']}")
        pieces += corpus.in_given_order()
    if not pieces:
        raise InputError("no music was given")
    return pieces


def _check_all_have(pieces: Sequence[Piece], segments: Any) -> None:
    for at in (at for at, found in enumerate(segments) if not found):
        raise InputError(f"{pieces[at].name or f'piece {at}'}: has no segment of two notes")


def _matrix(table: FeatureTable) -> Any:
    if table.sparse is None:
        return table.dense
    return hstack([csr_array(table.dense), table.sparse], "csr")
