import os

import pytest

from stylegrid import api, memory, processes
from stylegrid.descriptors.sets import DescriptorSet
from stylegrid.scheduler import workload
from tests.tunes import write_corpus

GIGABYTE = 10**9


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("0::/a/b", {"a/memory.max": 900, "a/memory.current": 500, "a/b/memory.max": "max"}),
        (
            "4:memory:/docker/x",
            {"memory/memory.limit_in_bytes": 900, "memory/memory.usage_in_bytes": 500},
        ),
    ],
)
def test_a_containers_limit_counts_and_its_file_cache_does_not(tmp_path, monkeypatch, line, files):
    for name, value in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
        (tmp_path / name).with_name("memory.stat").write_text(
            "inactive_file 70\ntotal_inactive_file 70\n"
        )
    (tmp_path / "cgroup").write_text(f"1:cpu:/\n{line}\n")
    monkeypatch.setattr(memory, "_PROC", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    assert memory.available_bytes() == 470


def test_only_as_many_jobs_as_fit_unless_they_are_asked_for(monkeypatch, caplog):
    monkeypatch.setattr(processes, "usable_cores", lambda: 16)
    monkeypatch.setenv("STYLEGRID_MEMORY", "8 GB")
    assert processes.usable_jobs(None, 0.1 * GIGABYTE) == 16
    assert not caplog.text
    assert processes.usable_jobs(None, 0.9 * GIGABYTE) == 8
    assert "Running 8 of 16 jobs, to fit in memory" in caplog.text
    assert processes.usable_jobs(12, 0.9 * GIGABYTE) == 12


@pytest.mark.parametrize(
    "command", ["sweep --models rich", "train -o m", "rank --model rich", "features --model rich"]
)
def test_what_cannot_fit_gets_one_line(stylegrid, corpus, tmp_path, command):
    name, *options = command.split()
    arguments = name, "tunes", *options, "--omega", 1, "--delta", "1/100"
    last = stylegrid(*arguments, env={"STYLEGRID_MEMORY": "10MB"}, status=2).stderr.splitlines()[-1]
    assert "of memory, and 0.01 GB is available" in last
    assert [path.name for path in tmp_path.iterdir()] == ["tunes"]


def test_jobs_share_a_large_table(tmp_path, monkeypatch):
    grid = {"omega": "2,4", "delta": "1,2", "models": "6,rich", "progress": False}
    corpus, describe = write_corpus(tmp_path / "tunes"), DescriptorSet.describe
    api.sweep(corpus, db=tmp_path / "one.db", jobs=1, **grid)

    def noted(*arguments):
        with (tmp_path / "describers").open("a") as file:
            print(os.getpid(), file=file)
        return describe(*arguments)

    monkeypatch.setattr(DescriptorSet, "describe", noted)
    monkeypatch.setattr(workload, "MOST_BYTES", 1)
    # So that δ = 1 is shared out by folds, and δ = 2 is not.
    monkeypatch.setattr(workload.Workload, "is_huge", lambda _, batch, __: batch.window.delta == 1)
    api.sweep(corpus, db=tmp_path / "two.db", jobs=2, **grid)
    assert api.results(db=tmp_path / "two.db").equals(api.results(db=tmp_path / "one.db"))
    assert (tmp_path / "describers").read_text().split() == [str(os.getpid())] * 4
