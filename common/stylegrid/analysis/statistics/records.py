"""The findings of a sweep, as they go into JSON. Scores are fractions, and intervals are 95%."""

from typing import TypedDict

from stylegrid.experiment.piece_scores import PieceScores
from stylegrid.experiment.resampling import Interval
from stylegrid.training.classification import ClassifiedFile


class Place(TypedDict):
    """A window. `omega` may be "whole"."""

    omega: int | str
    delta: float


class Scores(TypedDict):
    accuracy: float
    baseline: float
    balanced_accuracy: float
    melody_accuracy: float


class Experiment(Place, Scores):
    model: str
    classifier: str
    segments: int
    shorter_than_omega: float | None


class Gap(TypedDict):
    difference: float
    interval: Interval
    significant: bool


class Best(Experiment):
    """`corrected` is the balanced accuracy to quote, and `interval` is its own.

    Where a split has test rows, it is the score on those. `by_piece` is on the same pieces.
    """

    corrected: float
    interval: Interval
    by_piece: PieceScores
    uncorrected_intervals: dict[str, Interval]
    files: int
    tied: int
    over_length: Gap
    shorter_by_style: dict[str, float] | None


class Option(Scores):
    """Mean scores. Ways of voting have only a balanced accuracy, and no count of experiments."""

    name: str
    experiments: int
    interval: Interval


class Pair(Gap):
    ahead: str
    behind: str


class Comparison(TypedDict):
    """`options`, best first, and their `pairs`, with intervals that hold for all at once."""

    options: list[Option]
    pairs: list[Pair]


class WindowScores(Place, Scores):
    worse: bool


class Region(TypedDict):
    omega: int | str
    deltas: list[float]


class BestWindow(TypedDict):
    best: WindowScores
    points: int
    tied: int
    region: list[Region]
    worse_omegas: list[int]
    best_window: WindowScores | None
    whole: WindowScores | None


class LengthBaseline(TypedDict):
    unit: str
    balanced_accuracy: float
    interval: Interval
    by_unit: dict[str, float]


class LeftOut(TypedDict):
    experiments: int
    failed: bool
    reason: str


class SweepProgress(TypedDict):
    name: str
    state: str
    omegas: list[int | str]
    deltas: list[float]
    models: list[str]
    classifiers: list[str]
    points: int
    total: int
    done: int
    failed: int
    compared: int
    left_out: list[LeftOut]


class CorpusAccount(TypedDict):
    """`files` are those in the folds, which hold out "groups" or "pieces"."""

    files: int
    tested: int
    held_out: str
    test_rows: int
    grouping: str
    crossing: str | None
    common_remarks: list[str]
    styles: list[dict[str, str | float]]
    skipped: dict[str, str]
    passed_over: list[str]
    repairs: dict[str, list[str]]
    remarks: dict[str, list[str]]
    copies: list[tuple[str, ...]]
    key_sources: dict[str, int]


class SourceScore(TypedDict):
    source: str
    styles: list[str]
    files: int
    accuracy: float


class OtherSources(TypedDict):
    """The best experiment with each source held out, which may be the sweep's `own_folds`."""

    balanced_accuracy: float | None
    by_source: list[SourceScore]
    own_folds: bool
    separable: bool
    why_not: str | None


class SetAside(TypedDict):
    """The best experiment, trained on all other pieces, on test rows and doubtful pieces.

    `test_in_training` counts those that are copies of a training piece, or in a group with one.
    """

    test: PieceScores | None
    test_in_training: int
    doubtful: list[ClassifiedFile]
    why_not: str | None


class FindingsRecord(TypedDict):
    """`best` is None until an experiment has a score.

    `voices` is the best model that uses the other voices, against the best that does not.
    """

    sweep: SweepProgress
    chance: float
    best: Best | None
    top: list[Experiment]
    classifiers: Comparison
    models: Comparison
    voting: Comparison
    voices: Pair | None
    sources: OtherSources | None
    set_aside: SetAside
    window: BestWindow | None
    length: LengthBaseline
    segments: dict[str, object] | None
    corpus: CorpusAccount
    reproduce: dict[str, object]
