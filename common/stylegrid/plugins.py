"""Finding descriptors and classifiers that other packages offer through entry points."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from stylegrid.errors import InputError, describe

# Compiled files differ between the machines of a cluster; the version stands in for them.
_COMPILED = {".pyc", ".so", ".pyd", ".dylib", ".dll", ".nbi", ".nbc"}


@cache
def names(group: str) -> tuple[str, ...]:
    return tuple(sorted(entry_points(group=group).names))


@cache
def load(group: str, name: str) -> tuple[Any, str]:
    """A plug-in, and a digest that changes with its package's version, code or data."""
    entry, *others = entry_points(group=group, name=name)
    if any(other.value != entry.value for other in others):
        raise InputError(f"plug-in {name}: both {entry.value} and {others[0].value} have this name")
    try:
        plugin = entry.load()
        contents = sorted(hashlib.sha256(path.read_bytes()).hexdigest() for path in _files(entry))
    except Exception as error:
        raise InputError(f"plug-in {name} ({entry.value}): {describe(error)}") from error
    return plugin, digest(entry.value, entry.dist.version if entry.dist else "", *contents)


def digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]


def _files(entry: EntryPoint) -> set[Path]:
    """The files of the plug-in's package, and of the author's modules that it imports."""
    package = sys.modules[entry.module.partition(".")[0]]
    top = Path(next(iter(getattr(package, "__path__", [package.__file__]))))
    root = top.parent
    # In site-packages, the neighbours are other people's libraries, except those in this package.
    own = None
    if root.name.endswith("-packages"):
        own = {Path(file.parts[0]).stem for file in (entry.dist and entry.dist.files) or []}
    found: set[Path] = set()
    pending = [top]
    while pending:
        for path in set(_walk(pending.pop())) - found:
            found.add(path)
            if path.suffix == ".py":
                imported = {name for name in _imports(path) if own is None or name in own}
                pending += [root / f"{name}{end}" for name in imported for end in ("", ".py")]
    return found


def _walk(top: Path) -> Iterator[Path]:
    for path in [top, *top.rglob("*")]:
        hidden = any(part[0] == "." for part in path.relative_to(top).parts)
        if path.is_file() and path.suffix not in _COMPILED and not hidden:
            yield path


def _imports(path: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
