"""What a sweep is asked to do, from options or from a TOML file."""

import shlex
import tomllib
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from stylegrid.corpus.corpus import InMemory, Music
from stylegrid.corpus.descriptor_tables import DescriptorTable, read_tables, sources_of
from stylegrid.errors import InputError, whole_number
from stylegrid.experiment.grid import PAPER_MODELS, Listing, items
from stylegrid.files import user_path
from stylegrid.music.making import ReadOptions


@dataclass(frozen=True)
class Settings:
    """The options of `stylegrid sweep` that decide its results. None means the paper's."""

    corpus: Music
    name: str | None = None
    omega: Listing | None = None
    delta: Listing | None = None
    models: Listing | None = None
    classifiers: Listing | None = None
    seed: int = 0
    folds: str = "paper"
    repeats: int = 1
    keys: str = "auto"
    part: str | None = None
    parts: str = "melody"
    descriptors: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def tables(self) -> dict[str, DescriptorTable]:
        return read_tables(self.descriptors)

    def read_options(self, jobs: int | None = None) -> ReadOptions:
        return ReadOptions(self.keys, jobs, self.part, parts=self.parts)

    def as_json(self) -> dict[str, Any]:
        """Each setting as the command line would take it."""
        values = {one.name: getattr(self, one.name) for one in fields(self)}
        listings = {key: _plain(key, values[key]) for key in _LISTINGS if values[key] is not None}
        tables = [
            f"{name}={source if isinstance(source, Path) else 'frame'}"
            for name, source in self.descriptors.items()
        ]
        return values | listings | {"corpus": str(self.corpus), "descriptors": tables}

    def command(self) -> str:
        """The command that runs this sweep. It names no database or broker, so no password."""
        values = self.as_json()
        words = ["stylegrid", "sweep", values["corpus"]]
        for one in fields(self):
            if one.default not in (MISSING, values[one.name]):
                words += [f"--{one.name}", str(values[one.name])]
        for table in values["descriptors"]:
            words += ["--descriptors", table]
        return shlex.join(words)


_LISTINGS = ("omega", "delta", "models", "classifiers")
_KINDS = {
    "corpus": str,
    "name": str,
    "seed": int,
    "folds": str,
    "repeats": int,
    "keys": str,
    "part": str,
    "parts": str,
}


def make_settings(source: str | Music, **options: Any) -> Settings:
    """Settings for a corpus or a TOML file. Options that are not None override the file's."""
    corpus = source if isinstance(source, InMemory) else user_path(source)
    written: dict[str, Any] = {"corpus": corpus}
    if isinstance(corpus, Path) and corpus.suffix.lower() == ".toml" and not corpus.is_dir():
        written = _read_toml(corpus)
    if tables := sources_of(options.pop("descriptors", None)) or written.get("descriptors"):
        defaults = {"omega": "whole", "models": ",".join([*PAPER_MODELS, *tables])}
        written = defaults | written | {"descriptors": tables}
    given = {key: _plain(key, value) for key, value in options.items() if value is not None}
    return Settings(**written | given)


def _plain(key: str, value: Any) -> Any:
    """Settings are read many times and stored as JSON, so hold no iterator or NumPy number."""
    if key in _LISTINGS:
        return ",".join(items(value))
    return str(value) if _KINDS[key] is str else whole_number(key, value)


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        written = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path}: not TOML in UTF-8: {error}") from error
    for key, value in written.items():
        if key in _LISTINGS:
            entries = value if isinstance(value, list) else [value]
            if not entries or any(type(entry) not in (str, int, float) for entry in entries):
                raise InputError(f"{path}: {key} must be text, a number or a list of them")
        elif key == "descriptors":
            if not isinstance(value, dict) or {*map(type, value.values())} != {str}:
                raise InputError(f'{path}: write descriptors = {{ mine = "table.csv" }}')
            written[key] = {name: path.parent / user_path(one) for name, one in value.items()}
        elif key not in _KINDS:
            known = ", ".join(one.name for one in fields(Settings))
            raise InputError(f"{path}: unknown setting {key!r}; the settings are {known}")
        elif type(value) is not _KINDS[key]:
            kind = "text in quotes" if _KINDS[key] is str else "a whole number"
            raise InputError(f"{path}: {key} must be {kind}")
    if "corpus" not in written:
        raise InputError(f'{path}: say which corpus to sweep, as in corpus = "melodies"')
    return written | {"corpus": path.parent / user_path(written["corpus"])}
