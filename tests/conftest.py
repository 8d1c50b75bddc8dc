import logging
import os
import shutil
from pathlib import Path

import pytest
from freezegun import freeze_time

# Models with dates in them cannot be defined while the clock is frozen.
import bot.agent.model  # noqa: F401
from bot.admin.store import open_store
from bot.config.settings import Settings
from sandbox.slack import Slack
from tests.browser import page  # noqa: F401
from tests.model.server import Model
from tests.servers import Postgres, Redis
from tests.speedups import (  # noqa: F401
    NEVER_FROZEN,
    _quick_freezes,
    _short_collections,
    _statements_compiled_once,
    _unflushed_commits,
)
from tests.world import START, World, furnish

# Left to `make test-slow`, by why they take long.
SLOW = {
    "real processes, servers and browsers": (
        *("benchmarks/", "chaos/", "cli/", "operating/", "replicas/", "mcp_server/test_clients.py"),
        *("agent/loop/test_demo.py", "agent/loop/test_restarts.py", "builder/test_command.py"),
        *("after_run/test_dashboard.py", "history/test_commands.py", "history/test_page.py"),
        *("sandbox/test_page.py", "slack/test_source_page.py", "work/test_crashes.py", "work/test_seams.py"),
    ),
    "other services, and their outages": (
        "connectors/",
        "fetching/",
        "mail/",
        "agent/loop/test_outages.py",
        "slack/test_connection.py",
    ),
    "backups, restores and upgrades": ("storage/", "upkeep/"),
    "every case of a table, or hundreds of generated ones": (
        "access/",
        "evals/",
        "limits/",
        "properties/",
        "work/test_any_model.py",
    ),
    "months of use": ("stories/", "agent/loop/test_generations.py"),
}


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="a folder of public data: slack/, github/, series/, exports/")
    parser.addoption(
        "--database", choices=["sqlite", "postgres"], default="sqlite", help="where Pulse stores"
    )
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_configure(config):
    config.addinivalue_line("markers", "sqlite: is about the SQLite file, whatever --database says")
    config.addinivalue_line("markers", "slow: is left to `make test-slow`")


def pytest_itemcollected(item):
    if item.nodeid.removeprefix("tests/").startswith(sum(SLOW.values(), ())):
        item.add_marker("slow")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, which --no-skips counts as a failure.", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def _postgres_server():
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture
def postgres(_postgres_server):
    yield _postgres_server
    _postgres_server.drop_databases()


@pytest.fixture
def redis():
    server = Redis()
    yield server
    server.remove()


@pytest.fixture
def database_url(request):
    """Of a new PostgreSQL database, or None for SQLite."""
    wanted = request.config.getoption("--database") == "postgres"
    if wanted and not request.node.get_closest_marker("sqlite"):
        return request.getfixturevalue("postgres").database()
    return None


@pytest.fixture
def data(request):
    return request.config.getoption("--data") or pytest.skip("needs --data, a folder of public data")


@pytest.fixture(autouse=True)
def _no_real_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("PULSE_", "SLACK_", "ANTHROPIC_")):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def _empty_store(tmp_path_factory):
    """Migrating takes longer than most tests do."""
    home = tmp_path_factory.mktemp("empty")
    open_store(Settings(_env_file=None, pulse_home=home, pulse_database_url=None)).close()
    return home


@pytest.fixture
async def stopped_world(tmp_path, caplog, database_url, _empty_store, request):
    """Fails the test if Pulse sends Slack anything malformed, or logs a fault that the test did not clear."""
    if database_url is None:
        request.getfixturevalue("_unflushed_commits")
        shutil.copytree(_empty_store, tmp_path / "store")
    slack = Slack()
    furnish(slack)
    with freeze_time(START, real_asyncio=True, ignore=NEVER_FROZEN) as frozen:
        await slack.start()
        world = World(slack, tmp_path, frozen, database_url)
        yield world
        await world.stop()
        await slack.stop()
    assert slack.refused == []
    assert [each.getMessage() for each in caplog.get_records("call") if each.levelno >= logging.ERROR] == []


@pytest.fixture
async def world(stopped_world):
    await stopped_world.start()
    return stopped_world


@pytest.fixture
async def model(stopped_world):
    """Gives Pulse a model, so name it before `world`. Fails the test if Pulse breaks a rule of the API."""
    model = Model(stopped_world.slack.changed)
    await model.start()
    stopped_world.usual_settings |= model.settings
    yield model
    await stopped_world.stop()
    await model.stop()
    assert model.refused == []
