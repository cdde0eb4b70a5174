"""What to train: one experiment of a sweep, without the folds."""

from dataclasses import dataclass

from stylegrid.classifiers.catalogue import expand_classifier, rehearse, resolve_classifier
from stylegrid.descriptors.models import resolve_model
from stylegrid.descriptors.point import WHOLE, Point
from stylegrid.errors import InputError, whole_number
from stylegrid.experiment.folds import check_seed
from stylegrid.experiment.grid import items, make_points

_ALL_OF_IT = Point(WHOLE, 0.0)


@dataclass(frozen=True)
class Recipe:
    """The defaults are `train`'s. `model` and `classifier` are written as for a sweep."""

    point: Point = _ALL_OF_IT
    model: str = "rich"
    classifier: str = "kernel-ridge"
    seed: int = 0


def make_recipe(
    omega: int | str | None = None,
    delta: float | str | None = None,
    model: int | str | None = None,
    classifier: str | None = None,
    seed: int | None = None,
) -> Recipe:
    """A checked recipe. What is None is the default's, and δ is then half of ω, rounded up."""
    recipe = Recipe(
        _point(omega, delta),
        Recipe.model if model is None else str(model),
        Recipe.classifier if classifier is None else classifier,
        whole_number("seed", seed or 0),
    )
    check_seed(recipe.seed)
    if len(items(recipe.model)) > 1:
        raise _several("model")
    if len(items(recipe.classifier)) > 1 or len(expand_classifier(recipe.classifier)) > 1:
        raise _several("classifier")
    resolve_model(recipe.model)
    rehearse(resolve_classifier(recipe.classifier))
    return recipe


def _point(omega: int | str | None, delta: float | str | None) -> Point:
    points = (Recipe.point,) if omega is None else make_points(omega, 1)
    if len(points) > 1:
        raise _several("omega")
    width = points[0].omega
    if width == WHOLE:
        if delta is not None:
            raise InputError("delta needs an omega in bars: a whole melody is not shifted")
        return points[0]
    points = make_points(width, (width + 1) // 2 if delta is None else delta)
    if len(points) > 1 or len(items(delta or 1)) > 1:
        raise _several("delta")
    return points[0]


def _several(name: str) -> InputError:
    return InputError(f"give one {name} to train with; `stylegrid sweep` compares several")
