import pytest
from aiohttp import web
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from sandbox.slack import Slack


@pytest.fixture
async def slack():
    slack = Slack()
    slack.add_user("UANA", "Ana", tz="Europe/Berlin", admin=True, title="Owner")
    slack.add_user("UBEN", "Ben")
    slack.add_channel("CGOALS", "goals")
    await slack.start()
    yield slack
    await slack.stop()


@pytest.fixture
def client(slack):
    return AsyncWebClient(slack.bot_token, base_url=slack.api_url, retry_handlers=[])


@pytest.fixture
def bolt(slack, client):
    """A Bolt app whose listeners finish before it acknowledges, so that no test has to wait."""
    return AsyncApp(client=client, signing_secret=slack.signing_secret, process_before_response=True)


@pytest.fixture
async def socket_app(slack, bolt):
    handler = AsyncSocketModeHandler(bolt, slack.app_token)
    await handler.connect_async()
    await slack.connected()
    yield bolt
    await handler.close_async()


@pytest.fixture
async def http_app(slack, bolt):
    runner = web.AppRunner(bolt.web_app(), access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    slack.events_url = f"http://127.0.0.1:{runner.addresses[0][1]}/slack/events"
    yield bolt
    await runner.cleanup()


@pytest.fixture(params=["socket_app", "http_app"])
def app(request):
    return request.getfixturevalue(request.param)
