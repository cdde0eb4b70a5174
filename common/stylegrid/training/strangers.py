"""How well a recipe tells a style that it has never met, by leaving each out in turn."""

from dataclasses import replace

import numpy as np

from stylegrid.arrays import Floats
from stylegrid.experiment.study import Study
from stylegrid.training.typicality import MISFIT_SHARE, rank

_MOST_STYLES, _PARTS = 12, 5


def with_stranger_folds(study: Study) -> Study:
    """After its own folds, one that tests a whole style, and some of the rest to set the bar."""
    count, parts = len(study.styles), min(_PARTS, len(study.held_out))
    folds = [study.held_out]
    for turn, style in enumerate(_strangers(study)):
        known = study.held_out[turn % parts :: parts].any(axis=0)
        folds.append((known | (study.file_styles == style))[None])
    extended = replace(study, held_out=np.vstack(folds))
    left = [len(np.unique(study.file_styles[~fold])) for fold in extended.withheld.held_out]
    # With a few large groups, a fold may leave a second style nothing to train on.
    return extended if min(left[len(study.held_out) :], default=count) >= count - 1 else study


def strangers_told(study: Study, extended: Study, evidence: Floats) -> dict[str, float]:
    """The share of each style that fits no other. `evidence` is of the extended study's tests."""
    turns = extended.test_folds - len(study.held_out)
    if turns.max() < 0:
        return {}
    strangers = _strangers(study)
    tested, left_out = turns >= 0, np.array(strangers)[turns.clip(0)]
    best = np.where(np.arange(len(study.styles)) == left_out[:, None], -np.inf, evidence).max(
        axis=1
    )
    styles = study.file_styles[extended.test_files]
    own, is_stranger = np.sort(best[tested & (styles != left_out)]), tested & (styles == left_out)
    fits_none = rank(own, best) <= MISFIT_SHARE
    return {
        study.styles[one]: float(fits_none[is_stranger & (styles == one)].mean())
        for one in strangers
    }


def _strangers(study: Study) -> list[int]:
    count = len(study.styles)
    chosen = np.random.default_rng(study.seed).permutation(count)[:_MOST_STYLES]
    return sorted(chosen.tolist()) if count > 2 else []
