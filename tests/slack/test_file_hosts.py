"""The bot token follows a download's redirects, and only to Slack's own hosts."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server
from yarl import URL

from jobs.slack.web_api import Rejected, on_file_host
from tests.history.kit import drop

API = "https://slack.com/api/"
FIRST = URL("https://files.slack.com/files-pri/a")
CSV = "date,subscribers\n2027-01-01,10\n2027-01-02,12\n"


@pytest.mark.parametrize(
    ("address", "url"),
    [
        ("https://files-origin.slack.com/b", "https://files-origin.slack.com/b"),
        ("/b", "https://files.slack.com/b"),
    ],
)
def test_slacks_own_hosts_get_the_token(address, url):
    assert str(on_file_host(API, address, FIRST)) == url


@pytest.mark.parametrize(
    "address",
    [
        "http://files-origin.slack.com/b",
        "https://files-origin.slack.com:8443/b",
        "https://files-origin.slack.com.example.com/b",
        "https://files-origin.slack.com@example.com/b",
        "//example.com/b",
        "https://[",
    ],
)
def test_no_other_host_does(address):
    with pytest.raises(Rejected):
        on_file_host(API, address, FIRST)


async def test_a_download_that_slack_redirects_is_read(world):
    await world.goal()
    world.slack.file_origin = world.slack.origin
    assert any(label.startswith("Import") for label in (await drop(world, CSV)).buttons)


async def test_a_redirect_away_from_slack_is_not_followed(world):
    asked = []

    async def elsewhere(request):
        asked.append(request.path)
        return web.Response(text=CSV)

    app = web.Application()
    app.router.add_get("/{path:.*}", elsewhere)
    await world.goal()
    async with Server(app) as server:
        world.slack.file_origin = str(server.make_url("")).rstrip("/")
        message = await drop(world, CSV)
    assert (asked, "would not hand" in message.shown) == ([], True)
