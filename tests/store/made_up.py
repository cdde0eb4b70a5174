from stylegrid.experiment.result import Result


def results_for(sweep, accuracy=1 / 3):
    """A made-up result for each experiment, in the grid's order."""
    return [
        Result(*window, *config, [3, 4], accuracy, 0.1 + 0.2, 1e-300, 1.0, b"\0\xff\\x'")
        for window in sweep.grid.windows
        for config in sweep.grid.configs
    ]


def failure_of(result, reason="it broke"):
    return Result(*result[:4], reason=reason, failed=True)
