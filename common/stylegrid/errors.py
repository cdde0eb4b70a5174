"""The error that users are meant to see."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line: what, and why.

    The command line prints it without a traceback and exits with status 2.
    """


def describe(error: BaseException) -> str:
    """An unexpected exception as one line, for a stored failure or a warning."""
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return " ".join(text.split())
