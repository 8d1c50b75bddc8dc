"""Slack's Web API, with every failure sorted into "try again" and "do not"."""

import json
import logging
import re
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
from bot.config.settings import Settings
from bot.lib import clock

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 15
FILE_TIMEOUT = aiohttp.ClientTimeout(120, sock_connect=TIMEOUT_SECONDS, sock_read=TIMEOUT_SECONDS)
REDIRECTS = (301, 302, 303, 307, 308)
MOST_REDIRECTS = 3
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
    """A failure that is worth trying again. The call may have taken effect all the same."""

    def __init__(self, error: str, retry_after: timedelta = timedelta(0), *details: str) -> None:
        super().__init__(" ".join([error, *details]))
        self.error = error
        self.retry_after = retry_after


class RateLimited(Unavailable):
    """Slack turned the call away for now, so it surely took no effect."""


class Rejected(Exception):
    """A failure that is final: Slack will say the same to the same call."""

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
        # By method: from when and until when.
        self._limits: dict[str, tuple[datetime, datetime]] = {}
        self.outcomes = Counter(ok=0, rate_limited=0, unavailable=0, rejected=0)

    async def call(self, method: str, **arguments: Any) -> AsyncSlackResponse:
        """Calls a method. Its rate limit is for the whole workspace, and so holds every caller back."""
        now = clock.now()
        since, until = self._limits.get(method, (now, now))
        if since <= now < until:
            raise RateLimited("ratelimited", until - now)
        try:
            reply = await self._call(method, **arguments)
        except Rejected:
            self.outcomes["rejected"] += 1
            raise
        except RateLimited as limit:
            logger.warning("Slack limits %s for %s: %s", method, limit.retry_after, limit)
            self._limits[method] = clock.now(), clock.now() + limit.retry_after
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
            raise _failure_in(failure.response) from None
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
        """Posts to a response URL. That can refuse with any status, and names the reason in its body."""
        async with self._request("POST", url, json=body) as reply:
            error = _error_in(await reply.text(errors="replace"))
            if reply.status == 500:
                # This is also how it refuses blocks.
                raise Rejected("HTTP 500", error or "")
            if error:
                raise _failure_named(error, reply.status, reply.headers)
            _require_ok(reply)

    async def download(self, address: str, limit: int) -> bytes:
        """Fetches a file, and stops reading once it is past the limit."""
        signed = {"Authorization": f"Bearer {self.client.token}"}
        url = on_file_host(self.client.base_url, address)
        for _ in range(MOST_REDIRECTS + 1):
            async with self._request("GET", url, headers=signed, timeout=FILE_TIMEOUT) as reply:
                # Enterprise Grid sends it on to another host, for which aiohttp would drop the token.
                if reply.status in REDIRECTS:
                    url = on_file_host(self.client.base_url, reply.headers.get("Location", ""), url)
                    continue
                _require_ok(reply)
                if reply.content_type == "text/html":
                    raise Rejected("a sign-in page came in place of the file")
                content = bytearray()
                while len(content) <= limit and (part := await reply.content.readany()):
                    content += part
                return bytes(content)
        raise Rejected("too many redirects")

    async def upload(self, address: str, content: bytes) -> None:
        url = on_file_host(self.client.base_url, address)
        async with self._request("POST", url, data=BytesIO(content), timeout=FILE_TIMEOUT) as reply:
            _require_ok(reply)

    async def is_up(self) -> bool:
        """Tells an outage or a refused token from a failure of one call alone."""
        try:
            await self.call("auth.test")
        except (Rejected, Unavailable):
            return False
        return True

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

    @asynccontextmanager
    async def _request(
        self, method: str, url: str | URL, **how: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        try:
            async with self._session.request(method, url, allow_redirects=False, **how) as reply:
                yield reply
        except (aiohttp.ClientError, TimeoutError) as failure:
            raise Unavailable(f"Slack cannot be reached ({type(failure).__name__})") from None


def on_file_host(api_url: str, address: str, relative_to: URL | None = None) -> URL:
    """Checks that an address is Slack's, such as files.slack.com. No other gets the token or a file."""
    api = URL(api_url)
    hosts = api.host, f"files.{api.host}", f"files-origin.{api.host}"
    with suppress(ValueError):
        url = relative_to.join(URL(address)) if relative_to else URL(address)
        if (url.scheme, url.port, url.user) == (api.scheme, api.port, None) and url.host in hosts:
            return url
    raise Rejected("the address is not on Slack's file host")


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
    """Whether it is shared with another organisation, now or once an invitation is accepted."""
    return bool(channel.get("is_ext_shared") or channel.get("is_pending_ext_shared"))


def _failure_in(reply: object) -> Exception:
    # What is not Slack's JSON came from a proxy or a server in trouble.
    if not isinstance(reply, AsyncSlackResponse):
        return Unavailable(NO_PROPER_ANSWER)
    said = reply.data if isinstance(reply.data, dict) else {}
    # These name the block, the argument or the scope that is at fault.
    details = [*(said.get("response_metadata") or {}).get("messages", ())]
    details += [f"(needed: {said['needed']})"] if said.get("needed") else []
    return _failure_named(said.get("error"), reply.status_code, reply.headers, *details)


def _failure_named(error: str | None, status: int, headers: Mapping[str, str], *details: str) -> Exception:
    if error in RATE_LIMITED or status == 429:
        return RateLimited(error or "ratelimited", _retry_after(headers))
    if not error or error in PASSING or status >= 500:
        return Unavailable(error or NO_PROPER_ANSWER, _retry_after(headers), *details)
    return Rejected(error, *details)


def _require_ok(reply: aiohttp.ClientResponse) -> None:
    if reply.status != 200:
        raise _failure_named(f"HTTP {reply.status}", reply.status, reply.headers)


def _error_in(body: str) -> str | None:
    """The error in a response URL's answer, which is the Web API's JSON or one bare word."""
    with suppress(ValueError, AttributeError):
        body = str(json.loads(body).get("error", ""))
    word = body.strip()
    return word if word != "ok" and re.fullmatch(r"[a-z_]{1,60}", word) else None


def _retry_after(headers: Mapping[str, str]) -> timedelta:
    seconds = headers.get("Retry-After", "")
    return timedelta(seconds=int(seconds) if seconds.isdecimal() else 0)
