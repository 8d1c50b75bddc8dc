"""The jobs that follow a run."""

from jobs.queue import Job
from jobs.services import Services


def jobs(services: Services) -> list[Job]:
    return []
