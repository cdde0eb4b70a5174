"""Training a model, and labelling new music with it."""

from pathlib import Path

from stylegrid.api.given import Given, classifiers_as_text, models_as_text
from stylegrid.api.sweeps import opened
from stylegrid.corpus.descriptor_tables import Named, read_tables, with_marks, with_tables
from stylegrid.corpus.frames import all_music, one_corpus
from stylegrid.corpus.reading import read_corpus, read_files
from stylegrid.errors import InputError
from stylegrid.files import user_path
from stylegrid.music.making import ReadOptions
from stylegrid.training.classification import Classification, classify_corpus
from stylegrid.training.model_file import load_model
from stylegrid.training.recipe import Recipe, make_recipe
from stylegrid.training.train import FreshModel, train_on
from stylegrid.training.trained_model import TrainedModel
lazy from stylegrid.analysis.evidence.best_model import fit_best
lazy from stylegrid.analysis.evidence.gathering import read_sweep
lazy from stylegrid.analysis.plots.explanation_page import write_explanations
lazy from stylegrid.store.database import Database


def train(
    corpus: Given,
    *,
    omega: int | str | None = None,
    delta: float | str | None = None,
    model: object = None,
    classifier: object = None,
    seed: int | None = None,
    keys: str | None = None,
    part: str | None = None,
    parts: str | None = None,
    descriptors: Named = None,
    jobs: int | None = None,
) -> FreshModel:
    """Train a model on all of a corpus but the test rows of its split.

    Args:
        corpus: A folder with a subfolder for each style, or a label table.
        omega, delta: The window in bars; by default whole melodies, or a shift of half the width.
        model, classifier: One of each, as in a sweep, or a function and an estimator; by
            default `everything` and `blend`, which weigh whatever the music has.
        seed: That of the classifier.
        keys: "auto" keeps a file's key unless its notes contradict it; or "file", or "estimate".
        part: The melody's part in every piece: a name, a number from 0, or "top"; by default
            chosen.
        parts: "melody", or "all" for every voice; by default all if the model needs them.
        descriptors: Your own, as in a sweep. By default they are weighed with all the rest.
        jobs: How many processes share the files; by default one per core.

    Returns:
        The model, for `save_model` and `classify`. Its `validation` has the accuracy to expect.
        `tested` and `doubtful` are what `classify` gives for a split's test rows and for the pieces
        with no style, if there are any.

    >>> from stylegrid import api
    >>> api.train("melodies", omega=8, model=22, classifier="nn").window
    Window(omega=8, delta=4.0)
    """
    if (tables := read_tables(descriptors)) and model is None:
        model = "+".join([Recipe.model] * (classifier is None) + list(tables))
        classifier = Recipe.classifier if classifier is None else classifier
    is_whole = omega in (None, "whole")
    named = (
        None if model is None else with_marks(models_as_text(model), tables, is_whole),
        None if classifier is None else classifiers_as_text(classifier),
    )
    recipe = make_recipe(omega, delta, *named, seed, keys, part, parts, jobs)
    return train_on(with_tables(read_corpus(one_corpus(corpus), recipe.reading), tables), recipe)


def train_best(
    sweep: str | None = None,
    *,
    db: Database = None,
    corpus: Given | None = None,
    descriptors: Named = None,
    jobs: int | None = None,
) -> FreshModel:
    """Train a sweep's experiment of the highest balanced accuracy, with its seed and keys.

    Args:
        sweep: A sweep's name; by default the latest.
        db: A SQLite file or a PostgreSQL URL; by default STYLEGRID_DB, or stylegrid.db.
        corpus: What to learn from; by default the sweep's own melodies, which the database holds.
        descriptors: The tables for `corpus`, if the experiment uses any.
        jobs: How many processes share the files; by default one per core.

    Returns:
        The model, for `save_model` and `classify`.

    >>> from stylegrid import api
    >>> api.train_best().classifier == api.summary()["best"]["classifier"]
    True
    """
    with opened(sweep, db) as found:
        stored = read_sweep(*found)
    return fit_best(stored, None if corpus is None else one_corpus(corpus), descriptors, jobs)


def classify(
    model: TrainedModel | str | Path,
    paths: Given,
    *,
    keys: str | None = None,
    part: str | None = None,
    jobs: int | None = None,
    explain: bool = False,
    output: str | Path | None = None,
    together: bool = False,
    descriptors: Named = None,
) -> Classification:
    """The style of new music.

    Args:
        model: A trained model, or its file.
        paths: Files, folders or label tables.
        keys, part: How to find each piece's key and melody; by default as in training.
        jobs: How many processes share the files; by default one per core.
        explain: Whether to give each file an `explanation`.
        output: An .html file to show those in.
        together: Whether all the pieces are one group, whatever a label table says.
        descriptors: The new pieces' tables, if the model was trained with any.

    Returns:
        `files` and `groups`, with a dictionary for each, and the `scores` on files with labels.

    >>> from stylegrid import api
    >>> api.classify(api.train("melodies"), "melodies/wild/00.mid").files[0]["style"]
    'wild'
    """
    trained = model if isinstance(model, TrainedModel) else load_model(model)
    if output is not None and not explain:
        raise InputError("the page shows explanations, so give --explain too")
    known = trained.reading
    options = ReadOptions(keys or known.keys, jobs, part or known.track, parts=known.parts)
    tables = read_tables(descriptors)
    corpus = with_tables(read_files(all_music(paths), options), tables)
    if output is None:
        return classify_corpus(trained, corpus, explain, together, jobs)
    return write_explanations(trained, corpus, together, user_path(output))
