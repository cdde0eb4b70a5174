"""The examples in docstrings, and the tutorial's commands, run as they are written."""

import doctest
import importlib
import inspect
import re
import shlex
import shutil
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

from stylegrid import api
from stylegrid.scheduler import demo
from tests.tunes import write_corpus

ROOT = Path(__file__).parents[1]
SOURCES = [
    path for path in sorted(ROOT.glob("[cws]*/stylegrid/**/*.py")) if ">>>" in path.read_text()
]
MODULES = [".".join(path.relative_to(ROOT).with_suffix("").parts[1:]) for path in SOURCES]
EXAMPLES = [
    example
    for name in MODULES
    for example in doctest.DocTestFinder().find(
        importlib.import_module(name.removesuffix(".__init__"))
    )
    if example.examples
]


@pytest.fixture(scope="module")
def swept_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    corpus = write_corpus(folder / "melodies")
    api.sweep(corpus, omega="4,8", delta=4, db=folder / "stylegrid.db", progress=False)
    return folder


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_a_docstrings_example(example, swept_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(swept_folder, tmp_path / "here"))
    # Building the real corpus is slow, and has tests of its own.
    monkeypatch.setattr(demo, "demo_corpus", lambda _: write_corpus(tmp_path / "tunes", files=2))
    example.globs = {}
    assert not doctest.DocTestRunner().run(example).failed


@pytest.mark.parametrize("name", [name for name in api.__all__ if name.islower()])
def test_every_function_of_the_api_explains_its_parameters(name):
    function = getattr(api, name)
    described = re.findall(r"\w+", " ".join(re.findall(r"(?m)^ {4}([\w, ]+): ", function.__doc__)))
    assert set(inspect.signature(function).parameters) <= set(described)
    assert ">>>" in function.__doc__


def test_no_import_runs_in_a_circle():
    graph = grimp.build_graph("stylegrid", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert list(TopologicalSorter(imports).static_order())


def test_the_tutorial(stylegrid, tmp_path):
    write_corpus(tmp_path / "melodies", ("folk", "jazz"), files=12, bars=40)
    write_corpus(tmp_path, ("new",), files=2, seed=1)
    blocks = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"))
    commands = [shlex.split(line, comments=True) for block in blocks for line in block.splitlines()]
    assert len(commands) > 5
    for program, *arguments in commands:
        assert program == "stylegrid"
        stylegrid(*arguments)
    assert (tmp_path / "figures/plane.pdf").read_bytes().startswith(b"%PDF")
