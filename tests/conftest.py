import logging
import os
from pathlib import Path

import pytest
from freezegun import freeze_time

from sandbox.slack import Slack
from tests.browser import page  # noqa: F401
from tests.world import START, World, furnish


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="a folder with Slack's schemas and recordings, in slack/")


@pytest.fixture
def data(request):
    return request.config.getoption("--data") or pytest.skip("needs --data, a folder of Slack's recordings")


@pytest.fixture(autouse=True)
def _no_real_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("PULSE_", "SLACK_", "ANTHROPIC_")):
            monkeypatch.delenv(name)


@pytest.fixture
async def stopped_world(tmp_path, caplog):
    """Fails the test if Pulse sends Slack anything malformed, or logs a fault that the test did not clear."""
    slack = Slack()
    furnish(slack)
    with freeze_time(START, real_asyncio=True, ignore=["_pytest.timing", "_pytest.runner"]) as frozen:
        await slack.start()
        world = World(slack, tmp_path, frozen)
        yield world
        await world.stop()
        await slack.stop()
    assert slack.refused == []
    assert [each.getMessage() for each in caplog.get_records("call") if each.levelno >= logging.ERROR] == []


@pytest.fixture
async def world(stopped_world):
    await stopped_world.start()
    return stopped_world
