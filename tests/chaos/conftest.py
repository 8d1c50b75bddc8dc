from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.chaos.run import Run
from tests.work.conftest import latch  # noqa: F401


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="make the fault runs at their full length")
    parser.addoption("--seed", type=int, default=1, help="of the fault runs")
    parser.addoption("--small-disk", type=Path, help="a folder on a small file system, which is to be filled")
    parser.addoption("--patience", type=int, default=300, help="seconds before a fault run counts as stuck")


@pytest.fixture
def full(request):
    return request.config.getoption("--full")


@pytest.fixture
def small_disk(request):
    if not (mounted := request.config.getoption("--small-disk")):
        yield None
        return
    with TemporaryDirectory(dir=mounted) as folder:
        yield Path(folder)


@pytest.fixture
def fault_run(request, tmp_path, full):
    option = request.config.getoption
    return partial(Run, tmp_path, option("--seed"), option("--patience"), steps=100 if full else 40)
