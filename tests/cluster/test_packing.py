import numpy as np

from stylegrid.experiment.grid import PAPER_CLASSIFIERS, PAPER_MODELS, Batch, Grid, make_points
from stylegrid.scheduler.queue.packing import LOST, MOST_LOSSES, Packer
from tests.tunes import melody_of, random_notes


def packer_for(whole_points, files=10):
    grid = Grid(make_points(), PAPER_MODELS, PAPER_CLASSIFIERS)
    melodies = [melody_of(random_notes(np.random.default_rng(0), 60))] * files
    batches = [Batch(point, grid.cells) for point in grid.points]
    return Packer(grid, melodies, batches, whole_points)


def test_a_task_for_each_experiment_or_point():
    for whole_points, count in [(False, 22_750), (True, 2_275)]:
        tasks = list(packer_for(whole_points).tasks([], lambda: 2))
        assert len({task.id for task in tasks}) == count


def test_a_huge_point_goes_as_leased_experiments():
    packer = packer_for(True, files=5000)
    tasks = list(packer.tasks([], lambda: 50))
    assert [len(task.batch.cells) for task in (tasks[0], tasks[-1])] == [1, 10]
    assert sum(len(task.batch.cells) for task in tasks) == 22_750
    assert packer.quick(tasks[0]) is None


def test_a_task_that_ends_every_worker_fails_at_last():
    packer = packer_for(False)
    again = [next(packer.tasks([], lambda: 2))]
    for _ in range(MOST_LOSSES):
        again, results = packer.after_failure(*again)
    assert not again
    assert [(result.failed, result.reason) for result in results] == [(True, LOST)]
