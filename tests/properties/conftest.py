from contextlib import closing

import pytest

from bot.admin.store import open_store
from tests.world import ANA, BEN, CLEO


@pytest.fixture
async def store(world):
    """A real database with a goal and its people, which no server is working on."""
    await world.goal()
    for user in (ANA, BEN, CLEO):
        await world.command("help", user=user)
    await world.stop()
    with closing(open_store(world.settings)) as database:
        yield database
