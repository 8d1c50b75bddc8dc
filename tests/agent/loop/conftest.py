import pytest

from tests.model.server import Model
from tests.operating.conftest import machine, slack  # noqa: F401


@pytest.fixture
async def lone_model(machine):  # noqa: F811
    """The model of the machine's own processes, on the real clock."""
    model = Model(machine.slack.changed)
    await model.start()
    machine.env |= {name.upper(): value for name, value in model.settings.items()}
    yield model
    await machine.switch_off()
    await model.stop()
    assert model.refused == []
