"""The Bolt app: one table from what Slack sends to what answers it."""

import logging
import re
from collections.abc import Awaitable, Callable

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.error import BoltUnhandledRequestError
from slack_bolt.response import BoltResponse
from slack_sdk.web.async_client import AsyncWebClient

from blocks.text import Json
from bot.messages import outbox
from handlers.doctor import button
from handlers.slack import clicks, messages, slash, submissions
from jobs.services import Services
from storage.postgres import Unreachable

logger = logging.getLogger(__name__)

ANY = re.compile(".*")
Handler = Callable[[Services, Json], Awaitable[Json | None]]


def bolt_app(services: Services, missed_one: Callable[[], None]) -> AsyncApp:
    secret = services.settings.slack_signing_secret
    app = AsyncApp(
        name="pulse",
        signing_secret=secret.get_secret_value() if secret else "",
        # Listeners use Pulse's own client. Bolt's token check would swallow events while Slack is down.
        client=AsyncWebClient(base_url=services.slack.client.base_url),
        authorize=_trust,
        ignoring_self_events_enabled=False,
        # Slack is answered only once a listener has stored what it sent.
        process_before_response=True,
        raise_error_for_unhandled_request=True,
    )
    table: list[tuple[Callable[..., object], Handler]] = [
        (app.event("message"), _message),
        (app.event("app_mention"), _message),
        (app.event("app_home_opened"), _home_opened),
        (app.command(ANY), slash.respond),
        (app.block_action(button.ACTION_ID), button.respond),
        (app.block_action(ANY), clicks.respond),
        (app.view_submission(ANY), submissions.respond),
    ]
    for register, handler in table:
        register(_listener(services, handler))

    @app.error
    async def on_error(error: Exception) -> BoltResponse:
        """Acknowledges what Pulse does not listen for, but not what it failed to store: that comes again."""
        if isinstance(error, BoltUnhandledRequestError):
            return BoltResponse(status=200)
        if not isinstance(error, Unreachable):
            logger.error("What Slack sent could not be stored.", exc_info=error)
        missed_one()
        return BoltResponse(status=500)

    return app


def _listener(services: Services, handler: Handler) -> Callable[..., Awaitable[None]]:
    async def listen(ack: AsyncAck, body: Json) -> None:
        await ack(await handler(services, body) or "")

    return listen


async def _message(services: Services, body: Json) -> None:
    # Slack sends a mention again each time that its message is edited.
    if "edited" not in body["event"]:
        await messages.receive(services, body["event"])


async def _home_opened(services: Services, body: Json) -> None:
    if body["event"].get("tab") == "home":
        await services.database.write(outbox.show_home, body["event"]["user"])


async def _trust(enterprise_id: str | None, team_id: str | None) -> AuthorizeResult:
    return AuthorizeResult(enterprise_id=enterprise_id, team_id=team_id)
