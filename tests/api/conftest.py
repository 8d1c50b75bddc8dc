import pytest


@pytest.fixture
async def letter(world):
    return await world.goal()
