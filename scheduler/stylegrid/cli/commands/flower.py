import click


@click.command("flower")
@click.option("--broker", metavar="URL", help="Redis URL.  [default: $STYLEGRID_BROKER]")
@click.option("--port", type=click.IntRange(0, 65535), default=5555, show_default=True)
@click.option(
    "--address",
    default="127.0.0.1",
    show_default=True,
    help="Where to listen. Flower has no login, so anyone who can reach it can read it.",
)
def command(broker: str | None, port: int, address: str) -> None:
    """Watch the queue's tasks and workers in a browser.

    Flower is read-only, and shows the tasks that run while it does.
    """
    from stylegrid.scheduler.queue.monitor import run_flower

    run_flower(broker, address, port)
