"""The saved model: a ZIP of `model.json` and NumPy arrays. Nothing in it is pickled.

docs/recognising.md defines the format. Every later release must open the formats before its own.
"""

import json
import zipfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stylegrid.classifiers.kernel_ridge import KernelRidgeFit
from stylegrid.classifiers.ridge import RidgeFit
from stylegrid.descriptors.patterns import FAMILIES, are_codes
from stylegrid.descriptors.window import FINEST_SHIFT, WHOLE, Window
from stylegrid.errors import InputError, describe
from stylegrid.experiment.grid import WIDEST
from stylegrid.files import replacing, user_path
from stylegrid.music.analysis.key_estimation import MODES
from stylegrid.music.piece import PARTS
from stylegrid.training.reference import SKETCH, Reference
from stylegrid.training.trained_model import Examples, Linear, Solved, TrainedModel, plugin_digests
from stylegrid.training.validation import Validation

FORMAT = "stylegrid model"
FORMAT_VERSION = 2
LARGEST_BYTES = 1_000_000_000
"""Unpacked."""

_SPECIFICATION = "model.json"
_LARGEST_SPECIFICATION = 50_000_000


def _is_texts(value: Any, least: int = 1) -> bool:
    return type(value) is list and len(value) >= least and all(type(item) is str for item in value)


def _is_validation(value: Any) -> bool:
    known = Validation(**value)
    shares = [known.balanced_accuracy, *known.by_source.values()]
    return (
        known.held_out in ("sources", "groups")
        and type(known.folds) is int
        and all(0 <= share <= 1 for share in shares)
        and 1e-4 < known.temperature < 1e4
    )


_FIELDS: dict[str, Callable[[Any], bool]] = {
    "omega": lambda value: type(value) is int and 0 <= value <= WIDEST,
    "delta": lambda value: type(value) in (int, float),
    "model": lambda value: type(value) is str,
    "descriptors": lambda value: _is_texts(value, 0),
    "classifier": lambda value: type(value) is str,
    "seed": lambda value: type(value) is int and 0 <= value < 2**31,
    "keys": lambda value: value in MODES,
    "part": lambda value: value is None or type(value) is str,
    "styles": lambda value: _is_texts(value) and value == sorted(set(value)),
    "melodies": _is_texts,
    "plugins": lambda value: type(value) is dict,
    "form": lambda value: value in ("solved", "linear", "examples"),
    "parts": lambda value: value in PARTS,
    "patterns": lambda value: _is_texts(value, 0) and set(value) <= set(FAMILIES),
    "validation": lambda value: value is None or _is_validation(value),
    "names": lambda value: value is None or _is_texts(value),
}

_SINCE_FORMAT_1: dict[str, Any] = {
    "part": None,
    "parts": "melody",
    "patterns": [],
    "validation": None,
    "names": None,
}
"""The fields that later formats added, as they are for a model that lacks them."""


def save_model(model: TrainedModel, path: str | Path) -> None:
    """Save a model for `classify`.

    Args:
        model: From `train` or `train_best`.
        path: A new file, or an earlier model. Any other file is refused, and left as it was.

    >>> api.save_model(api.train("melodies"), "styles.model")
    """
    path = user_path(path)
    check_replaceable(path)
    learned = model.learned
    form, arrays = "examples", dict(vars(learned))
    if isinstance(learned, Solved):
        form, arrays = "solved", {"centre": learned.centre, "scale": learned.scale}
        arrays |= vars(learned.fitted)
    elif isinstance(learned, Linear):
        form, arrays = "linear", learned.fitted._asdict() | {"pattern_means": learned.pattern_means}
    arrays |= {"codes": model.codes} if model.patterns else {}
    fields = vars(model) | model.window._asdict() | {"form": form, "names": None}
    fields["validation"] = model.validation and vars(model.validation)
    if model.reference:
        arrays |= {f"reference_{name}": value for name, value in vars(model.reference).items()}
        fields["names"] = arrays.pop("reference_names")
    heading = {"format": FORMAT, "version": FORMAT_VERSION, "stylegrid": version("stylegrid")}
    specification = heading | {name: fields[name] for name in _FIELDS}
    with (
        replacing(path) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with archive.open(_SPECIFICATION, "w") as member:
            member.write(json.dumps(specification, indent=1).encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)


def check_replaceable(path: Path) -> None:
    """A model's name may have any suffix, so a slip could name a database or a piece of music."""
    try:
        if not path.is_file() or not path.stat().st_size:
            return
        with zipfile.ZipFile(path) as archive:
            archive.getinfo(_SPECIFICATION)
    except (zipfile.BadZipFile, KeyError) as error:
        raise InputError(
            f"{path}: is not a model, so it is not replaced; choose another file"
        ) from error
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error


def load_model(path: str | Path) -> TrainedModel:
    """Read and check a saved model. Any plug-in that it was trained with must be unchanged.

    Args:
        path: A file from `save_model` or `stylegrid train`, of this or any earlier release.

    Returns:
        The model, for `classify`.

    >>> api.save_model(api.train("melodies"), "styles.model")
    >>> api.load_model("styles.model").styles
    ('calm', 'wild')
    """
    try:
        model = _read(user_path(path))
        for name, digest in plugin_digests(model.descriptors, model.classifier).items():
            if model.plugins.get(name) != digest:
                raise InputError(f"the plug-in {name} has changed since training: train again")
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return model


def _read(path: Path) -> TrainedModel:
    try:
        with path.open("rb") as file:
            if not zipfile.is_zipfile(file):
                raise InputError("not a stylegrid model, or only part of one")
            with zipfile.ZipFile(file) as archive:
                return _unpack(archive, _specification(archive))
    except InputError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise InputError(error.strerror) from error
        raise InputError(f"the model is damaged: {describe(error)}") from error


def _specification(archive: zipfile.ZipFile) -> dict[str, Any]:
    sizes = {member.filename: member.file_size for member in archive.infolist()}
    if _SPECIFICATION not in sizes:
        raise InputError("not a stylegrid model")
    if sum(sizes.values()) > LARGEST_BYTES or sizes[_SPECIFICATION] > _LARGEST_SPECIFICATION:
        raise InputError("larger than any model that stylegrid writes")
    with archive.open(_SPECIFICATION) as member:
        written = json.loads(member.read(_LARGEST_SPECIFICATION))
    if type(written) is not dict or written.get("format") != FORMAT:
        raise InputError("not a stylegrid model")
    _check(type(written.get("version")) is int, "version")
    if written["version"] > FORMAT_VERSION:
        raise InputError(
            f"a model in format {written['version']}, and this stylegrid reads up to format "
            f"{FORMAT_VERSION}: upgrade it"
        )
    written = _SINCE_FORMAT_1 | written
    for name, is_valid in _FIELDS.items():
        _check(is_valid(written.get(name)), name)
    omega, delta = written["omega"], written["delta"]
    _check(delta == 0 if omega == WHOLE else 1 / FINEST_SHIFT <= delta <= omega, "delta")
    return written


def _unpack(archive: zipfile.ZipFile, written: dict[str, Any]) -> TrainedModel:
    def array(name: str, kind: type[np.generic], *shape: int | None) -> NDArray[Any]:
        """None in `shape` stands for any length but 0."""
        with archive.open(f"{name}.npy") as member:
            found = np.lib.format.read_array(member, allow_pickle=False)
        _check(found.dtype.type is kind and found.ndim == len(shape), name)
        _check(found.size > 0 or 0 in shape, name)
        _check(all(one in (None, size) for one, size in zip(shape, found.shape, strict=True)), name)
        _check(bool(np.isfinite(found).all()), name)
        return np.asarray(found, kind, order="C")

    codes = np.empty(0, np.int64)
    if written["patterns"]:
        codes = array("codes", np.int64, None)
        _check(len(np.unique(codes)) == len(codes) and are_codes(codes), "codes")
    described, styles = len(written["descriptors"]), len(written["styles"])
    columns = described + len(codes)
    _check(columns > 0, "descriptors")
    learned: Solved | Linear | Examples
    if written["form"] == "solved":
        landmarks = array("landmarks", np.float64, None, columns)
        weights = array("weights", np.float64, len(landmarks), styles)
        fitted = KernelRidgeFit(landmarks, weights, float(array("sharpness", np.float64)))
        centre, scale = (array(name, np.float64, columns) for name in ("centre", "scale"))
        learned = Solved(centre, scale, fitted)
    elif written["form"] == "linear":
        # With top-N, the few patterns are dense columns like the others.
        sparse = 0 if written["model"].startswith("top-") else len(codes)
        fit = RidgeFit(
            centre=array("centre", np.float64, columns - sparse),
            scale=array("scale", np.float64, columns - sparse),
            weights=array("weights", np.float64, columns - sparse, styles),
            pattern_weights=array("pattern_weights", np.float64, sparse, styles),
            bias=array("bias", np.float64, styles),
        )
        learned = Linear(fit, array("pattern_means", np.float64, sparse))
    else:
        # The compiled classifiers index with these, unchecked.
        values, sizes = array("values", np.float64, None, columns), array("sizes", np.int64, None)
        _check(sizes.min() > 0 and sum(sizes.tolist()) == len(values), "sizes")
        file_styles = array("file_styles", np.int64, len(sizes))
        _check(set(file_styles.tolist()) == set(range(styles)), "file_styles")
        learned = Examples(values, sizes, file_styles)
    reference = None
    if names := written["names"]:
        width = described + SKETCH * bool(written["patterns"])
        reference = Reference(
            tuple(names),
            array("reference_styles", np.int64, len(names)),
            array("reference_centre", np.float64, described),
            array("reference_scale", np.float64, described),
            array("reference_points", np.float32, len(names), width),
            float(array("reference_limit", np.float64)),
        )
        _check(set(reference.styles.tolist()) == set(range(styles)), "reference_styles")
    return TrainedModel(
        patterns=tuple(written["patterns"]),
        codes=codes,
        validation=written["validation"] and Validation(**written["validation"]),
        reference=reference,
        window=Window(written["omega"], float(written["delta"])),
        learned=learned,
        descriptors=tuple(written["descriptors"]),
        styles=tuple(written["styles"]),
        melodies=tuple(written["melodies"]),
        **{
            name: written[name]
            for name in ("model", "classifier", "seed", "keys", "part", "parts", "plugins")
        },
    )


def _check(holds: bool, name: str) -> None:
    if not holds:
        raise InputError(f"the model is damaged: its {name!r} is not valid")
