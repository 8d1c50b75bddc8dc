import pytest

from tests.connectors.kit import HOOK_SECRET, FarSide, GitHub
from tests.operating.conftest import operator  # noqa: F401


@pytest.fixture
async def far(stopped_world):
    """Name it before `world`."""
    far = FarSide()
    await far.start()
    stopped_world.usual_settings["pulse_callbacks"] = [f"{far.url}/resume/"]
    yield far
    await stopped_world.stop()
    await far.server.close()


@pytest.fixture
async def github(stopped_world, monkeypatch):
    """Name it before `world`."""
    github = GitHub()
    await github.start()
    stopped_world.usual_settings["pulse_github_api_url"] = github.url
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    monkeypatch.setenv("HOOK_SECRET", HOOK_SECRET)
    yield github
    await stopped_world.stop()
    await github.server.close()
