from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import sqlalchemy as sa

from stylegrid.errors import InputError
from stylegrid.store import schema
from stylegrid.store.database import open_store
from stylegrid.store.portable import export_sweep
from stylegrid.store.results import (
    count_failures,
    count_progress,
    forget_failures,
    load_results,
    missing,
    save_results,
)
from stylegrid.store.runs import acquire_lease, cancel_sweep, finish_run
from stylegrid.store.studies import load_pieces, load_study, save_study
from stylegrid.store.sweeps import (
    delete_sweep,
    find_sweep,
    list_sweeps,
    load_facts,
    set_state,
    state_of,
)
from tests.store.made_up import failure_of, results_for


def stored(engine, sweep):
    return list(load_results(engine, sweep, counts=True))


def test_studies_and_results_come_back_to_the_bit(engine, start, melodies):
    sweep = start()
    study = load_study(engine, sweep.study)
    assert study.names[1] == "a/é'; --" and study.held_out[1].tolist() == [False, True] * 2
    assert [one.digest for one in load_pieces(engine, sweep.study)] == list(study.melodies)
    save_results(engine, sweep.study, results_for(sweep)[::-1])
    assert stored(engine, sweep) == results_for(sweep)


def test_a_done_result_never_changes_and_a_failed_one_does(engine, start):
    sweep = start()
    first, second, *_ = results_for(sweep)
    save_results(engine, sweep.study, [first, failure_of(second, "a\0b\udc80")])
    assert count_progress(engine, sweep) == (8, 1, 1)
    assert count_failures(engine, sweep) == [("a b?", 1)]
    assert missing(engine, sweep)[0] == (second.window, (second[2:4],))
    assert missing(engine, sweep, failed=False)[0].window != second.window
    save_results(engine, sweep.study, [failure_of(first), second])
    save_results(engine, sweep.study, [first._replace(accuracy=0.9)])
    assert stored(engine, sweep) == [first, second]


def test_forgetting_failures_keeps_to_the_sweep(engine, start):
    wide, narrow = start("wide"), start("narrow", omega="1")
    done, *rest = results_for(wide)
    save_results(engine, wide.study, [done, *map(failure_of, rest)])
    forget_failures(engine, narrow)
    assert count_progress(engine, wide) == (8, 1, 4)


def test_writers_at_once_make_one_sweep_and_one_row_each(engine, start):
    def write(_):
        sweep = start(name=None)
        save_results(engine, sweep.study, results_for(sweep))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, range(4)))
    (sweep,) = list_sweeps(engine)
    assert stored(engine, sweep) == results_for(sweep)


def test_a_name_keeps_its_study_and_its_grid_only_grows(engine, start):
    sweep = start()
    save_results(engine, sweep.study, results_for(sweep))
    wider = start(omega="1-3")
    assert wider.id == sweep.id
    assert {batch.window.omega for batch in missing(engine, wider)} == {3}
    with pytest.raises(InputError, match="this grid lacks"):
        start()
    with pytest.raises(InputError, match="other files, labels or folds"):
        start(omega="1-3", seed=1)
    assert count_progress(engine, start("other", seed=1)).done == 0
    assert find_sweep(engine).name == "other"


def test_delete_spares_what_another_sweep_uses(engine, start):
    def rows(table):
        with engine.connect() as connection:
            return connection.scalar(sa.select(sa.func.count()).select_from(table))

    wide, narrow, apart = start("wide"), start("narrow", omega="2"), start("apart", seed=1)
    save_results(engine, wide.study, results_for(wide))
    delete_sweep(engine, wide)
    assert stored(engine, narrow) == results_for(narrow)
    assert rows(schema.experiments) == 4
    delete_sweep(engine, narrow)
    assert len(load_pieces(engine, apart.study)) == 4
    delete_sweep(engine, apart)
    assert not any(map(rows, schema.metadata.tables.values()))


def test_a_portable_file_has_the_one_sweep_whole(engine, start, tmp_path):
    start("first", seed=1)
    wide, sweep, path = start("wide"), start(omega="2"), tmp_path / "copy.db"
    save_results(engine, wide.study, results_for(wide)[:-1])
    export_sweep(engine, sweep, path)
    save_results(engine, wide.study, [failure_of(results_for(wide)[-1])])
    export_sweep(engine, sweep, path)
    with open_store(path) as copy:
        (copied,) = list_sweeps(copy)
        assert vars(copied) == vars(sweep)
        assert stored(copy, copied) == stored(engine, sweep)
        assert load_facts(copy, copied) == load_facts(engine, sweep)
        assert load_study(copy, copied.study).digest == load_study(engine, sweep.study).digest


@pytest.mark.parametrize("held", [{"name": "two"}, {"seed": 1}, {"omega": "1-3"}, {}])
def test_an_export_destroys_no_results(engine, start, tmp_path, held):
    path = tmp_path / "precious.db"
    with open_store(path, create=True) as other:
        theirs = start(engine=other, **held)
        save_results(other, theirs.study, [] if held else results_for(theirs))
    before = path.read_bytes()
    with pytest.raises(InputError, match="would be lost"):
        export_sweep(engine, start(), path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_an_export_spares_its_source_under_any_name(db, engine, start, tmp_path):
    (tmp_path / "link.db").symlink_to(db)
    with pytest.raises(InputError, match="the database being exported"):
        export_sweep(engine, start(), tmp_path / "link.db")


def test_nothing_reaches_another_study_that_has_the_same_ids(db, engine, start):
    old = start()
    schema.metadata.drop_all(engine)
    schema.metadata.create_all(engine)
    new = start(seed=1)
    assert (new.id, new.name) == (old.id, old.name)
    for write in (
        lambda: save_results(engine, old.study, results_for(old)),
        lambda: state_of(engine, old),
    ):
        with pytest.raises(InputError, match="removed or replaced"):
            write()
    set_state(engine, old, "done")
    assert (stored(engine, new), state_of(engine, new)) == ([], "running")


def test_a_sweep_that_has_grown_is_not_ended_by_its_first_run(engine, start):
    narrow = start()
    run = acquire_lease(engine, narrow, "first", 60)
    wide = start(omega="1-3")
    finish_run(engine, run, narrow)
    assert cancel_sweep(engine, wide)


def test_a_new_reader_that_gives_the_same_melodies_keeps_the_study(engine, start, melodies):
    sweep = start()
    again = replace(load_study(engine, sweep.study), reader_version=99)
    assert save_study(engine, again, melodies) == sweep.study
