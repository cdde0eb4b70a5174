"""The `stylegrid` command. Exit status: 0 done, 1 some work failed, 2 bad input."""

import atexit
import errno
import gc
import importlib
import io
import logging
import os
import pkgutil
import sys
from typing import NoReturn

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


def main() -> NoReturn:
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
        sys.exit(status)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        _stop(error.format_message(), error.exit_code)
    except InputError as error:
        _stop(str(error), 2)
    except click.Abort:
        _stop("interrupted", 130)
    except BrokenPipeError:
        # The reader, such as `head`, has gone.
        _drop_output()
        sys.exit(1)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        _drop_output()
        _stop(f"{error.filename or 'the output'}: cannot be written: {error.strerror}", 2)


def _drop_output() -> None:
    """Or the flush at exit would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _stop(message: str, status: int) -> NoReturn:
    click.echo(f"stylegrid: {printable(' '.join(message.splitlines()))}", err=True)
    sys.exit(status)
