"""Calls to Pulse's HTTP API, with each failure sorted by what the caller should do about it."""

from __future__ import annotations

import http.client
import json
import os
import time
from collections.abc import Callable
from datetime import datetime, timezone
from urllib.parse import urlsplit

from pulse.errors import Refusal
from pulse.notices import tell
from pulse.settings import pulse_token, pulse_url

TYPE_CHECKING = False  # Importing typing would cost every call a twentieth of its time.
if TYPE_CHECKING:
    from typing import Any

Json = dict[str, "Any"]

TIMEOUT_SECONDS = 3
# Under the minute after which proxies commonly cut a quiet request.
POLL_SECONDS = 30
RETRY_SECONDS = 1
# A request with files gets longer, as on a slow line.
BYTES_A_SECOND = 250_000
LONGEST_REST_SECONDS = 60
MARK_HEADER = "Pulse-Workflow"


class Unreachable(Refusal):
    """Pulse did not take the request, which is worth trying again."""


class Busy(Unreachable):
    def __init__(self, sentence: str, retry_after: str) -> None:
        super().__init__(sentence)
        self.seconds = int(retry_after) if retry_after.isdecimal() else 0


class Rejected(Refusal):
    """Pulse will never take this request, though it may take others."""


class Client:
    """Calls Pulse's API. Wrong settings, with which no request can succeed, raise a plain Refusal."""

    def __init__(self) -> None:
        self.url = pulse_url()
        self.token = pulse_token()
        # The mark of the token's workflow, once a reply has given it.
        self.workflow_mark: str | None = None

    def get(self, path: str) -> Json:
        return self._call("GET", path, None, TIMEOUT_SECONDS)

    def poll(self, path: str, query: str, expiry: datetime | None = None) -> Json:
        """Reads the path once it has news or the wait is over, even across a restart of Pulse."""
        held = f"{path}?wait={POLL_SECONDS}&{query}"
        return self.with_retries(
            lambda: self._call("GET", held, None, TIMEOUT_SECONDS + POLL_SECONDS), expiry
        )

    def post(self, path: str, body: object) -> Json:
        sent = json.dumps(body).encode()
        return self._call("POST", path, sent, TIMEOUT_SECONDS + len(sent) // BYTES_A_SECOND)

    def with_retries(self, call: Callable[[], Json], expiry: datetime | None) -> Json:
        while True:
            try:
                return call()
            except Unreachable as error:
                if expiry and datetime.now(timezone.utc) > expiry:
                    raise
                tell(f"{error} Trying again until it answers.")
                asked_for = min(error.seconds, LONGEST_REST_SECONDS) if isinstance(error, Busy) else 0
                self._rest(max(RETRY_SECONDS, asked_for))

    def _rest(self, seconds: float) -> None:
        time.sleep(seconds)

    def _response(self, connection: http.client.HTTPConnection, method: str) -> http.client.HTTPResponse:
        return connection.getresponse()

    def _call(self, method: str, path: str, body: bytes | None, timeout: float) -> Json:
        # It follows no redirect and uses no proxy, so the token goes to PULSE_URL alone.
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
            response = self._response(connection, method)
            self.workflow_mark = response.getheader(MARK_HEADER) or self.workflow_mark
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
            raise Rejected(f"The request is too large for the proxy at {self.url}; raise its limit to 15 MB.")
        # Some proxies answer 404 for as long as the service behind them is down.
        raise self._unreachable(f"something else answered, with HTTP {status}")

    def _unreachable(self, cause: str) -> Unreachable:
        return Unreachable(
            f"Pulse is not answering at {self.url} ({cause}); check that it runs and that PULSE_URL is right."
        )


def given(**fields: object) -> Json:
    """A request body, without the fields that were left out."""
    return {name: value for name, value in fields.items() if value is not None}


def new_id() -> str:
    return os.urandom(16).hex()


def now() -> str:
    return datetime.now(timezone.utc).isoformat()


def answer_in_words(answer: Json) -> str:
    return "Refused" if answer["refused"] else str(answer["option"] or answer["text"])


def _json_object(content: bytes) -> Json | None:
    try:
        reply = json.loads(content)
    except ValueError:
        return None
    return reply if isinstance(reply, dict) else None
