import socket

import pytest

from sandbox.slack import Slack
from tests.operating.machine import Machine
from tests.world import furnish


@pytest.fixture
async def slack():
    slack = Slack()
    # A busy test machine can take longer to open a form than Slack would allow.
    slack.grants.trigger_seconds = 60
    furnish(slack)
    await slack.start()
    yield slack
    await slack.stop()
    assert slack.refused == []


@pytest.fixture
async def machine(slack, tmp_path, database_url):
    machine = Machine(slack, tmp_path, database_url)
    yield machine
    await machine.switch_off()


@pytest.fixture
async def operator(world):
    """A terminal beside the world's Pulse, on the same store."""
    machine = Machine(world.slack, world.home, world.database_url)
    machine.env |= {
        "PULSE_HOME": str(world.settings.pulse_home),
        "PULSE_PORT": str(world.settings.pulse_port),
    }
    machine.use_http_mode()
    yield machine
    await machine.switch_off()


@pytest.fixture
def busy_port():
    with socket.create_server(("127.0.0.1", 0)) as held:
        yield str(held.getsockname()[1])
