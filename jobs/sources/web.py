"""Downloads from a source. No failure repeats its address or headers, which may be secret.

What was given in Slack may lead only to public addresses, or under a prefix in PULSE_SOURCE_URLS. A name is
resolved once, and the connection goes to the addresses that were checked. Each redirect is checked afresh.
"""

import re
import socket
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from http.client import responses
from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from bot.config.callback_urls import is_under
from bot.lib.addresses import is_public
from jobs.sources import limits
from jobs.sources.order import Order
from jobs.sources.pacing import in_thread
from pulse.errors import NotAllowed, Refusal

REDIRECTS = (301, 302, 303, 307, 308)
WHOLE = (200, 203)
NOT_AN_ADDRESS = "The source’s address is not a web address; start it with https:// or http://."

_PAGE = re.compile(
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|!--|html|head|body|meta|script|title|form|div|h1)"
)
_LOGIN = re.compile(rb"(?i)type=.?password|\b(sign|log)[ -]?(in|on)\b|ServiceLogin")


class LoginNeeded(Refusal):
    pass


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    location: str = ""


def web_address(text: str, base: URL | None = None) -> URL:
    try:
        url = base.join(URL(text)) if base else URL(text)
        if url.scheme in ("http", "https") and url.host and url.port:
            return url
    except ValueError:
        pass
    raise Refusal("The source redirects to what is not a web address; check it." if base else NOT_AN_ADDRESS)


async def download(
    url: URL, order: Order, largest: int = limits.LARGEST_REPLY, explained: Collection[int] = ()
) -> Reply:
    """Gives a whole reply that is no web page. A status in `explained` is left to the caller."""
    headers = order.headers
    for hop in range(limits.MOST_REDIRECTS + 1):
        reply = await _get(url, headers, order, largest, (*WHOLE, *explained), redirected=hop > 0)
        if not reply.location:
            _require_data(reply, explained, headers_dropped=headers != order.headers)
            return reply
        before, url = url, web_address(reply.location, url)
        if (url.scheme, url.host, url.port) != (before.scheme, before.host, before.port):
            headers = {}
    raise Refusal(
        f"The source redirects over {limits.MOST_REDIRECTS} times; give the address that it ends at."
    )


def answered(status: int) -> str:
    return f"The source answered {status} {responses.get(status, '')}".strip()


def _require_data(reply: Reply, explained: Collection[int], *, headers_dropped: bool) -> None:
    if reply.status in explained:
        return
    let_in = "give an address that opens without a login, or have the operator check its key under headers"
    if headers_dropped:
        let_in = "headers do not follow its redirect to another site, so give the address that it ends at"
    if reply.status in (401, 403):
        raise LoginNeeded(f"{answered(reply.status)}; {let_in}.")
    if reply.status not in WHOLE:
        mend = "check that it is up" if reply.status >= 500 or reply.status == 429 else "check its address"
        raise Refusal(f"{answered(reply.status)}; {mend}.")
    if not reply.body or reply.body.isspace():
        raise Refusal("The source’s answer is empty; check its address.")
    if _PAGE.match(reply.body[:1_000]):
        if _LOGIN.search(reply.body[:200_000]):
            raise LoginNeeded(f"The source sent a login page, not data; {let_in}.")
        raise Refusal("The source sent a web page, not data; give the address of its export or its API.")


async def _get(
    url: URL,
    headers: Mapping[str, str],
    order: Order,
    largest: int,
    read: Collection[int],
    *,
    redirected: bool,
) -> Reply:
    trusted = order.by_operator or is_under(str(url), order.settings.pulse_source_urls)
    # A proxy would resolve the name again, so the check would not be of the address connected to.
    proxy = getproxies().get(url.scheme) if trusted else None
    resolver = _Resolver()
    try:
        if proxy and proxy_bypass(url.host or ""):
            proxy = None
        if not trusted:
            found = await resolver.resolve(url.raw_host or "", url.port or 0)
            if not all(is_public(each["host"]) for each in found):
                raise _not_public(redirected)
        async with (
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(resolver=resolver, use_dns_cache=False),
                cookie_jar=aiohttp.DummyCookieJar(),
                headers={"User-Agent": "Pulse"},
                timeout=aiohttp.ClientTimeout(),
                proxy=proxy,
            ) as session,
            session.get(url, headers=headers, allow_redirects=False) as reply,
        ):
            if reply.status in REDIRECTS:
                return Reply(reply.status, b"", reply.headers.get("Location", ""))
            return Reply(reply.status, await _body(reply, largest) if reply.status in read else b"")
    except (socket.gaierror, aiohttp.ClientConnectorDNSError):
        raise Refusal("The source’s host name was not found; check its address.") from None
    except aiohttp.ClientSSLError:
        raise Refusal(
            "No trusted HTTPS connection could be made to the source; check its certificate."
        ) from None
    except (aiohttp.ClientConnectorError, aiohttp.ClientHttpProxyError):
        raise Refusal("The source could not be reached; check its address, and that it is up.") from None
    except ValueError:
        raise Refusal("The source’s address or one of its headers is not valid; check them.") from None
    except (aiohttp.ClientError, OSError):
        raise Refusal("The source’s answer broke off, or was not HTTP; check that it is up.") from None


async def _body(reply: aiohttp.ClientResponse, largest: int) -> bytes:
    """Counts as it reads, and after unpacking, since a stated length proves nothing."""
    body = bytearray()
    async for chunk in reply.content.iter_chunked(2**16):
        body += chunk
        if len(body) > largest:
            raise Refusal(limits.too_large(largest))
    return bytes(body)


def _not_public(redirected: bool) -> NotAllowed:
    what = "redirects to an address that is" if redirected else "has an address that is"
    return NotAllowed(
        f"The source {what} not on the public internet; "
        "Pulse’s operator can allow it by adding its start to PULSE_SOURCE_URLS."
    )


class _Resolver(AbstractResolver):
    """Serves one request, which connects to one host: that is looked up once, whoever asks again."""

    def __init__(self) -> None:
        self._found: list[ResolveResult] = []

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        self._found = self._found or [
            ResolveResult(
                hostname=host,
                host=str(address[0]),
                port=port,
                family=its_family,
                proto=proto,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for its_family, _, proto, _, address in await in_thread(
                lambda: socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            )
        ]
        return self._found

    async def close(self) -> None:
        pass
