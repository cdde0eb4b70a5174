"""The `stylegrid` command. Exit status: 0 done, 1 some work failed, 2 bad input."""

import atexit
import errno
import gc
import importlib
import io
import logging
import os
import pkgutil
import re
import sys

import click

from stylegrid.analysis.prose.layout import printable
from stylegrid.cli import commands
from stylegrid.errors import InputError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="stylegrid")
def stylegrid() -> None:
    """How well can a melody's style be recognised from simple statistics?"""


def run() -> int:
    """Run the command that was typed, and give its exit status."""
    # Imports and results make many objects and little garbage; collecting took a tenth of a sweep.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    log = logging.getLogger("stylegrid")
    log.addHandler(handler := logging.StreamHandler())
    handler.setFormatter(_Printable())
    log.setLevel(logging.INFO)
    log.propagate = False
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe or file gets UTF-8, as with -o. The locale's encoding may lack ω or a file's name.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    try:
        status = stylegrid(prog_name="stylegrid", standalone_mode=False)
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
    except BrokenPipeError:
        # The reader, such as `head`, has gone.
        _drop_output()
        return 1
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        _drop_output()
        return _stop(f"{error.filename or 'the output'}: cannot be written: {error.strerror}", 2)


def _drop_output() -> None:
    """Or the flush at exit would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _stop(message: str, status: int) -> int:
    # A URL that was given in the wrong place comes back in the message, with its password.
    message = re.sub(r"([:;]/+[^\s:;/]*[:;])\S+@", r"\1***@", " ".join(message.splitlines()))
    click.echo(f"stylegrid: {printable(message)}", err=True)
    return status
