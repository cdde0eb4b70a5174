"""The style of new melodies, as a whole and bar by bar."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.descriptors import histograms, traits
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.window import WHOLE, Window
from stylegrid.music.melody import Melody
from stylegrid.training.trained_model import Examples, TrainedModel

PASSAGES = Window(16, 2.0)
"""Where a trained model of whole melodies looks for its votes and its bars."""

_NOTES_AT_ONCE, _WORTH_A_POOL = 60_000, 40_000
_JOB_BYTES = 300_000_000


@dataclass(frozen=True)
class Prediction:
    """`counts` has, for each of the trained model's styles, how many of its own segments got it.

    `style` is the one with the most, and the first by name on a tie; with no segment it is None.
    `votes` is each style's share of the windows at `voting_window`. `bars` has the style that most
    of the windows over each bar got, where a tie goes to `style`, and None where there is none.
    `evidence` is what probabilities are made from. `similar` has the nearest training pieces'
    numbers and distances, if the model knows them.
    """

    style: str | None
    counts: tuple[int, ...]
    votes: dict[str, float]
    bars: tuple[str | None, ...]
    evidence: tuple[float, ...] = ()
    similar: tuple[tuple[int, float], ...] = ()


def voting_window(trained: TrainedModel) -> Window:
    """The trained model's own point, or PASSAGES if it takes whole melodies and ignores length."""
    ignores_length = set(trained.descriptors) <= {*histograms.MODELS["rich"], *traits.DESCRIPTORS}
    return PASSAGES if trained.window.omega == WHOLE and ignores_length else trained.window


def predict_styles(
    trained: TrainedModel, melodies: Sequence[Melody], jobs: int | None = 1
) -> list[Prediction]:
    """A prediction on each melody, which does not depend on the others."""
    # Patterns take many times the memory of descriptors.
    work = np.cumsum([0, *map(len, melodies)]) * (20 if trained.patterns else 1)
    most = _NOTES_AT_ONCE
    if isinstance(trained.learned, Examples):
        # They are fitted again for each part.
        jobs, most = 1, 4 * most
    # A plug-in's code may not survive a fork.
    if work[-1] < _WORTH_A_POOL or trained.plugins:
        jobs = 1
    if jobs != 1:
        from stylegrid import processes

        jobs = min(processes.usable_jobs(jobs, _JOB_BYTES), int(2 * work[-1] // _WORTH_A_POOL))
    count = jobs * math.ceil(work[-1] / (jobs * most))
    bounds = np.unique(work.searchsorted(np.linspace(0, work[-1], count + 1))).tolist()
    parts = [melodies[first:stop] for first, stop in pairwise(bounds)]
    if jobs == 1:
        return [one for part in parts for one in _predict_styles(trained, part)]
    found = processes.map_in_pool(
        _predict_part, parts, jobs, "classifying", _start_process, trained
    )
    return [one for part in found for one in part]


_trained: TrainedModel


def _start_process(trained: TrainedModel) -> None:
    from stylegrid.processes import use_one_thread

    global _trained
    _trained = trained
    use_one_thread()


def _predict_part(melodies: Sequence[Melody]) -> list[Prediction]:
    return _predict_styles(_trained, melodies)


def _predict_styles(trained: TrainedModel, melodies: Sequence[Melody]) -> list[Prediction]:
    notes, voting = Notes(melodies), voting_window(trained)
    cuts = [cut(notes, window) for window in dict.fromkeys([trained.window, voting])]
    described = [trained.describe(one) for one in cuts]
    dense, sparse = zip(*map(trained.columns, described), strict=True)
    # In one call where it can be, since most classifiers are fitted again for each.
    batches = (
        [(np.concatenate(dense), None)] if sparse[0] is None else zip(dense, sparse, strict=True)
    )
    winners = np.concatenate([trained.predict_rows(*batch) for batch in batches])
    by_row = np.eye(len(trained.styles), dtype=np.int64)[winners]
    own, sliding = cuts[0], cuts[-1]
    counts = np.zeros((len(melodies), len(trained.styles)), np.int64)
    np.add.at(counts, own.melody, by_row[: len(own)])
    sizes = counts.sum(axis=1)
    evidence = counts / sizes[:, None].clip(1)
    if trained.scores_whole_pieces:
        evidence[own.melody] = trained.score_rows(dense[0], sparse[0])
    similar: list[tuple[tuple[int, float], ...]] = [()] * len(melodies)
    if (reference := trained.reference) and len(own):
        nearest = reference.nearest(reference.locate(described[0], sizes[sizes > 0]))
        for index, pieces, distances in zip(np.flatnonzero(sizes).tolist(), *nearest, strict=True):
            similar[index] = tuple(zip(pieces.tolist(), distances.round(4).tolist(), strict=True))
    votes_cast = by_row[len(by_row) - len(sliding) :]
    bounds = sliding.melody.searchsorted(np.arange(len(melodies) + 1))

    predictions = []
    for index, melody in enumerate(melodies):
        its, winner = slice(*bounds[index : index + 2]), int(counts[index].argmax())
        length = math.ceil(melody.bars)
        bars = _bars(
            votes_cast[its], sliding.start_bar[its], voting.omega or length, length, winner
        )
        votes = votes_cast[its].sum(axis=0) / max(len(votes_cast[its]), 1)
        predictions.append(
            Prediction(
                trained.styles[winner] if counts[index].any() else None,
                tuple(counts[index].tolist()),
                dict(zip(trained.styles, votes.tolist(), strict=True)),
                tuple(trained.styles[bar] if bar >= 0 else None for bar in bars.tolist()),
                tuple(evidence[index].round(9).tolist()),
                similar[index],
            )
        )
    return predictions


def _bars(votes_cast: Ints, starts: Floats, width: int, length: int, favourite: int) -> Ints:
    """The style number of each bar, or -1. A window votes for the bars whose middle it holds."""
    middles = np.arange(length) + 0.5
    running = np.concatenate(
        [np.zeros((1, votes_cast.shape[1]), np.int64), votes_cast.cumsum(axis=0)]
    )
    begun, ended = (starts.searchsorted(at, "right") for at in (middles, middles - width))
    votes = running[begun] - running[ended]
    preferred = 2 * votes + (np.arange(votes.shape[1]) == favourite)
    return np.where(votes.any(axis=1), preferred.argmax(axis=1), -1)
