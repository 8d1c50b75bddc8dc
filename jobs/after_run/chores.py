"""Does a workflow's chores in turn. Each fails alone."""

import logging

from bot.reports import run_message
from bot.runs import after_run
from bot.runs.after_run import Outcome
from jobs.after_run.backup import back_up
from jobs.after_run.publish import publish
from jobs.services import Services
from storage.postgres import Unreachable
from storage.tables.after_run import Chore, ChoreKind, ChoreState

logger = logging.getLogger(__name__)


async def do_chores(services: Services, workflow_id: int) -> None:
    for chore in await services.database.read(after_run.due, workflow_id):
        try:
            await _do(services, chore)
        except Unreachable:
            raise
        except Exception as error:
            await services.database.write(after_run.finish, chore, _failure(chore, error))


async def _do(services: Services, chore: Chore) -> None:
    if chore.kind is ChoreKind.NOTIFY:
        await services.database.write(run_message.send, chore)
        return
    # The file comes first. After a crash between the two it is written again, which does no harm.
    if chore.kind is ChoreKind.BACKUP:
        # Many goals' runs end together, and each backup holds a connection and up to a whole file in memory.
        async with services.limiter.place("backups", 1):
            outcome = await back_up(services, chore.workflow_id)
    else:
        outcome = await publish(services, chore.workflow_id)
    await services.database.write(after_run.finish, chore, outcome)


def _failure(chore: Chore, error: Exception) -> Outcome:
    of_the_disk = isinstance(error, OSError)
    logger.warning(
        "The %s of workflow %s failed: %s", chore.kind, chore.workflow_id, error, exc_info=not of_the_disk
    )
    cause = "I hit a fault"
    if isinstance(error, OSError):
        cause = f"my data folder could not be written ({error.strerror})"
    return Outcome(ChoreState.FAILED, f"{cause}; whoever runs Pulse will find more in its log")
