"""What every classifier must do. A plug-in's own tests can call `check_classifier("its-name")`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from stylegrid.arrays import Ints, offsets_of
from stylegrid.classifiers.classifier import Classifier
from stylegrid.classifiers.folded_data import FoldedData
from stylegrid.classifiers.registry import resolve_classifier
from stylegrid.descriptors.table import unnamed_table
from stylegrid.errors import describe

type Predict = Callable[[FoldedData], Ints]


def check_classifier(classifier: str | Classifier) -> None:
    """Run the checks that the built-in classifiers pass, as a plug-in's own tests should.

    Args:
        classifier: Its name with any parameters, as in a sweep.

    Raises:
        AssertionError: Listing each promise that the classifier breaks.

    >>> from stylegrid import api
    >>> api.check_classifier("knn:k=3")
    """
    chosen = resolve_classifier(classifier) if isinstance(classifier, str) else classifier
    broken = []
    for check in CHECKS:
        try:
            if not check(chosen.predict_folds):
                broken.append(f"- {check.__doc__}")
        except Exception as error:
            broken.append(f"- {check.__doc__} It raised {describe(error)}")
    if broken:
        raise AssertionError("\n".join([f"{chosen.key} breaks these promises:", *broken]))


def _sample(distance: float = 1.0, segments: int = 12) -> FoldedData:
    """Three styles of four files, `distance` deviations apart, in two folds."""
    styles = np.arange(3).repeat(4)
    values = np.random.default_rng(0).normal(size=(12 * segments, 4))
    values[:, :3] += distance * np.eye(3)[styles.repeat(segments)]
    held_out = np.arange(12) % 4 == np.arange(2)[:, None]
    offsets = offsets_of(np.full(12, segments))
    return FoldedData(unnamed_table(values), offsets, styles, 3, held_out, np.array([4]))


def _learns(predict: Predict) -> bool:
    """It tells well-separated styles apart, with one prediction for each model and test segment."""
    data = replace(_sample(distance=10), descriptor_counts=np.array([3, 4]))
    predictions = predict(data)
    right = (predictions == data.row_styles[data.tested]).mean()
    return predictions.shape == (2, len(data.tested)) and bool(right > 0.9)


def _repeats(predict: Predict) -> bool:
    """The same seed gives the same predictions, and the descriptors are left as they were."""
    data = _sample()
    same = np.array_equal(predict(data), predict(_sample()))
    return same and np.array_equal(data.values, _sample().values)


def _keeps_folds_and_models_apart(predict: Predict) -> bool:
    """A fold or a model gets the same predictions alone as beside others."""
    data = replace(_sample(), descriptor_counts=np.array([2, 4]))
    alone = replace(
        data,
        table=data.table.first(2),
        held_out=data.held_out[1:],
        descriptor_counts=np.array([2]),
    )
    return np.array_equal(predict(data)[:1, data.fold_offsets[1] :], predict(alone))


def _ignores_held_out_files(predict: Predict) -> bool:
    """A held-out file's descriptors and label change no other file's predictions."""
    data = replace(_sample(), held_out=_sample().held_out[:1])
    first = data.sizes[0]
    values, styles = data.values.copy(), data.file_styles.copy()
    values[:first], styles[0] = values[:first] * 1000 + 500, 2
    changed = replace(data, table=unnamed_table(values), file_styles=styles)
    return np.array_equal(predict(data)[:, first:], predict(changed)[:, first:])


def _skips_absent_styles(predict: Predict) -> bool:
    """It never predicts a style that has no training segment."""
    data = _sample(distance=10)
    one_absent = predict(replace(data, held_out=(data.file_styles == 0)[None]))
    two_absent = predict(replace(data, held_out=(data.file_styles != 1)[None]))
    return bool(np.isin(one_absent, [1, 2]).all() and (two_absent == 1).all())


def _copes_with_little(predict: Predict) -> bool:
    """It predicts with a few segments, and with descriptors that are constant."""
    few = _sample(segments=1)
    constant = replace(few, table=unnamed_table(np.ones_like(few.values)))
    return all(np.isin(predict(data), [0, 1, 2]).all() for data in (few, constant))


CHECKS = (
    _learns,
    _repeats,
    _keeps_folds_and_models_apart,
    _ignores_held_out_files,
    _skips_absent_styles,
    _copes_with_little,
)
