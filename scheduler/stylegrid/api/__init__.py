"""stylegrid from Python: a function for each command, pieces, and estimators for scikit-learn.

Tables are pandas data frames. One with the columns `file` and `style` serves wherever a label table
does, and pieces serve wherever paths do.

Bad input raises InputError, and warnings go to the `stylegrid` logger. The examples use `melodies`,
a folder with the subfolders `calm` and `wild` of six MIDI files each, and its sweep:

>>> from stylegrid import api
>>> api.sweep("melodies", omega="4,8", delta=4, progress=False)["done"]
20
"""

from importlib.metadata import version

from stylegrid.api.corpora import features, folds, get_corpus, inspect, labels, load, rank
from stylegrid.api.models import classify, train, train_best
from stylegrid.api.sweeps import (
    cancel,
    delete,
    demo,
    export,
    figures,
    list_sweeps,
    report,
    results,
    status,
    summary,
    sweep,
)
from stylegrid.classifiers.conformance import check_classifier
from stylegrid.descriptors.plugin import Segment
from stylegrid.errors import InputError
from stylegrid.music.piece import Piece
from stylegrid.training.model_file import load_model, save_model
lazy from stylegrid.api.estimators import Describe, StyleClassifier

__version__ = version("stylegrid")
__all__ = [
    "Describe", "InputError", "Piece", "Segment", "StyleClassifier", "cancel", "check_classifier",
    "classify", "delete", "demo", "export", "features", "figures", "folds", "get_corpus", "inspect",
    "labels", "list_sweeps", "load", "load_model", "rank", "report", "results", "save_model",
    "status", "summary", "sweep", "train", "train_best",
]  # fmt: skip


def __dir__() -> list[str]:
    return __all__
