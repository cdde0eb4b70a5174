"""From a classifier's name and parameters, such as `svm:C=10`, to the classifier."""

import json
from contextlib import suppress
from dataclasses import fields
from functools import cache
from itertools import product
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
lazy from sklearn import __version__ as sklearn_version
lazy from sklearn.base import clone

from stylegrid import plugins
from stylegrid.classifiers.classifier import Classifier
from stylegrid.classifiers.estimators import Estimator
from stylegrid.classifiers.folded_data import FoldedData
from stylegrid.descriptors.table import unnamed_table
from stylegrid.errors import InputError, describe

PLUGIN_GROUP = "stylegrid.classifiers"

BUILT_IN = {
    "bayes": "stylegrid.classifiers.bayes:Bayes",
    "nn": "stylegrid.classifiers.neighbours:Nearest",
    "nn-raw": "stylegrid.classifiers.neighbours:NearestRaw",
    "bayes-full": "stylegrid.classifiers.bayes_full:FullBayes",
    "knn": "stylegrid.classifiers.neighbours:Neighbours",
    "kernel-ridge": "stylegrid.classifiers.kernel_ridge:KernelRidge",
    "ridge": "stylegrid.classifiers.ridge:Ridge",
    "blend": "stylegrid.classifiers.blend:Blend",
    "svm": "stylegrid.classifiers.estimators:svm",
    "forest": "stylegrid.classifiers.estimators:forest",
    "mlp": "stylegrid.classifiers.estimators:mlp",
    "logistic": "stylegrid.classifiers.estimators:logistic",
}
"""A Classifier, or a function that makes an estimator: by name, since some would load Numba."""


class ClassifierSetting(NamedTuple):
    """A classifier as it is written, taken apart. It need not be installed."""

    name: str
    parameters: dict[str, str]
    digest: str

    @property
    def label(self) -> str:
        return ":".join([self.name, *map("=".join, self.parameters.items())])

    @property
    def words(self) -> str:
        if self.name not in BUILT_IN:
            return "a classifier from a plug-in"
        made = resolve_name(BUILT_IN[self.name])
        return str(getattr(made, "about", made.__doc__))

    def expanded(self) -> list[str]:
        """Each combination of the values that `/` separates: `k=1/3` is `k=1` and `k=3`."""
        given = self.parameters
        choices = product(*(values.split("/") for values in given.values()))
        return [
            self._replace(parameters=dict(zip(given, one, strict=True))).label for one in choices
        ]


@cache
def parse_classifier(text: str) -> ClassifierSetting:
    """From what a user writes, or from a key."""
    written, _, digest = text.partition("@")
    name, *parts = (part.strip() for part in written.split(":"))
    parameters = {}
    for part in parts:
        key, _, value = (side.strip() for side in part.partition("="))
        if not key.isidentifier() or not value or key in parameters:
            raise InputError(f"classifier {written}: write each parameter once, as in svm:C=10")
        parameters[key] = value
    return ClassifierSetting(name, dict(sorted(parameters.items())), digest)


def as_installed(key: str) -> str:
    """To run a stored classifier again. A built-in one may have changed, and a plug-in may not."""
    setting = parse_classifier(key)
    return setting.label if setting.name in BUILT_IN else key


@plugins.cached
def resolve_classifier(text: str) -> Classifier:
    """The classifier for a name with parameters, or for a stored key if its code is unchanged."""
    setting, offered = parse_classifier(text), plugins.names(PLUGIN_GROUP)
    if setting.name in offered and setting.name in BUILT_IN:
        raise plugins.clash(PLUGIN_GROUP, setting.name)
    if setting.name not in (*BUILT_IN, *offered):
        known = ", ".join([*BUILT_IN, *offered])
        raise InputError(f"unknown classifier {setting.name!r}: those installed here are {known}")
    classifier = make_classifier(setting, setting.name in offered)
    if setting.digest and classifier.key != text:
        raise InputError(
            f"classifier {setting.label}: another version of its code is installed here"
        )
    return classifier


def make_classifier(setting: ClassifierSetting, is_plugin: bool) -> Classifier:
    name, label = setting.name, setting.label
    make, code = (
        plugins.load(PLUGIN_GROUP, name) if is_plugin else (resolve_name(BUILT_IN[name]), "")
    )
    parameters = {key: _value(value) for key, value in setting.parameters.items()}
    try:
        if isinstance(make, type) and issubclass(make, Classifier):
            known = [field.name for field in fields(make) if not field.kw_only]
            if unknown := parameters.keys() - known:
                has = f"has only {', '.join(known)}" if known else "has no parameters"
                raise InputError(f"{min(unknown)} is unknown, since {name} {has}")
            key = "@".join(filter(None, [label, code or make.revision]))
            return make(**parameters, key=key, plugin=code)
        key = f"{label}@{plugins.digest(code, sklearn_version)}"
        return Estimator(clone(make(**parameters)), key=key, plugin=code)
    except Exception as error:
        raise InputError(f"classifier {label}: {describe(error)}") from error


@cache
def warm_up(classifier: Classifier) -> None:
    """Run a built-in classifier on a toy, which loads its kernels and checks its parameters."""
    if classifier.plugin or not (fault := _fault_on_toy(classifier, 96, 2)):
        return
    # scikit-learn's error for a bad value is a TypeError. Others may only mean too small a toy.
    if isinstance(fault, TypeError) or str(fault) == str(_fault_on_toy(classifier, 30_000, 30)):
        raise InputError(f"classifier {classifier.label}: {describe(fault)}") from fault


def _fault_on_toy(classifier: Classifier, rows: int, columns: int) -> Exception | None:
    values = np.arange(rows)[:, None] % np.arange(5.0, 5 + columns)
    values[rows // 2 :] += 100
    offsets, held_out = np.array([0, 2, rows // 2, rows]), np.array([[True, False, False]])
    files = offsets, np.array([0, 0, 1]), 2, held_out
    try:
        classifier.predict_folds(FoldedData(unnamed_table(values), *files, np.array([columns])))
    except (TypeError, ValueError) as error:
        return error
    return None


def _value(text: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    with suppress(ValueError):
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    return text
