"""From settings to a stored sweep."""

import logging
import platform
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from sqlalchemy import Engine

from stylegrid.analysis.text.wording import counted
from stylegrid.classifiers.registry import parse_classifier, resolve_classifier, warm_up
from stylegrid.corpus.corpus import TEST, VALIDATION, Corpus, CorpusFile
from stylegrid.corpus.descriptor_tables import with_marks, with_tables
from stylegrid.corpus.listing import passed_over
from stylegrid.corpus.loading import READER_VERSION
from stylegrid.corpus.reading import load_corpus
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.descriptors.window import WHOLE
from stylegrid.errors import InputError
from stylegrid.experiment import METHOD_VERSION
from stylegrid.experiment.cross_validation import check_folds
from stylegrid.experiment.grid import (
    PAPER_CLASSIFIERS,
    PAPER_MODELS,
    Grid,
    classifier_label,
    items,
    make_windows,
    model_label,
)
from stylegrid.experiment.study import Study, make_study
from stylegrid.music.piece import Piece
from stylegrid.scheduler.settings import Settings
from stylegrid.store.studies import save_study
from stylegrid.store.sweeps import Provenance, Sweep, start_sweep

MOST_EXPERIMENTS = 5_000_000
_log = logging.getLogger(__name__)
_LIBRARIES = ("stylegrid", "numpy", "numba", "mido", "scikit-learn")


@dataclass(frozen=True)
class Plan:
    """Settings that have been checked, with the corpus read and its folds made."""

    settings: Settings
    grid: Grid
    corpus: Corpus
    study: Study
    pieces: Sequence[Piece]
    """Those of the study. The corpus's others are set aside."""


def make_plan(settings: Settings, grid: Grid, files: Sequence[CorpusFile]) -> Plan:
    """All that can be wrong with the corpus is found here, before anything is stored."""
    corpus = with_tables(load_corpus(settings.corpus, files), settings.tables)
    pieces = [piece for piece in corpus.pieces if piece.split != TEST]
    study = make_study(
        pieces, READER_VERSION, _kind_of_folds(settings, pieces), settings.seed, settings.repeats
    )
    return Plan(settings, grid, corpus, study, pieces)


def _kind_of_folds(settings: Settings, pieces: Sequence[Piece]) -> str:
    """A split's validation rows stand in for the default folds."""
    validation = [piece for piece in pieces if piece.split == VALIDATION]
    if not validation or (settings.folds, settings.repeats) != (Settings.folds, 1):
        return settings.folds
    groups, styles = {one.group for one in validation}, {one.style for one in pieces}
    learnt = {one.style for one in pieces if one.group not in groups}
    if lacking := styles - (learnt & {one.style for one in validation}):
        _log.warning(
            "The style %s is not both in the train rows and, apart from them, in the validation "
            "rows, so the choice is made by folds within both.",
            min(lacking),
        )
        return settings.folds
    return VALIDATION


def make_grid(settings: Settings) -> Grid:
    """This checks the other settings too, since it comes before the corpus is read."""
    name = settings.name
    if name is not None and not (name.strip() and name.isprintable() and len(name) <= 200):
        raise InputError("a sweep's name must be 1 to 200 printable characters")
    check_folds(settings.folds, settings.seed, settings.repeats)
    windows = make_windows(settings.omega, settings.delta)
    models = items(PAPER_MODELS if settings.models is None else settings.models)
    models = [with_marks(text, settings.tables, windows == (WHOLE,)) for text in models]
    written = items(PAPER_CLASSIFIERS if settings.classifiers is None else settings.classifiers)
    classifiers = [one for text in written for one in parse_classifier(text).expanded()]
    if not 0 < len(windows) * len(models) * len(classifiers) <= MOST_EXPERIMENTS:
        raise InputError(f"a sweep must have from 1 to {MOST_EXPERIMENTS:,} experiments")
    for text in models:
        resolve_descriptor_set(text).check_parts(settings.read_options().parts)
    for text in classifiers:
        if parse_classifier(text).parameters:
            warm_up(resolve_classifier(text))
    return Grid(
        windows,
        _distinct([resolve_descriptor_set(text).key for text in models], model_label),
        _distinct([resolve_classifier(text).key for text in classifiers], classifier_label),
    )


def register(engine: Engine, plan: Plan) -> Sweep:
    """Store the plan's study and sweep, or find them."""
    corpus = plan.settings.corpus
    stem = str(corpus)
    if isinstance(corpus, Path):
        stem = corpus.resolve().name if corpus.is_dir() else corpus.resolve().stem
    return start_sweep(
        engine,
        save_study(engine, plan.study, plan.pieces),
        plan.grid,
        _provenance(plan.settings),
        plan.corpus.facts,
        plan.settings.name,
        "".join(filter(str.isprintable, stem)) or "sweep",
        inputs_digest(plan.settings, plan.corpus.fingerprint),
        [*plan.corpus.doubtful, *(one for one in plan.corpus.pieces if one.split == TEST)],
    )


def inputs_digest(settings: Settings, fingerprint: str) -> str:
    """Equal digests mean equal studies, for a corpus with this fingerprint."""
    folds = f"{settings.folds} {settings.seed} {settings.repeats}"
    tables = (table.digest for table in settings.tables.values())
    return " ".join([fingerprint, folds, str(METHOD_VERSION), *tables])


def _provenance(settings: Settings) -> Provenance:
    versions = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    if others := passed_over(settings.corpus):
        _log.info(
            "passed over %s in no known format, such as %s", counted(len(others), "file"), others[0]
        )
    return Provenance(
        settings=settings.as_json(),
        command=settings.command(),
        versions=versions,
        passed_over=others,
    )


def _distinct(keys: list[str], label: Callable[[str], str]) -> tuple[str, ...]:
    by_label: dict[str, str] = {}
    for key in keys:
        if by_label.setdefault(label(key), key) != key:
            raise InputError(f"two models are named {label(key)!r}")
    return tuple(by_label.values())
