"""From a classifier's name and parameters, such as `svm:C=10`, to the classifier."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np

from stylegrid import plugins
from stylegrid.classifiers import estimators
from stylegrid.classifiers.folded_data import Classifier, FoldedData
from stylegrid.classifiers.kernel_ridge import KernelRidge
from stylegrid.classifiers.ridge import Ridge
from stylegrid.errors import InputError, describe

PLUGIN_GROUP = "stylegrid.classifiers"

_COSTS = {"bayes": 0.1, "bayes-full": 0.5, "nn": 1.0, "nn-raw": 1.0}
UNCOMPILED_COST = 300
"""What a segment costs a classifier with no kernel of ours, relative to `nn`."""

# The module, and its functions for scores and for winners: by name, since importing loads Numba.
_PLAIN = {
    "bayes": ("bayes", "scores", "predict"),
    "nn": ("neighbours", "scores", "predict"),
    "nn-raw": ("neighbours", "raw_scores", "predict_raw"),
    "bayes-full": ("bayes_full", "scores"),
}
_ESTIMATORS: dict[str, Callable[..., Any]] = {
    "svm": estimators.svm,
    "forest": estimators.forest,
    "mlp": estimators.mlp,
    "logistic": estimators.logistic,
}
BUILT_IN = (*_PLAIN, "knn", "kernel-ridge", "ridge", *_ESTIMATORS)


def is_built_in(name: str) -> bool:
    """A plug-in that is called `ridge` keeps its name."""
    return name in BUILT_IN and (name != "ridge" or name not in plugins.names(PLUGIN_GROUP))


def relative_cost(key: str) -> float:
    """About what a segment costs, where `nn` costs 1."""
    name, settings = _parse(key.partition("@")[0])
    if name == "knn":
        return 1 + int(settings.get("k", 5)) / 5
    return _COSTS.get(name, UNCOMPILED_COST)


def is_compiled(key: str) -> bool:
    return relative_cost(key) < UNCOMPILED_COST


def expand_classifier(text: str) -> list[str]:
    """Each combination of the values that `/` separates: `knn:k=1/3` is `knn:k=1`, `knn:k=3`."""
    name, settings = _parse(text)
    choices = [[f"{key}={one}" for one in value.split("/")] for key, value in settings.items()]
    return [":".join([name, *chosen]) for chosen in product(*choices)]


@cache
def resolve_classifier(text: str) -> Classifier:
    """The classifier for a name with parameters, or for a stored key if its code is unchanged."""
    wanted, _, digest = text.partition("@")
    name, settings = _parse(wanted)
    label = ":".join([name, *(f"{key}={value}" for key, value in settings.items())])
    parameters = {key: _value(value) for key, value in settings.items()}
    if name in _PLAIN:
        if parameters:
            raise InputError(f"classifier {label}: {name} has no parameters")
        module, *functions = _PLAIN[name]
        scores, *winners = (partial(_call, module, function) for function in functions)
        classifier = Classifier(label, scores, winners[0] if winners else None)
    elif name in BUILT_IN or name in plugins.names(PLUGIN_GROUP):
        classifier = _with_parameters(name, label, parameters)
    else:
        known = ", ".join([*BUILT_IN, *plugins.names(PLUGIN_GROUP)])
        raise InputError(f"unknown classifier {name!r}: those installed here are {known}")
    if digest and classifier.key != text:
        raise InputError(f"classifier {label}: another version of its code is installed here")
    return classifier


@cache
def warm_up(classifier: Classifier) -> None:
    """Run a built-in classifier on a toy, which loads its kernels and checks its parameters."""
    if classifier.plugin or not (fault := _fault_on_toy(classifier, 96, 2)):
        return
    # scikit-learn's error for a bad value is a TypeError. Others may only mean too small a toy.
    if isinstance(fault, TypeError) or str(fault) == str(_fault_on_toy(classifier, 30_000, 30)):
        label = classifier.key.partition("@")[0]
        raise InputError(f"classifier {label}: {describe(fault)}") from fault


def _fault_on_toy(classifier: Classifier, rows: int, columns: int) -> Exception | None:
    from stylegrid.classifiers.decision import count_by_style

    values = np.arange(rows)[:, None] % np.arange(5.0, 5 + columns)
    values[rows // 2 :] += 100
    offsets, held_out = np.array([0, 2, rows // 2, rows]), np.array([[True, False, False]])
    data = FoldedData(values, offsets, np.array([0, 0, 1]), 2, held_out, np.array([columns]))
    try:
        count_by_style(classifier.predict(data), data.sizes[:1], 2)
    except (TypeError, ValueError) as error:
        return error
    return None


def _with_parameters(name: str, label: str, parameters: dict[str, Any]) -> Classifier:
    if is_built_in(name):
        make, code = _ESTIMATORS.get(name), ""
    else:
        make, code = plugins.load(PLUGIN_GROUP, name)
    try:
        if name == "kernel-ridge":
            return Classifier(label, ridge := KernelRidge(**parameters), ridge.winners)
        if name == "ridge" and make is None:
            return Classifier(label, Ridge(**parameters), sparse=True)
        if make is None:
            from stylegrid.classifiers.neighbours import Neighbours

            return Classifier(label, neighbours := Neighbours(**parameters), neighbours.winners)
        from sklearn import __version__ as version

        key = f"{label}@{plugins.digest(code, version)}"
        return estimators.from_estimator(key, partial(make, **parameters), bool(code))
    except Exception as error:
        raise InputError(f"classifier {label}: {describe(error)}") from error


def _call(module: str, function: str, data: FoldedData) -> Any:
    return getattr(import_module(f"stylegrid.classifiers.{module}"), function)(data)


def _parse(text: str) -> tuple[str, dict[str, str]]:
    name, *parts = (part.strip() for part in text.split(":"))
    settings = {}
    for part in parts:
        key, _, value = (side.strip() for side in part.partition("="))
        if not key.isidentifier() or not value or key in settings:
            raise InputError(f"classifier {text}: write each parameter once, as in svm:C=10")
        settings[key] = value
    return name, dict(sorted(settings.items()))


def _value(text: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    with suppress(ValueError):
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    return text
