"""The jobs that talk to other services."""

from sqlmodel import col

from jobs.connectors import callbacks, github
from jobs.queue import Job
from jobs.services import Services
from storage.tables.connectors import Callback, Poll


def jobs(services: Services) -> list[Job]:
    return [
        Job(
            "callbacks",
            col(Callback.id),
            col(Callback.due_at),
            lambda id: callbacks.call(services, id),
            slow=True,
        ),
        Job("polls", col(Poll.id), col(Poll.due_at), lambda id: github.poll(services, id), slow=True),
    ]
