"""A trained trained: a specification, and plain arrays in one of two forms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stylegrid import plugins
from stylegrid.arrays import Floats, Ints, offsets_of
from stylegrid.classifiers import registry
from stylegrid.classifiers.folded_data import FoldedData
from stylegrid.classifiers.kernel_ridge import KernelRidgeFit
from stylegrid.descriptors import plugin, sets
from stylegrid.descriptors.window import Window
from stylegrid.errors import InputError, describe
from stylegrid.experiment.grid import model_label


@dataclass(frozen=True, eq=False)
class Solved:
    """A kernel ridge fit to `(values - centre) * scale`."""

    centre: Floats
    scale: Floats
    fitted: KernelRidgeFit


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
    NAME`.

    >>> print(api.train("melodies"))
    ω=whole, model rich, kernel-ridge, trained on 12 melodies in the styles calm, wild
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
    learned: Solved | Examples

    def __str__(self) -> str:
        return (
            f"{self.window}, model {model_label(self.model)}, {self.classifier}, trained on "
            f"{len(self.melodies):,} melodies in the styles {', '.join(self.styles)}"
        )

    def predict_rows(self, rows: Floats) -> Ints:
        """A style number for each row of descriptors."""
        learned = self.learned
        if not len(rows):
            return np.zeros(0, np.int64)
        if isinstance(learned, Solved):
            return learned.fitted.classify((rows - learned.centre) * learned.scale)
        predict = registry.resolve_classifier(self.classifier).predict
        try:
            predictions: Ints = predict(learned.folded(rows, self.seed))[0]
        except Exception as error:
            raise InputError(f"classifier {self.classifier}: {describe(error)}") from error
        return predictions


def plugin_digests(descriptors: Sequence[str], classifier: str) -> dict[str, str]:
    """The digest of each plug-in among these, as it is installed here."""
    wanted = [
        ("descriptor", plugin.PLUGIN_GROUP, name)
        for name in descriptors
        if name not in sets.DESCRIPTORS
    ]
    if (name := classifier.partition(":")[0]) not in registry.BUILT_IN:
        wanted.append(("classifier", registry.PLUGIN_GROUP, name))
    for kind, group, name in wanted:
        if name not in plugins.names(group):
            raise InputError(f"needs the {kind} {name!r}: install the plug-in that has it")
    return {f"{kind} {name}": plugins.load(group, name)[1] for kind, group, name in wanted}
