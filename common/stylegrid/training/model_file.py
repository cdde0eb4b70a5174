"""The saved model: a ZIP of `model.json` and NumPy arrays. Nothing in it is pickled.

docs/limits.md defines the format. Every later release must open the formats before its own.
"""

import json
import zipfile
from collections.abc import Callable
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stylegrid.classifiers.registry import BUILT_IN, make_classifier, parse_classifier
from stylegrid.corpus.copies import KnownPieces
from stylegrid.corpus.fingerprints import Fingerprint
from stylegrid.corpus.groups import Seen
from stylegrid.descriptors.registry import built_in_family, counted_families
from stylegrid.descriptors.sets import DescriptorSet, load_plugins, parse_model
from stylegrid.descriptors.table import Columns
from stylegrid.descriptors.window import FINEST_SHIFT, Window
from stylegrid.errors import InputError, describe
from stylegrid.experiment.grid import WIDEST
from stylegrid.files import replacing, user_path
from stylegrid.music.analysis.key_estimation import MODES
from stylegrid.music.making import PARTS, ReadOptions
from stylegrid.plugins import is_object
from stylegrid.training.calibration import Calibration
from stylegrid.training.reference import SKETCH, Reference
from stylegrid.training.repertoire import Repertoire
from stylegrid.training.trained_model import TrainedModel
from stylegrid.training.typicality import Standard
from stylegrid.training.validation import HELD_OUT, Passages, Validation

FORMAT = "stylegrid model"
FORMAT_VERSION = 3
LARGEST_BYTES = 1_000_000_000
"""Unpacked."""

_SPECIFICATION = "model.json"
_HELD_OUT = ("evidence", "styles", "groups")
_LARGEST_SPECIFICATION = 50_000_000


def _is_texts(value: Any, least: int = 1) -> bool:
    return type(value) is list and len(value) >= least and all(type(item) is str for item in value)


def _validation(value: dict[str, Any]) -> Validation:
    passages = value.get("passages")
    return replace(Validation(**value), passages=Passages(**passages) if passages else None)


def _is_calibration(known: Calibration) -> bool:
    return 0 <= known.doubt <= 1 and 0 <= known.ceiling <= 1 and 1e-4 < known.temperature < 1e4


def _is_validation(value: Any) -> bool:
    known = _validation(value)
    passages = known.passages
    shares = [known.balanced_accuracy, *known.by_source.values(), *known.strangers.values()]
    shares += [passages.balanced_accuracy] if passages else []
    low, high = known.interval or (0, 1)
    return (
        known.held_out in HELD_OUT
        and type(known.folds) is int
        and all(0 <= share <= 1 for share in (*shares, low, high))
        and all(map(_is_calibration, filter(None, [known, passages])))
    )


_FIELDS: dict[str, Callable[[Any], bool]] = {
    "omega": lambda value: type(value) is int and 0 <= value <= WIDEST,
    "delta": lambda value: type(value) in (int, float),
    "model": lambda value: type(value) is str,
    "descriptors": lambda value: type(value) is list and {*map(type, value)} <= {str, int},
    "classifier": lambda value: type(value) is str,
    "seed": lambda value: type(value) is int and 0 <= value < 2**31,
    "keys": lambda value: value in MODES,
    "part": lambda value: value is None or type(value) is str,
    "styles": lambda value: _is_texts(value) and value == sorted(set(value)),
    "melodies": _is_texts,
    "groups": lambda value: _is_texts(value, 0),
    "works": lambda value: _is_texts(value, 0),
    "plugins": lambda value: type(value) is dict,
    "form": lambda value: type(value) is str,
    "parts": lambda value: value in PARTS,
    "patterns": lambda value: (
        _is_texts(value, 0) and {one.name for one in counted_families()} >= {*value}
    ),
    "validation": lambda value: value is None or _is_validation(value),
    "calibrations": lambda value: all(_is_calibration(Calibration(**one)) for one in value),
    "names": lambda value: value is None or _is_texts(value),
}

_SINCE_FORMAT_1: dict[str, Any] = {
    "part": None,
    "parts": "melody",
    "patterns": [],
    "validation": None,
    "calibrations": [],
    "names": None,
    "groups": [],
    "works": [],
}
"""The fields that later formats added, as they are for a model that lacks them."""


def save_model(model: TrainedModel, path: str | Path) -> None:
    """Save a model for `classify`.

    Args:
        model: From `train` or `train_best`.
        path: A new file, or an earlier model. Any other file is refused, and left as it was.

    >>> from stylegrid import api
    >>> api.save_model(api.train("melodies"), "styles.model")
    """
    path = user_path(path)
    check_replaceable(path)
    for name in (name for name, digest in model.plugins.items() if is_object(digest)):
        raise InputError(
            f"{path}: the {name} is an object of this program: make it a plug-in, or use pickle"
        )
    arrays = model.learned.to_arrays()
    arrays |= {"codes": model.columns.codes} if len(model.columns.codes) else {}
    fields = {name: getattr(model, name, None) for name in _FIELDS} | model.window._asdict()
    arrays |= {f"seen_{name}": array for name, array in model.seen.music.to_arrays().items()}
    fields |= {"groups": model.seen.groups, "works": model.seen.works}
    reading = model.reading
    fields |= {"keys": reading.keys, "parts": reading.parts}
    fields |= {"part": None if reading.track is None else str(reading.track)}
    fields |= {"descriptors": model.columns.keys, "patterns": model.described.counted}
    fields |= {
        "form": model.learned.form,
        "validation": model.validation and asdict(model.validation),
        "calibrations": [asdict(one.calibration) for one in model.standards],
    }
    for basis, standard in enumerate(model.standards):
        arrays |= {f"held_out{basis}_{name}": getattr(standard, name) for name in _HELD_OUT}
    if model.reference:
        arrays |= {f"reference_{name}": value for name, value in vars(model.reference).items()}
        fields["names"] = arrays.pop("reference_names")
    arrays |= model.repertoire.to_arrays() if model.repertoire else {}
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

    >>> from stylegrid import api
    >>> api.save_model(api.train("melodies"), "styles.model")
    >>> api.load_model("styles.model").styles
    ('calm', 'wild')
    """
    try:
        return _read(user_path(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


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
    window = Window(written["omega"], written["delta"])
    _check(window.is_whole or 1 / FINEST_SHIFT <= window.delta <= window.omega, "delta")
    return written


class _Saved:
    def __init__(self, archive: zipfile.ZipFile, written: dict[str, Any]) -> None:
        self._archive = archive
        self.styles, self.seed = len(written["styles"]), written["seed"]
        keys, codes = written["descriptors"], np.empty(0, np.int64)
        if "codes.npy" in archive.namelist():
            codes = self.array("codes", np.int64, None)
        # In format 2, `codes` named dense patterns too: all but those of a ridge without top-N.
        is_sparse = written["form"] == "linear" and not parse_model(written["model"]).top
        if written["version"] == 2 and not is_sparse:
            keys, codes = [*keys, *codes.tolist()], codes[:0]
        known = [
            *(key for key in keys if type(key) is int),
            *codes[:1].tolist(),
            *codes[-1:].tolist(),
        ]
        _check(all(map(built_in_family, known)) and bool((np.diff(codes) > 0).all()), "codes")
        self.columns = Columns(tuple(keys), codes)
        _check(self.columns.size > 0 and len(set(keys)) == len(keys), "descriptors")
        _check(bool(known) == bool(written["patterns"]), "patterns")

    def array(self, name: str, kind: type[np.generic], *shape: int | None) -> NDArray[Any]:
        with self._archive.open(f"{name}.npy") as member:
            found = np.lib.format.read_array(member, allow_pickle=False)
        _check(found.dtype.type is kind and found.ndim == len(shape), name)
        _check(found.size > 0 or 0 in shape, name)
        _check(all(one in (None, size) for one, size in zip(shape, found.shape, strict=True)), name)
        _check(bool(np.isfinite(found).all()), name)
        return np.asarray(found, kind, order="C")

    def check(self, holds: bool, name: str) -> None:
        _check(holds, name)


def _unpack(archive: zipfile.ZipFile, written: dict[str, Any]) -> TrainedModel:
    saved, setting = _Saved(archive, written), parse_classifier(written["classifier"])
    names = tuple(key for key in saved.columns.keys if isinstance(key, str))
    counted, theirs = tuple(written["patterns"]), load_plugins(names)
    # A plug-in may have a name that has become built in since.
    is_plugin = setting.name not in BUILT_IN or f"classifier {setting.name}" in written["plugins"]
    classifier = make_classifier(setting, is_plugin)
    learned = classifier.load(saved)
    _check(learned.form == written["form"], "form")
    model = TrainedModel(
        Window(written["omega"], float(written["delta"])),
        DescriptorSet(written["model"], names, None, counted, theirs),
        saved.columns,
        classifier,
        learned,
        tuple(written["styles"]),
        written["seed"],
        ReadOptions(written["keys"], track=written["part"], parts=written["parts"]),
        _seen(saved, written),
        written["validation"] and _validation(written["validation"]),
        written["names"] and _reference(saved, written["names"], len(names), bool(counted)),
        tuple(_standard(saved, *own) for own in enumerate(written["calibrations"])),
        Repertoire.load(saved) if "quoted.npy" in archive.namelist() else None,
    )
    for name, digest in model.plugins.items():
        if written["plugins"].get(name) != digest:
            raise InputError(f"the plug-in {name} has changed since training: train again")
    return model


def _seen(saved: _Saved, written: dict[str, Any]) -> Seen:
    wholes = list(map(bytes.fromhex, written["melodies"]))
    if written["version"] < 3:
        return Seen(KnownPieces.of(list(map(Fingerprint.of_whole, wholes))))
    music = KnownPieces.from_arrays(wholes, lambda name, *form: saved.array(f"seen_{name}", *form))
    return Seen(music, written["groups"], written["works"])


def _standard(saved: _Saved, basis: int, calibration: dict[str, float]) -> Standard:
    evidence = saved.array(f"held_out{basis}_evidence", np.float64, None, saved.styles)
    numbers = (
        saved.array(f"held_out{basis}_{name}", np.int64, len(evidence)) for name in _HELD_OUT[1:]
    )
    return Standard(Calibration(**calibration), evidence, *numbers)


def _reference(saved: _Saved, names: list[str], columns: int, has_patterns: bool) -> Reference:
    reference = Reference(
        tuple(names),
        saved.array("reference_styles", np.int64, len(names)),
        saved.array("reference_centre", np.float64, columns),
        saved.array("reference_scale", np.float64, columns),
        saved.array("reference_points", np.float32, len(names), columns + SKETCH * has_patterns),
        float(saved.array("reference_limit", np.float64)),
    )
    _check(set(reference.styles.tolist()) == set(range(saved.styles)), "reference_styles")
    return reference


def _check(holds: bool, name: str) -> None:
    if not holds:
        raise InputError(f"the model is damaged: its {name!r} is not valid")
