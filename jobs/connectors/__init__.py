"""The jobs that talk to other services."""

from jobs.queue import Job
from jobs.services import Services


def jobs(services: Services) -> list[Job]:
    return []
