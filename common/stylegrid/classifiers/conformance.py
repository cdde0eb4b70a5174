"""What every classifier must do. A plug-in's own tests can call `check_classifier("its-name")`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from stylegrid.arrays import Ints, offsets_of
from stylegrid.classifiers.catalogue import resolve_classifier
from stylegrid.classifiers.trial import Classifier, Trial
from stylegrid.errors import describe

Predict = Callable[[Trial], Ints]


def check_classifier(classifier: str | Classifier) -> None:
    """Raise an AssertionError that lists each promise that the classifier breaks.

    >>> check_classifier("knn:k=3")
    """
    chosen = resolve_classifier(classifier) if isinstance(classifier, str) else classifier
    broken = []
    for check in CHECKS:
        try:
            if not check(chosen.predict):
                broken.append(f"- {check.__doc__}")
        except Exception as error:
            broken.append(f"- {check.__doc__} It raised {describe(error)}")
    if broken:
        raise AssertionError("\n".join([f"{chosen.key} breaks these promises:", *broken]))


def _trial(distance: float = 1.0, segments: int = 12) -> Trial:
    """Three styles of four files, `distance` deviations apart, in two folds."""
    styles = np.arange(3).repeat(4)
    values = np.random.default_rng(0).normal(size=(12 * segments, 4))
    values[:, :3] += distance * np.eye(3)[styles.repeat(segments)]
    held_out = np.arange(12) % 4 == np.arange(2)[:, None]
    return Trial(values, offsets_of(np.full(12, segments)), styles, 3, held_out, np.array([4]))


def _learns(predict: Predict) -> bool:
    """It tells well-separated styles apart, with one answer for each model and test segment."""
    trial = replace(_trial(distance=10), widths=np.array([3, 4]))
    answers = predict(trial)
    right = (answers == trial.row_styles[trial.tested]).mean()
    return answers.shape == (2, len(trial.tested)) and bool(right > 0.9)


def _repeats(predict: Predict) -> bool:
    """The same seed gives the same answers, and the descriptors are left as they were."""
    trial = _trial()
    same = np.array_equal(predict(trial), predict(_trial()))
    return same and np.array_equal(trial.values, _trial().values)


def _keeps_folds_and_models_apart(predict: Predict) -> bool:
    """A fold or a model gets the same answers alone as beside others."""
    trial = replace(_trial(), widths=np.array([2, 4]))
    alone = replace(
        trial, values=trial.values[:, :2].copy(), held_out=trial.held_out[1:], widths=np.array([2])
    )
    return np.array_equal(predict(trial)[:1, trial.fold_offsets[1] :], predict(alone))


def _ignores_held_out_files(predict: Predict) -> bool:
    """A held-out file's descriptors and label change no other file's answers."""
    trial = replace(_trial(), held_out=_trial().held_out[:1])
    first = trial.sizes[0]
    values, styles = trial.values.copy(), trial.file_styles.copy()
    values[:first], styles[0] = values[:first] * 1000 + 500, 2
    changed = replace(trial, values=values, file_styles=styles)
    return np.array_equal(predict(trial)[:, first:], predict(changed)[:, first:])


def _skips_absent_styles(predict: Predict) -> bool:
    """It never answers a style that has no training segment."""
    trial = _trial(distance=10)
    one_absent = predict(replace(trial, held_out=(trial.file_styles == 0)[None]))
    two_absent = predict(replace(trial, held_out=(trial.file_styles != 1)[None]))
    return bool(np.isin(one_absent, [1, 2]).all() and (two_absent == 1).all())


def _copes_with_little(predict: Predict) -> bool:
    """It answers with a few segments, and with descriptors that are constant."""
    few = _trial(segments=1)
    constant = replace(few, values=np.ones_like(few.values))
    return all(np.isin(predict(trial), [0, 1, 2]).all() for trial in (few, constant))


CHECKS = (
    _learns,
    _repeats,
    _keeps_folds_and_models_apart,
    _ignores_held_out_files,
    _skips_absent_styles,
    _copes_with_little,
)
