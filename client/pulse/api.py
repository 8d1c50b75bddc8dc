"""Calls to Pulse's HTTP API, with each failure sorted by what the caller should do about it."""

import json
import sys
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from pulse.errors import Refusal
from pulse.settings import pulse_token, pulse_url

Json = dict[str, Any]

TIMEOUT_SECONDS = 3


class Unreachable(Refusal):
    """Worth trying again."""


class Busy(Unreachable):
    def __init__(self, sentence: str, retry_after: str) -> None:
        super().__init__(sentence)
        self.seconds = int(retry_after) if retry_after.isdecimal() else 0


class Rejected(Refusal):
    """Pulse will never take this request, though it may take others."""


class Client:
    """Raises a plain Refusal when the settings are wrong, so that no request can succeed."""

    def __init__(self) -> None:
        self.url = pulse_url()
        self.token = pulse_token()
        if self.url.startswith("http:"):
            _import_http_without_tls()

    def get(self, path: str, *, held_for: float = 0) -> Json:
        return self._call("GET", path, None, TIMEOUT_SECONDS + held_for)

    def post(self, path: str, body: object) -> Json:
        return self._call("POST", path, json.dumps(body).encode(), TIMEOUT_SECONDS)

    def _call(self, method: str, path: str, body: bytes | None, timeout: float) -> Json:
        # It follows no redirect and uses no proxy, so the token goes to PULSE_URL alone.
        import http.client

        address = urlsplit(self.url)
        connect = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
        connection = connect(address.netloc, timeout=timeout)
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            "User-Agent": "pulse-cli",
        }
        try:
            connection.request(method, address.path + path, body, headers)
            response = connection.getresponse()
            return self._understand(response.status, response.read(), response.getheader("Retry-After", ""))
        except OSError as error:
            raise self._unreachable(error.strerror or str(error)) from error
        except http.client.HTTPException as error:
            raise self._unreachable("the reply was broken") from error
        finally:
            connection.close()

    def _understand(self, status: int, content: bytes, retry_after: str) -> Json:
        if 300 <= status < 400:
            raise Refusal(f"{self.url} redirects elsewhere; set PULSE_URL to Pulse's final address.")
        reply = _json_object(content)
        if status == 429 and reply and "error" in reply:
            raise Busy(str(reply["error"]), retry_after)
        if status in (408, 429) or status >= 500:
            raise self._unreachable(f"HTTP {status}")
        if reply is not None and status < 300:
            return reply
        if reply and "error" in reply:
            raise (Refusal if status == 401 else Rejected)(str(reply["error"]))
        if status == 413:
            raise Rejected(f"The request is too large for the proxy at {self.url}; raise its limit to 1 MB.")
        # Some proxies answer 404 for as long as the service behind them is down.
        raise self._unreachable(f"something else answered, with HTTP {status}")

    def _unreachable(self, cause: str) -> Unreachable:
        return Unreachable(
            f"Pulse is not answering at {self.url} ({cause}); check that it runs and that PULSE_URL is right."
        )


def given(**fields: object) -> Json:
    """A request body, without the fields that were left out."""
    return {name: value for name, value in fields.items() if value is not None}


def _import_http_without_tls() -> None:
    """Loading OpenSSL is a tenth of a call's time, and http.client does without it if it is refused."""
    if "ssl" not in sys.modules:
        sys.modules["ssl"] = None  # type: ignore[assignment]
        import_module("http.client")
        del sys.modules["ssl"]


def _json_object(content: bytes) -> Json | None:
    try:
        reply = json.loads(content)
    except ValueError:
        return None
    return reply if isinstance(reply, dict) else None
