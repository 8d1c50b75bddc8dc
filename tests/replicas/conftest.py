import pytest

from tests.agent.loop.conftest import lone_model  # noqa: F401
from tests.operating.conftest import machine, slack  # noqa: F401
from tests.work.conftest import latch  # noqa: F401
from tests.world import World


@pytest.fixture
def database_url(postgres):
    """Whatever --database says."""
    return postgres.database()


@pytest.fixture
async def replica(stopped_world):
    """Starts another Pulse on the world's database, as on another machine. Slack then talks to that one."""
    world, started = stopped_world, []

    async def replica(**settings):
        other = World(world.slack, world.home / f"replica-{len(started)}", world._frozen, world.database_url)
        other.usual_settings, other.patient = world.usual_settings, world.patient
        started.append(other)
        await other.start(**settings)
        return other

    yield replica
    for other in started:
        await other.stop()
