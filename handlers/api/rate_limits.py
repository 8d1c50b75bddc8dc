"""A workflow's share of the server, so that a noisy one leaves room for the others."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from datetime import timedelta

from bot.lib import clock
from jobs.services import Services
from pulse.errors import TooMany
from storage.batched_writes import MOST_TOGETHER

AT_THE_DATABASE = 4
MOST_WAITS = 100
WAIT_AGAIN_AFTER = timedelta(seconds=10)
LONG_LIST = 100
REQUESTS_FOR_A_LONG_LIST = 100


async def count_request(services: Services, workflow_id: int) -> None:
    """Counts a request, once its credential is checked, so that a stranger cannot use a share up."""
    await _count(services, f"requests:{workflow_id}", "requests a minute from one workflow")


async def count_failure(services: Services, workflow_id: int) -> None:
    """Counts a failure's ping apart, since one noisy job may have used the workflow's share up."""
    await _count(services, f"failures:{workflow_id}", "failures a minute from one workflow")


async def count_visit(services: Services, link: str) -> None:
    """Counts a visit to an email's page apart, so that a flood cannot keep the owner from answering."""
    await _count(services, f"visits:{link}", "visits a minute to one link")


def turn_at_the_database(services: Services, workflow_id: int) -> AbstractAsyncContextManager[None]:
    """Holds a workflow's backlog here, and not in the queue that every workflow and click shares."""
    return services.limiter.place(f"database:{workflow_id}", AT_THE_DATABASE)


def turn_for_a_ping(services: Services, workflow_id: int) -> AbstractAsyncContextManager[None]:
    """The same for pings, of which a workflow may have one batch waiting: its jobs often start together."""
    return services.limiter.place(f"pings:{workflow_id}", MOST_TOGETHER)


@asynccontextmanager
async def waiting(services: Services, workflow_id: int) -> AsyncIterator[None]:
    name = f"waits:{workflow_id}"
    if services.limiter.wanting(name) >= MOST_WAITS:
        sentence = f"Pulse holds {MOST_WAITS} waiting calls for one workflow; ask again, or ask without wait."
        raise TooMany(sentence, retry_after=WAIT_AGAIN_AFTER)
    async with services.limiter.place(name, MOST_WAITS):
        yield


@asynccontextmanager
async def storing_list(services: Services, workflow_id: int, length: int) -> AsyncIterator[None]:
    """Limits the storing of lists: each is one transaction, which every other write waits for."""
    if length <= LONG_LIST:
        yield
        return
    name, what = f"lists:{workflow_id}", f"lists of over {LONG_LIST} readings a minute from one workflow"
    await _count(services, name, what, cost=REQUESTS_FOR_A_LONG_LIST)
    async with services.limiter.place(name, 1):
        yield


async def _count(services: Services, name: str, what: str, cost: int = 1) -> None:
    requests = services.settings.pulse_rate_limit
    a_minute = max(1, requests // cost)
    if requests and (free_at := await services.limiter.take(name, clock.MINUTE / a_minute, a_minute)):
        sentence = f"Pulse takes {a_minute:,} {what}; slow down, or have its operator raise PULSE_RATE_LIMIT."
        raise TooMany(sentence, retry_after=free_at - clock.now())
