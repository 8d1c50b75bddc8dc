"""What the stories about several replicas share."""

import asyncio

from tests.storage.kit import sql
from tests.world import Workflow

PATIENCE = 90


def through(replica, workflow):
    """The same workflow, as a load balancer might send it to this replica."""
    return Workflow(replica, workflow.folder, workflow.token, workflow.ping_url)


async def together(*replicas):
    await asyncio.gather(*(each.settle() for each in replicas))


def half_a_minute_of_silence(store):
    """The database's clock cannot be moved, so all that is timed by it is dated back."""
    sql(store, "UPDATE lease SET until = until - interval '31s'")
    sql(store, "UPDATE machine SET seen_at = seen_at - interval '31s'")


async def eventually(holds):
    """For what follows on the real clock. `holds` does some input or output, which paces this."""
    async with asyncio.timeout(PATIENCE):
        while not await holds():
            pass
