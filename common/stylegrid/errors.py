"""The error that users are meant to see."""

import operator
from typing import Any


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line: what, and why.

    The command line prints it without a traceback and exits with status 2.
    """


class Damaged(InputError):
    """Stored data fails a check. `open_store` adds the name of the database."""


def whole_number(name: str, value: Any) -> int:
    """An integer of any type, such as NumPy's, as an int."""
    try:
        return operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}") from None


def describe(error: BaseException) -> str:
    """An unexpected exception as one line, for a stored failure or a warning."""
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}")


def printable(text: str) -> str:
    """Names come from other people's files, and must not steer the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in text)
