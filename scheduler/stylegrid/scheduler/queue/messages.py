"""What a scheduler sends through Redis: tasks for the workers, and its progress for Flower.

Messages are in version 2 of Celery's protocol, as kombu keeps them in Redis. They are written here
because Celery's `send_task` takes a round trip and some twenty times the CPU for each.
"""

import base64
import json
import os
import socket
import time
import uuid
from collections.abc import Sequence
from typing import Any

from stylegrid.experiment.grid import Batch, classifier_label, model_label
from stylegrid.worker.broker import TASK_NAME, Broker

_ABANDONED_AFTER = 3600
"""Seconds for which Redis keeps the queue of a scheduler that was killed."""
_PINNED = 5
"""Flower lists the newest task first, so a sweep's row is dated this many seconds ahead."""
_STATES = {"running": "started", "done": "succeeded", "failed": "failed", "stopped": "revoked"}


class Queue:
    """A Redis list, which workers empty in the order in which it is filled."""

    def __init__(self, broker: Broker, name: str) -> None:
        self._client, self._name = broker.client, name

    def send(self, calls: Sequence[tuple[list[Any], str]]) -> None:
        """Add a task for each list of arguments, with the text that Flower shows for them."""
        if calls:
            self._client.lpush(self._name, *(self._message(*call) for call in calls))

    def length(self) -> int:
        """The number of messages. Asking also keeps the queue from expiring."""
        with self._client.pipeline(transaction=False) as commands:
            return int(commands.llen(self._name).expire(self._name, _ABANDONED_AFTER).execute()[0])

    def delete(self) -> None:
        prefixes = ("", "_kombu.binding.", "_kombu.binding_permanent.")
        self._client.delete(*(prefix + self._name for prefix in prefixes))

    def _message(self, arguments: list[Any], shown: str) -> str:
        id_ = str(uuid.uuid4())
        headers = {"lang": "py", "task": TASK_NAME, "id": id_, "argsrepr": shown, "kwargsrepr": ""}
        return _envelope([arguments, {}, {}], headers, "", self._name, id_)


def describe_batch(sweep: str, batch: Batch) -> str:
    """A task's arguments, in words that can be typed into Flower's search box."""
    models = ",".join(dict.fromkeys(model_label(config.model) for config in batch.configs))
    classifiers = ",".join(
        dict.fromkeys(classifier_label(config.classifier) for config in batch.configs)
    )
    window = str(batch.window).replace("ω", "omega").replace("δ", "delta")
    return f"{window} model={models} classifier={classifiers} sweep={sweep}"


def announce(broker: Broker, id_: str, name: str, state: str, progress: str) -> None:
    """Show a whole sweep as one task in Flower. `state` is running, done, failed or stopped."""
    kind, now = _STATES[state], time.time()
    event = {
        "type": f"task-{kind}",
        "uuid": id_,
        "name": "sweep",
        "args": name,
        "kwargs": "",
        "result": progress,
        "received": now + _PINNED,
        "timestamp": now,
        "hostname": f"scheduler@{socket.gethostname()}",
        "pid": os.getpid(),
    }
    message = _envelope(event, {}, "celeryev", f"task.{kind}", str(uuid.uuid4()))
    broker.client.publish(f"/{broker.number}.celeryev/task.{kind}", message)


def _envelope(body: Any, headers: dict[str, str], exchange: str, key: str, tag: str) -> str:
    return json.dumps(
        {
            "body": base64.b64encode(json.dumps(body).encode()).decode(),
            "content-type": "application/json",
            "content-encoding": "utf-8",
            "headers": headers,
            "properties": {
                "body_encoding": "base64",
                "delivery_tag": tag,
                "delivery_info": {"exchange": exchange, "routing_key": key},
            },
        }
    )
