"""The `stylegrid` command. Exit status: 0 done, 1 some work failed, 2 bad input."""

import atexit
import errno
import gc
import io
import logging
import os
import re
import stat
import sys
from pathlib import Path

import click

from stylegrid.cli import corpora, models, results, sweeps  # noqa: F401
from stylegrid.cli.options import commands
from stylegrid.errors import InputError, printable


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def run() -> int:
    """Run the command that was typed, and give its exit status."""
    # Imports make many objects and little garbage, and collecting took a sixth of a short sweep.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # An idle thread of OpenBLAS would spin for a tenth of a second, on a core that a job needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    log = logging.getLogger("stylegrid")
    log.addHandler(handler := logging.StreamHandler())
    handler.setFormatter(_Printable())
    log.setLevel(logging.INFO)
    log.propagate = False
    for stream in (sys.stdout, sys.stderr):
        # A pipe or file gets UTF-8, as with -o. The locale's encoding may lack ω or a file's name.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        _read_secrets()
        status = commands(prog_name="stylegrid", standalone_mode=False)
        # Now, because a failure at exit could not be reported.
        print(end="", flush=True)
        return int(status or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        return _stop(error.format_message(), error.exit_code)
    except InputError as error:
        return _stop(str(error), 2)
    except MemoryError:
        return _stop("out of memory: give a larger delta, fewer descriptors or fewer jobs", 2)
    except click.Abort as error:
        # click takes the end of any file for the user's Ctrl-D.
        raise error.__cause__ or error from None
    except OSError as error:
        if _is_closed_pipe(error):
            _drop_output()
            return 1
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        _drop_output()
        return _stop(f"{error.filename or 'the output'}: cannot be written: {error.strerror}", 2)


def _read_secrets() -> None:
    """A URL may be kept in a file, out of sight of `docker inspect`."""
    for name in ("STYLEGRID_DB", "STYLEGRID_BROKER"):
        if (path := os.environ.get(f"{name}_FILE")) and name not in os.environ:
            try:
                os.environ[name] = Path(path).read_text("utf-8-sig").strip()
            except (OSError, ValueError) as error:
                raise InputError(f"{name}_FILE: {path} cannot be read") from error


def _is_closed_pipe(error: OSError) -> bool:
    """Whether the reader, such as `head`, has gone. Windows calls that an invalid argument."""
    if error.errno == errno.EINVAL and not error.filename:
        return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def _drop_output() -> None:
    """Or the flush at exit would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _stop(message: str, status: int) -> int:
    # A URL that was given in the wrong place comes back in the message, with its password.
    message = re.sub(r"([:;]/+[^\s:;/]*[:;])\S+@", r"\1***@", " ".join(message.splitlines()))
    click.echo(f"stylegrid: {printable(message)}", err=True)
    return status
