import argparse
import asyncio
from importlib import import_module

import pytest

from tests.operating.conftest import machine, slack  # noqa: F401
from tests.storage.kit import place_of
from tests.work.conftest import latch  # noqa: F401


@pytest.fixture
def place(database_url, tmp_path):
    return place_of(database_url, tmp_path)


@pytest.fixture
def pulse(stopped_world, monkeypatch, capsys):
    """Runs an operator's command on the world's store and on its clock. Gives what it prints."""
    monkeypatch.chdir(stopped_world.home)

    async def pulse(name, *words):
        monkeypatch.setenv("PULSE_HOME", str(stopped_world.home / "store"))
        monkeypatch.setenv("PULSE_DATABASE_URL", stopped_world.database_url or "")
        command, parser = import_module(f"handlers.cli.{name}"), argparse.ArgumentParser()
        command.arguments(parser)
        assert await asyncio.to_thread(command.run, parser.parse_args(map(str, words))) == 0
        return capsys.readouterr().out

    return pulse
