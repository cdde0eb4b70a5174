"""What `train` says of the model that it has made."""

import numpy as np

from stylegrid.analysis.text.wording import listed, percent, span
from stylegrid.errors import printable
from stylegrid.training.trained_model import TrainedModel
from stylegrid.training.typicality import MISFIT_SHARE

_LEAST_SHARE = 0.05


def training_text(model: TrainedModel) -> str:
    """In sentences. It may be empty."""
    parts = [_what_it_used(model), expectation(model), _strangers(model)]
    return printable("\n".join(filter(None, parts)))


def _what_it_used(model: TrainedModel) -> str:
    shares = model.learned.shares(len(model.learned.bases) - 1)
    used = sorted(shares, key=shares.__getitem__, reverse=True)
    named = [f"{one} ({shares[one]:.0%})" for one in used if shares[one] >= _LEAST_SHARE]
    return f"By their error on held-out music, it weighs {listed(named)}." if named else ""


def expectation(model: TrainedModel) -> str:
    """The accuracy to expect of a model, in sentences. It may be empty."""
    if not (known := model.validation):
        return ""
    chance, (low, _) = 1 / len(model.styles), known.interval or (1, 1)
    interval = f"95% interval {span(known.interval)}; " if known.interval else ""
    text = (
        f"Expect {percent(known.balanced_accuracy)} balanced accuracy ({interval}chance is "
        f"{percent(chance, 0)}), from {known.folds} folds with {known.held_out} held out."
    )
    text += " That is not measurably better than chance." * (low <= chance)
    if not known.by_source:
        return (
            f"{text}\nOn other sources it may be far lower. To measure that, give each style two "
            "or more in a label table's source column."
        )
    worst = sorted(known.by_source, key=known.by_source.__getitem__)[:3]
    hardest = listed([f"{one} ({percent(known.by_source[one], 0)})" for one in worst])
    return printable(text + f"\nThe hardest were {hardest}.")


def _strangers(model: TrainedModel) -> str:
    if len(model.styles) == 2:
        return (
            "With two styles it cannot measure how well it tells a stranger. To ask whether a "
            "piece is by either, add some of their contemporaries as further styles."
        )
    if not (told := model.validation and model.validation.strangers):
        return ""
    return (
        f"A style that is left out of training is called none of these for "
        f"{percent(float(np.mean([*told.values()])), 0)} of its pieces (from "
        f"{percent(min(told.values()), 0)} to {percent(max(told.values()), 0)} by style), and a "
        f"known one for about {percent(MISFIT_SHARE, 0)}."
    )
