import pytest

from tests.model.server import Model


@pytest.fixture
async def stand_in():
    """With no Pulse around it, as each situation starts its own."""
    model = Model()
    await model.start()
    yield model
    await model.stop()
    assert model.refused == []
