"""Slack's Web API, with every failure sorted into "try again" and "do not"."""

import logging
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from io import BytesIO
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from yarl import URL

from blocks.text import Json
from bot import clock
from bot.settings import Settings

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 15
FILE_TIMEOUT = aiohttp.ClientTimeout(120, sock_connect=TIMEOUT_SECONDS, sock_read=TIMEOUT_SECONDS)
BAD_TOKEN = {
    "invalid_auth",
    "not_authed",
    "token_revoked",
    "token_expired",
    "account_inactive",
    "not_allowed_token_type",
}
NO_PROPER_ANSWER = "Slack gave no proper answer"
RATE_LIMITED = {"ratelimited", "rate_limited", "message_limit_exceeded"}
# A token or a scope can be mended, and what waited for that must still go out afterwards.
PASSING = BAD_TOKEN | {
    "missing_scope", "accesslimited", "internal_error", "fatal_error", "service_unavailable",
    "request_timeout", "update_failed", "team_added_to_org", "org_login_required",
    "external_channel_migrating",
}  # fmt: skip


class Unavailable(Exception):
    """Worth trying again. The call may have taken effect all the same."""

    def __init__(self, error: str, retry_after: timedelta = timedelta(0)) -> None:
        super().__init__(error)
        self.error = error
        self.retry_after = retry_after


class RateLimited(Unavailable):
    """The call surely took no effect."""


class Rejected(Exception):
    """Slack will say the same to the same call."""

    def __init__(self, error: str, *details: str) -> None:
        super().__init__(" ".join([error, *details]))
        self.error = error


@dataclass(frozen=True)
class Identity:
    user_id: str
    team_id: str
    enterprise_id: str | None
    bot_id: str | None

    def posted(self, message: Json) -> bool:
        # A post under a goal's name has no user.
        return message.get("user") == self.user_id or message.get("bot_id", "") == self.bot_id


class SlackApi:
    def __init__(self, settings: Settings) -> None:
        self._session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(TIMEOUT_SECONDS), trust_env=True)
        self.client = AsyncWebClient(
            token=settings.slack_bot_token.get_secret_value() if settings.slack_bot_token else None,
            base_url=str(settings.slack_api_url).rstrip("/") + "/",
            session=self._session,
            # The SDK's own retry posts a message twice when a reply is lost.
            retry_handlers=[],
        )
        self._identity: Identity | None = None
        self._limited_until: dict[str, datetime] = {}
        self.outcomes = Counter(ok=0, rate_limited=0, unavailable=0, rejected=0)

    async def call(self, method: str, **arguments: Any) -> AsyncSlackResponse:
        """A rate limit is on a method in the whole workspace, so it holds every caller back."""
        if (until := self._limited_until.get(method)) and until > clock.now():
            raise RateLimited("ratelimited", until - clock.now())
        try:
            reply = await self._call(method, **arguments)
        except Rejected:
            self.outcomes["rejected"] += 1
            raise
        except RateLimited as limit:
            logger.warning("Slack limits %s for %s: %s", method, limit.retry_after, limit)
            self._limited_until[method] = clock.now() + limit.retry_after
            self.outcomes["rate_limited"] += 1
            raise
        except Unavailable:
            self.outcomes["unavailable"] += 1
            raise
        self.outcomes["ok"] += 1
        return reply

    async def _call(self, method: str, **arguments: Any) -> AsyncSlackResponse:
        try:
            reply: AsyncSlackResponse = await getattr(self.client, method.replace(".", "_"))(**arguments)
        except SlackApiError as failure:
            raise _sorted(failure.response) from None
        except (aiohttp.ClientError, TimeoutError) as failure:
            raise Unavailable(f"Slack cannot be reached ({type(failure).__name__})") from None
        if reply.get("warning"):
            logger.info("Slack warns of %s: %s", method, reply["warning"])
        return reply

    async def pages(self, method: str, listed: str, **arguments: Any) -> AsyncIterator[list[Json]]:
        cursor = None
        while cursor != "":
            page = await self.call(method, cursor=cursor, limit=200, **arguments)
            yield page[listed]
            cursor = (page["response_metadata"] or {}).get("next_cursor") or ""

    async def each(self, method: str, listed: str, **arguments: Any) -> AsyncIterator[Json]:
        async for page in self.pages(method, listed, **arguments):
            for item in page:
                yield item

    async def respond(self, url: str, body: Json) -> None:
        try:
            async with self._request("POST", url, json=body):
                pass
        except Unavailable as trouble:
            # A response URL has only a status to refuse blocks with, and that may be a server error's.
            if trouble.error == "HTTP 500":
                raise Rejected(trouble.error) from None
            raise

    async def download(self, url: str, limit: int) -> bytes:
        """Stops reading once it is past the limit."""
        signed = {"Authorization": f"Bearer {self.client.token}"}
        content = bytearray()
        async with self._request(
            "GET", self._on_file_host(url), headers=signed, timeout=FILE_TIMEOUT
        ) as reply:
            if reply.content_type == "text/html":
                raise Rejected("a sign-in page came in place of the file")
            while len(content) <= limit and (part := await reply.content.readany()):
                content += part
        return bytes(content)

    async def upload(self, url: str, content: bytes) -> None:
        async with self._request(
            "POST", self._on_file_host(url), data=BytesIO(content), timeout=FILE_TIMEOUT
        ):
            pass

    async def identity(self) -> Identity:
        if self._identity is None:
            reply = await self.call("auth.test")
            self._identity = Identity(
                reply["user_id"], reply["team_id"], reply["enterprise_id"], reply["bot_id"]
            )
        return self._identity

    async def is_shared(self, channel: str) -> bool:
        return _is_shared((await self.call("conversations.info", channel=channel))["channel"])

    async def close(self) -> None:
        await self._session.close()

    def _on_file_host(self, address: str) -> URL:
        """Slack's own, such as files.slack.com for slack.com. No other host gets the token or a file."""
        api = URL(self.client.base_url)
        with suppress(ValueError):
            url = URL(address)
            if (url.scheme, url.port) == (api.scheme, api.port) and url.host in (
                api.host,
                f"files.{api.host}",
            ):
                return url
        raise Rejected("the address is not on Slack's file host")

    @asynccontextmanager
    async def _request(
        self, method: str, url: str | URL, **how: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        try:
            async with self._session.request(method, url, allow_redirects=False, **how) as reply:
                if reply.status == 429 or reply.status >= 500:
                    raise Unavailable(f"HTTP {reply.status}", _retry_after(reply.headers))
                if reply.status != 200:
                    raise Rejected(f"HTTP {reply.status}")
                yield reply
        except (aiohttp.ClientError, TimeoutError) as failure:
            raise Unavailable(f"Slack cannot be reached ({type(failure).__name__})") from None


def ts_of(moment: datetime) -> str:
    return f"{moment.timestamp():.6f}"


def unfit_for_posts(channel: Json) -> str | None:
    """Why Pulse cannot post in a channel as Slack describes it, and the mend."""
    if _is_shared(channel):
        return "This channel is shared with another organisation, so I post nothing in it; choose another."
    if channel.get("is_archived"):
        return "This channel is archived; choose another."
    return None if channel.get("is_member") else "I am not in this channel; `/invite @Pulse`, and try again."


def _is_shared(channel: Json) -> bool:
    """With another organisation, now or once an invitation is accepted."""
    return bool(channel.get("is_ext_shared") or channel.get("is_pending_ext_shared"))


def _sorted(reply: object) -> Exception:
    # What is not Slack's JSON came from a proxy or a server in trouble.
    if not isinstance(reply, AsyncSlackResponse):
        return Unavailable(NO_PROPER_ANSWER)
    said = reply.data if isinstance(reply.data, dict) else {}
    error, wait = said.get("error"), _retry_after(reply.headers)
    if error in RATE_LIMITED or reply.status_code == 429:
        return RateLimited(error or "ratelimited", wait)
    if not error or error in PASSING or reply.status_code >= 500:
        return Unavailable(error or NO_PROPER_ANSWER, wait)
    # These name the block or the argument that is at fault.
    return Rejected(error, *(said.get("response_metadata") or {}).get("messages", ()))


def _retry_after(headers: Mapping[str, str]) -> timedelta:
    seconds = headers.get("Retry-After", "")
    return timedelta(seconds=int(seconds) if seconds.isdecimal() else 0)
