import numpy as np

from stylegrid.experiment.grid import PAPER_CLASSIFIERS, PAPER_MODELS, Batch, Grid, make_windows
from stylegrid.scheduler.queue.planning import LOST, MOST_LOSSES, TaskPlanner
from tests.tunes import melody_of, random_notes


def planner_for(task_per_window, files=10):
    grid = Grid(make_windows(), PAPER_MODELS, PAPER_CLASSIFIERS)
    melodies = [melody_of(random_notes(np.random.default_rng(0), 60))] * files
    batches = [Batch(window, grid.configs) for window in grid.windows]
    return TaskPlanner(grid, melodies, batches, task_per_window)


def test_a_task_for_each_experiment_or_point():
    for task_per_window, count in [(False, 22_750), (True, 2_275)]:
        tasks = list(planner_for(task_per_window).tasks([], lambda: 2))
        assert len({task.id for task in tasks}) == count


def test_a_huge_point_goes_as_single_experiments():
    planner = planner_for(True, files=5000)
    tasks = list(planner.tasks([], lambda: 50))
    assert [len(task.batch.configs) for task in (tasks[0], tasks[-1])] == [1, 10]
    assert sum(len(task.batch.configs) for task in tasks) == 22_750


def test_a_task_that_ends_every_worker_fails_at_last():
    planner = planner_for(False)
    again = [next(planner.tasks([], lambda: 2))]
    for _ in range(MOST_LOSSES):
        again, results = planner.after_failure(*again)
    assert not again
    assert [(result.failed, result.reason) for result in results] == [(True, LOST)]
