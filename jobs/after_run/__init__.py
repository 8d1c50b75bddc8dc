"""The jobs that follow a run. A workflow's chores are done in turn, and each fails alone."""

import asyncio
import logging

from sqlmodel import Session, col

from bot.execution import placement
from bot.reports import run_message
from bot.runs import after_run
from bot.runs.after_run import Outcome
from jobs.after_run.backup import back_up
from jobs.after_run.publish import publish
from jobs.queue import Job
from jobs.services import Services
from storage.leases import LeaseLost
from storage.postgres import Unreachable
from storage.tables.after_run import Chore, ChoreKind, ChoreState

logger = logging.getLogger(__name__)


def jobs(services: Services) -> list[Job]:
    # Many goals' runs end together, and each backup holds a connection and up to a whole file in memory.
    backing_up = asyncio.Lock()

    async def work(workflow_id: int) -> None:
        for chore in await services.database.read(after_run.due, workflow_id):
            try:
                await _do(services, chore, backing_up)
            except (Unreachable, LeaseLost):
                raise
            except Exception as error:
                await services.database.write(after_run.finish, chore, _failure(chore, error))

    def suits(tx: Session, workflow_id: int) -> bool:
        return placement.has_its_folder(tx, workflow_id, services.leasing.machine)

    return [Job(after_run.TOPIC, col(Chore.workflow_id), col(Chore.due_at), work, slow=True, suits=suits)]


async def _do(services: Services, chore: Chore, backing_up: asyncio.Lock) -> None:
    if chore.kind is ChoreKind.NOTIFY:
        await services.database.write(run_message.send, chore)
        return
    # The file comes first. After a crash between the two it is written again, which does no harm.
    if chore.kind is ChoreKind.BACKUP:
        async with backing_up:
            outcome = await back_up(services, chore.workflow_id)
    else:
        outcome = await publish(services, chore.workflow_id)
    await services.database.write(after_run.finish, chore, outcome)


def _failure(chore: Chore, error: Exception) -> Outcome:
    of_the_disk = isinstance(error, OSError)
    logger.warning(
        "The %s of workflow %s failed: %s", chore.kind, chore.workflow_id, error, exc_info=not of_the_disk
    )
    cause = (
        f"my data folder could not be written ({error.strerror})"
        if isinstance(error, OSError)
        else "I hit a fault"
    )
    return Outcome(ChoreState.FAILED, f"{cause}; whoever runs Pulse will find more in its log")
