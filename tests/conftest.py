from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="a folder with Slack's schemas and recordings, in slack/")


@pytest.fixture
def data(request):
    return request.config.getoption("--data") or pytest.skip("needs --data, a folder of Slack's recordings")
