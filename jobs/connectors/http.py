"""One request to another service. No failure repeats its address or headers, which may be secret."""

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from http.client import responses
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from standardwebhooks import Webhook
from yarl import URL

from bot.lib import clock
from pulse.errors import Refusal

REPLY_SECONDS = 30
CONNECT_SECONDS = 10
# A proxy's word that it lost the server behind it, which may have acted all the same.
LOST_BY_A_PROXY = (502, 504, 520, 524)


class NoReply(Exception):
    def __init__(self, cause: str, *, maybe_arrived: bool = False) -> None:
        super().__init__(cause)
        self.maybe_arrived = maybe_arrived


@asynccontextmanager
async def request(
    method: str, url: URL, headers: Mapping[str, str], body: str | None = None
) -> AsyncIterator[aiohttp.ClientResponse]:
    """Sends a request once, on a connection of its own, and follows no redirect."""
    timeout = aiohttp.ClientTimeout(REPLY_SECONDS, connect=CONNECT_SECONDS)
    usual = {"User-Agent": "Pulse"} | ({"Content-Type": "application/json"} if body else {})
    # aiohttp's own reading of the environment would also send the logins in ~/.netrc.
    proxy = None if proxy_bypass(url.host or "") else getproxies().get(url.scheme)
    try:
        async with (
            aiohttp.ClientSession(timeout=timeout, headers=usual, proxy=proxy) as session,
            session.request(method, url, headers=headers, data=body, allow_redirects=False) as reply,
        ):
            yield reply
    except aiohttp.ClientSSLError:
        raise NoReply("no trusted HTTPS connection could be made to it") from None
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError):
        raise NoReply("it could not be reached") from None
    except ValueError:
        raise NoReply("its address or one of its headers is not valid") from None
    except (aiohttp.ClientError, TimeoutError):
        raise NoReply("it did not reply", maybe_arrived=True) from None


async def post_signed(
    url: URL, secret: str, message_id: str, content: Mapping[str, Any], headers: Mapping[str, str]
) -> int:
    """Posts a Standard Webhooks message and gives the status. The reply may echo a secret, so is not read."""
    now, body = clock.now(), json.dumps(content)
    signed = {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, now, body),
    }
    async with request("POST", url, {**headers, **signed}, body) as reply:
        if reply.status in LOST_BY_A_PROXY:
            raise NoReply(answered(reply.status), maybe_arrived=True)
        return reply.status


def web_address(text: str, what: str) -> URL:
    with suppress(ValueError):
        if (url := URL(text.strip())).scheme in ("http", "https") and url.host:
            return url
    raise Refusal(f"{what} is not a web address; it must start with https:// or http://")


def is_success(status: int) -> bool:
    return 200 <= status < 300


def answered(status: int) -> str:
    if 300 <= status < 400:
        return "it answered with a redirect, which I do not follow"
    return f"it answered {status} {responses.get(status, '')}".strip()
