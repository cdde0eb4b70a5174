"""Music, descriptors and classifiers as Python callers give them."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

lazy from pandas import DataFrame
lazy from sklearn.base import clone

from stylegrid import plugins
from stylegrid.classifiers import registry
from stylegrid.descriptors import plugin
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.errors import InputError
from stylegrid.experiment.grid import items
from stylegrid.music.piece import Piece

type Given = str | Path | DataFrame | Piece | Iterable[str | Path | Piece]


def models_as_text(given: object) -> str:
    """Each function becomes a plug-in. In a dictionary, a list is the members of one model."""
    offer = partial(_offered, plugin.PLUGIN_GROUP, {})
    if not isinstance(given, Mapping):
        return ",".join(map(offer, _listed(given)))
    return ",".join(f"{name}={'+'.join(map(offer, _listed(own)))}" for name, own in given.items())


def classifiers_as_text(given: object) -> str:
    """Each estimator, or function that makes one, becomes a plug-in."""
    offer = partial(_offered, registry.PLUGIN_GROUP, {})
    if isinstance(given, Mapping):
        return ",".join(offer(one, str(name)) for name, one in given.items())
    return ",".join(map(offer, _listed(given)))


def check_no_objects(models: str, classifiers: str) -> None:
    """Workers can run only what is installed on their machines."""
    used = [
        (name, one.digest)
        for text in filter(None, items(models))
        for name, one in resolve_descriptor_set(text).plugins.items()
    ]
    used += [(one, registry.resolve_classifier(one).plugin) for one in _each_of(classifiers)]
    for name in (name for name, digest in used if plugins.is_object(digest)):
        raise InputError(f"{name} is an object of this program: for the queue, make it a plug-in")


def _each_of(classifiers: str) -> list[str]:
    settings = map(registry.parse_classifier, filter(None, items(classifiers)))
    return [one for setting in settings for one in setting.expanded()]


def _listed(given: Any) -> list[Any]:
    # A pipeline or a forest can be iterated too.
    if isinstance(given, str) or not isinstance(given, Iterable) or hasattr(given, "fit"):
        return [given]
    return [one for part in given for one in _listed(part)]


def _offered(group: str, taken: dict[str, object], given: Any, name: str = "") -> str:
    """Its name. `taken` has those of this call, so that two objects do not get one."""
    is_estimator = hasattr(given, "fit") and not isinstance(given, type)
    if not (callable(given) or is_estimator):
        return str(given)
    if is_estimator and (group == plugin.PLUGIN_GROUP or not hasattr(given, "get_params")):
        wanted = "a function of a segment" if group == plugin.PLUGIN_GROUP else "an estimator"
        raise InputError(f"{type(given).__name__} is not {wanted}: it cannot be used here")
    defined_by = getattr(given, "func", given)
    defined_by = defined_by if hasattr(defined_by, "__name__") else type(given)
    stem, number = re.sub(r"[^\w.-]", "", name or defined_by.__name__), 1
    while taken.setdefault(name := stem + f"-{number}" * (number > 1), given) is not given:
        number += 1
    code: Any = given
    if is_estimator:
        code = partial(_with_parameters, clone(given))
    plugins.offer(group, name, code, defined_by)
    return name


def _with_parameters(estimator: Any, **parameters: Any) -> Any:
    return clone(estimator).set_params(**parameters)
