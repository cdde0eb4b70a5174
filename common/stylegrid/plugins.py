"""Descriptors and classifiers from outside: a package's entry points, or a caller's objects."""

import ast
import hashlib
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, NamedTuple

lazy import cloudpickle

from stylegrid.errors import InputError, describe

# Compiled files differ between the machines of a cluster; the version stands in for them.
_COMPILED = {".pyc", ".so", ".pyd", ".dylib", ".dll", ".nbi", ".nbc"}


class Plugin(NamedTuple):
    """A function or an estimator, and a digest that changes with its version, code or data."""

    code: Any
    digest: str


_OBJECT = "object-"
_given: dict[tuple[str, str], Plugin] = {}
_caches: list[Any] = []


def cached[Found](function: Callable[[str], Found]) -> Callable[[str], Found]:
    """Keep what a function makes of a name, until `offer` gives some name another meaning."""
    _caches.append(keeping := cache(function))
    return keeping


@cached
def names(group: str) -> tuple[str, ...]:
    given = (name for own, name in _given if own == group)
    return tuple(sorted({*entry_points(group=group).names, *given}))


def load(group: str, name: str) -> Plugin:
    if name not in names(group):
        kind = group.rpartition(".")[2].removesuffix("s")
        raise InputError(f"needs the {kind} {name!r}: install the plug-in that has it")
    return _given.get((group, name)) or _installed(group, name)


def offer(group: str, name: str, code: Any, defined_by: Any) -> None:
    """Make an object a plug-in of this process. `defined_by` is its function or its class."""
    restore({(group, name): Plugin(code, _OBJECT + _object_digest(code, defined_by))})


def offered() -> dict[tuple[str, str], Plugin]:
    """For `restore` in a process that is not forked."""
    return dict(_given)


def restore(given: dict[tuple[str, str], Plugin]) -> None:
    _given.update(given)
    for keeping in _caches:
        keeping.cache_clear()


def is_object(digest: str) -> bool:
    return digest.startswith(_OBJECT)


def _object_digest(code: Any, defined_by: Any) -> str:
    """Of its code and the values that it uses. If those cannot be had, it matches no other."""
    module = sys.modules.get(getattr(defined_by, "__module__", ""))
    library = module and sys.modules[module.__name__.partition(".")[0]]
    is_users = module and "-packages" not in str(getattr(module, "__file__", ""))
    with ExitStack() as stack:
        if is_users:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            content = cloudpickle.dumps(code).hex()
        except pickle.PicklingError, TypeError, AttributeError:
            content = uuid.uuid4().hex
    return digest(content, str(getattr(library, "__version__", "")))


def clash(group: str, name: str) -> InputError:
    """The error for a plug-in with a built-in name."""
    entry = next(iter(entry_points(group=group, name=name)), None)
    where = f" ({entry.value})" if entry else ""
    return InputError(f"plug-in {name}{where}: that name is built in; give the plug-in another")


@cache
def _installed(group: str, name: str) -> Plugin:
    entry, *others = entry_points(group=group, name=name)
    if any(other.value != entry.value for other in others):
        raise InputError(f"plug-in {name}: both {entry.value} and {others[0].value} have this name")
    try:
        code = entry.load()
        contents = sorted(hashlib.sha256(path.read_bytes()).hexdigest() for path in _files(entry))
    except Exception as error:
        raise InputError(f"plug-in {name} ({entry.value}): {describe(error)}") from error
    return Plugin(code, digest(entry.value, entry.dist.version if entry.dist else "", *contents))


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
