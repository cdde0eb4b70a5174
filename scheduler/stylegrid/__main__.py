"""The `stylegrid` command. It imports almost nothing before it can take Ctrl-C."""

import os
import signal
import sys


def main() -> None:
    process, interrupts = os.getpid(), []

    def interrupt(number: int, _: object) -> None:
        # A child that was only just forked still has this handler, and its parent will end it.
        if os.getpid() == process:
            interrupts.append(number)
            raise KeyboardInterrupt

    def unraisable(report: sys.UnraisableHookArgs) -> None:
        """Python drops an exception in a finaliser or a callback, so Ctrl-C is sent again."""
        import threading

        if report.exc_type is KeyboardInterrupt:
            threading.Timer(0.05, signal.raise_signal, interrupts[-1:] or [signal.SIGINT]).start()
        else:
            sys.__unraisablehook__(report)

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    # Docker and systemd stop a service with this, and a pool ends its children with it.
    signal.signal(signal.SIGTERM, interrupt)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    sys.unraisablehook = unraisable
    try:
        from stylegrid.cli.main import run

        status = run()
    except BaseException as error:
        # An import that is interrupted may fail with an error of any kind.
        if not interrupts and not isinstance(error, KeyboardInterrupt):
            raise
        print("stylegrid: interrupted", file=sys.stderr)
        status = 130
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    sys.exit(status)


if __name__ == "__main__":
    main()
