"""Celery's settings, for workers and Flower."""

import os

from celery import Celery

from stylegrid.worker.broker import TIMEOUT, Broker

IDLE_QUEUE = "stylegrid"
"""Celery needs a queue to start with. Each run has its own, and nothing is sent to this one."""


def make_app(broker: Broker) -> Celery:
    # These would override the settings below.
    for name in [name for name in os.environ if name.startswith(("CELERY_BROKER", "CELERY_RES"))]:
        del os.environ[name]
    app = Celery("stylegrid", fixups=[])
    app.conf.update(
        broker_url=broker.url,
        broker_use_ssl=broker.tls or False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        # Such as a full Redis refusing a write, which must not end a worker.
        broker_channel_error_retry=True,
        broker_transport_options={
            # The scheduler resends lost tasks, so Redis need not keep a copy of each.
            "ack_emulation": False,
            "priority_steps": [0],
            "queue_order_strategy": "stylegrid.worker.fair_share:LeastTimeFirst",
            # A new run's queue is noticed only between two waits for a message.
            "polling_interval": 0.2,
            "socket_timeout": TIMEOUT,
            "socket_connect_timeout": TIMEOUT,
            "health_check_interval": TIMEOUT,
            "interval_start": 1,
            "interval_max": 2,
        },
        accept_content=["json"],
        task_default_queue=IDLE_QUEUE,
        task_ignore_result=True,
        # Together, these keep a worker from holding a task that it cannot start at once.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        # Or a task that kills its process would come back for ever.
        task_reject_on_worker_lost=False,
        worker_lost_wait=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_prefetch_count_reduction=False,
        worker_detect_quorum_queues=False,
        worker_disable_rate_limits=True,
        worker_send_task_events=True,
        worker_redirect_stdouts=False,
        worker_proc_alive_timeout=60,
    )
    return app
