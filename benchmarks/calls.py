"""The Python interface. Each call's time includes any library that it is the first to need."""

import time


def time_calls(corpus: str, grid: dict[str, str], one_file: str) -> dict[str, float]:
    start = time.perf_counter()
    from stylegrid import api

    times = {"import": time.perf_counter() - start}
    for label, call in {
        "`inspect`, nothing cached": lambda: api.inspect(corpus),
        "`load`": lambda: api.load(corpus),
        "`Describe`": lambda: api.Describe().fit_transform(api.load(corpus)),
        "`labels`": lambda: api.labels(corpus, style="folder"),
        "`folds`": lambda: api.folds(corpus),
        "`sweep`": lambda: api.sweep(corpus, **grid),
        "`sweep` again": lambda: api.sweep(corpus, **grid),
        "`status`": api.status,
        "`results`": api.results,
        "`summary`": api.summary,
        "`report`": lambda: api.report("report.html"),
        "`features`": lambda: api.features(corpus),
        "`rank`": lambda: api.rank(corpus),
        "`train`": lambda: api.save_model(api.train(corpus), "model"),
        "`classify` one file, explained": lambda: api.classify("model", one_file, explain=True),
        "`classify` all": lambda: api.classify("model", corpus),
    }.items():
        start = time.perf_counter()
        call()
        times[label] = time.perf_counter() - start
    return times
