"""Where in a piece something is, in the words that its users know."""

from collections.abc import Iterable

from stylegrid.arrays import as_ranges
from stylegrid.music.analysis.performance import SECONDS_PER_BAR


def place_words(numbers: Iterable[int], first_second: float | None = None) -> str:
    """Bars by their numbers, each once however often it is played, or a performance's times.

    >>> from stylegrid.music.places import place_words
    >>> place_words([3, 1, 2, 7]), place_words([3, 1, 2, 7], first_second=55.0)
    ('1-3, 7', '0:55-1:01, 1:07-1:09')
    """
    ranges = as_ranges(sorted(set(numbers)))
    if first_second is None:
        return ", ".join(f"{first}" + f"-{last}" * (last > first) for first, last in ranges)
    return ", ".join(
        f"{clock_time(first, first_second)}-{clock_time(last + 1, first_second)}"
        for first, last in ranges
    )


def bar_labels(numbers: Iterable[int], first_second: float | None) -> list[str]:
    """For an axis: each bar's number, or the time at which it starts."""
    return [str(bar) if first_second is None else clock_time(bar, first_second) for bar in numbers]


def clock_time(number: int, first_second: float) -> str:
    """When a free performance's bar of this number starts."""
    minutes, seconds = divmod(int(first_second) + SECONDS_PER_BAR * (number - 1), 60)
    return f"{minutes}:{seconds:02}"
