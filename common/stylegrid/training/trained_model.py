"""A trained model: a specification, and plain arrays in one of three forms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stylegrid import plugins
from stylegrid.arrays import Floats, Ints, offsets_of
from stylegrid.classifiers import registry
from stylegrid.classifiers.folded_data import Classifier, FoldedData, highest
from stylegrid.classifiers.kernel_ridge import KernelRidgeFit
from stylegrid.classifiers.ridge import RidgeFit
from stylegrid.descriptors import plugin, sets
from stylegrid.descriptors.segments import Segments
from stylegrid.descriptors.sets import Described
from stylegrid.descriptors.window import WHOLE, Window
from stylegrid.errors import InputError, describe
from stylegrid.experiment.grid import model_label
from stylegrid.training.reference import Reference
from stylegrid.training.validation import Validation


@dataclass(frozen=True, eq=False)
class Solved:
    """A kernel ridge fit to `(values - centre) * scale`."""

    centre: Floats
    scale: Floats
    fitted: KernelRidgeFit

    def standardised(self, values: Floats) -> Floats:
        rows = values - self.centre
        rows *= self.scale
        return rows


@dataclass(frozen=True, eq=False)
class Linear:
    """A ridge fit. `pattern_means` are those of the training segments."""

    fitted: RidgeFit
    pattern_means: Floats


@dataclass(frozen=True, eq=False)
class Examples:
    """Training segments, from which any other classifier is fitted when it is needed.

    File `i` has style number `file_styles[i]` and the next `sizes[i]` rows of `values`.
    """

    values: Floats
    sizes: Ints
    file_styles: Ints

    def folded(self, rows: Floats, seed: int) -> FoldedData:
        """One fold, which trains on the examples and tests `rows`."""
        files = len(self.sizes)
        return FoldedData(
            np.concatenate([self.values, rows]),
            offsets_of(np.append(self.sizes, len(rows))),
            np.append(self.file_styles, 0),
            int(self.file_styles.max()) + 1,
            np.arange(files + 1)[None] == files,
            np.array([self.values.shape[1]]),
            seed,
        )


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """`descriptors` names the columns that `learned` takes, and `styles` its predictions.

    `keys` and `part` say how the training files were read, and `melodies` holds their `melody_hash`
    in hex. `plugins` has a digest for each one that is needed, by `descriptor NAME` or `classifier
    NAME`. The `codes` of patterns from the families `patterns` are further columns. `validation`
    and `reference` are None if no group could be held out, and in a model of format 1.

    >>> print(api.train("melodies"))
    ω=whole, model broad, kernel-ridge:alpha=0.3, trained on 12 melodies in the styles calm, wild
    """

    window: Window
    model: str
    descriptors: tuple[str, ...]
    classifier: str
    seed: int
    keys: str
    part: str | None
    styles: tuple[str, ...]
    melodies: tuple[str, ...]
    plugins: dict[str, str]
    learned: Solved | Linear | Examples
    parts: str
    patterns: tuple[str, ...]
    codes: Ints
    validation: Validation | None = None
    reference: Reference | None = None

    def __str__(self) -> str:
        return (
            f"{self.window}, model {model_label(self.model)}, {self.classifier}, trained on "
            f"{len(self.melodies):,} melodies in the styles {', '.join(self.styles)}"
        )

    @property
    def scores_whole_pieces(self) -> bool:
        """Whether a piece's style comes from one set of scores that can be calibrated."""
        return self.window.omega == WHOLE and not isinstance(self.learned, Examples)

    def describe(self, segments: Segments) -> Described:
        return sets.apply_model(segments, self.descriptors, self.patterns)

    def columns(self, described: Described) -> tuple[Floats, Any]:
        """The dense columns that `learned` takes, and the sparse ones if it takes any."""
        values, table = described
        if table is None:
            return values, None
        if isinstance(self.learned, Linear) and len(self.learned.pattern_means):
            return values, table.of_codes(self.codes)
        return np.hstack([values, table.of_codes(self.codes).toarray()]), None

    def score_rows(self, rows: Floats, patterns: Any = None) -> Floats:
        """Each style's score for each row of `columns`."""
        learned = self.learned
        if isinstance(learned, Examples):
            return np.asarray(self._refitted(lambda one: one.scores, learned, rows), np.float64)
        if isinstance(learned, Solved):
            return learned.fitted.scores(learned.standardised(rows))
        centre, scale, weights, pattern_weights, bias = learned.fitted
        scores: Floats = (rows - centre) * scale @ weights + bias
        return scores if patterns is None else scores + patterns @ pattern_weights

    def predict_rows(self, rows: Floats, patterns: Any = None) -> Ints:
        """A style number for each row of `columns`."""
        learned = self.learned
        if not len(rows):
            return np.zeros(0, np.int64)
        if isinstance(learned, Examples):
            return np.asarray(self._refitted(lambda one: one.predict, learned, rows), np.int64)
        if isinstance(learned, Solved):
            return learned.fitted.classify(learned.standardised(rows))
        return highest(self.score_rows(rows, patterns))

    def _refitted(
        self,
        use: Callable[[Classifier], Callable[[FoldedData], Any]],
        examples: Examples,
        rows: Floats,
    ) -> Any:
        function = use(registry.resolve_classifier(self.classifier))
        try:
            return function(examples.folded(rows, self.seed))[0]
        except Exception as error:
            raise InputError(f"classifier {self.classifier}: {describe(error)}") from error


def plugin_digests(descriptors: Sequence[str], classifier: str) -> dict[str, str]:
    """The digest of each plug-in among these, as it is installed here."""
    wanted = [
        ("descriptor", plugin.PLUGIN_GROUP, name)
        for name in descriptors
        if name not in sets.DESCRIPTORS
    ]
    if not registry.is_built_in(name := classifier.partition(":")[0]):
        wanted.append(("classifier", registry.PLUGIN_GROUP, name))
    for kind, group, name in wanted:
        if name not in plugins.names(group):
            raise InputError(f"needs the {kind} {name!r}: install the plug-in that has it")
    return {f"{kind} {name}": plugins.load(group, name)[1] for kind, group, name in wanted}
