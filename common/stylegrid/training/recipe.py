"""What `train` is asked to do, with its defaults."""

from dataclasses import dataclass

from stylegrid.classifiers.registry import parse_classifier, resolve_classifier, warm_up
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.descriptors.window import WHOLE, Window
from stylegrid.errors import InputError, whole_number
from stylegrid.experiment.cross_validation import check_folds
from stylegrid.experiment.grid import items, parse_window
from stylegrid.music.making import ReadOptions


@dataclass(frozen=True)
class Recipe:
    """The defaults are `train`'s. `model` and `classifier` are written as for a sweep."""

    window: Window = WHOLE
    model: str = "everything"
    classifier: str = "blend"
    seed: int = 0
    reading: ReadOptions = ReadOptions(parts="all")  # noqa: RUF009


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
    window = parse_window("whole" if omega is None else omega, delta, lambda w: (w + 1) // 2)
    for name, given in {"model": model, "classifier": classifier}.items():
        if given is not None and (
            items(given)[1:] or (name == "classifier" and parse_classifier(given).expanded()[1:])
        ):
            raise InputError(f"give one {name} to train with; `stylegrid sweep` compares several")
    if model is None:
        blends = window.is_whole if classifier is None else resolve_classifier(classifier).blends
        model = Recipe.model if blends else "ngrams+vertical" if parts == "all" else "broad"
    described = resolve_descriptor_set(model := str(model))
    method = resolve_classifier(classifier := classifier or _classifier_for(model))
    if parts is None:
        parts = "all" if described.needs else "melody"
    elif not (method.blends and Need.MELODY in {one.need for one in described.families}):
        described.check_parts(parts)
    reading = ReadOptions(keys or "auto", jobs, part, parts=parts)
    recipe = Recipe(window, model, classifier, whole_number("seed", seed or 0), reading)
    check_folds("paper", recipe.seed)
    warm_up(method)
    return recipe


def _classifier_for(model: str) -> str:
    known = {Recipe.model: Recipe.classifier, "broad": "kernel-ridge:alpha=0.3"}
    return known.get(model, "ridge" if resolve_descriptor_set(model).counted else "kernel-ridge")
