"""Trouble that a test can order, for a Web API method, `response_url`, `download` or `upload`."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable

from sandbox.errors import SlackError
from sandbox.kit.tree import Json


class HttpFault(SlackError):
    def __init__(self, error: str, status: int, headers: dict[str, str] | None = None) -> None:
        super().__init__(error)
        self.status = status
        self.headers = headers


class Faults:
    def __init__(self) -> None:
        self.down = False
        self._failures: defaultdict[str, list[SlackError | None]] = defaultdict(list)
        self._always: dict[str, tuple[Callable[[Json], object], HttpFault]] = {}
        self._drops: Counter[str] = Counter()
        self._delays: dict[str, float] = {}

    def rate_limit(self, method: str, *, times: int = 1, retry_after: int = 1, after: int = 0) -> None:
        """`after` calls pass first."""
        limit = HttpFault("ratelimited", 429, {"Retry-After": str(retry_after)})
        self._failures[method] += [None] * after + [limit] * times

    def fail(self, method: str, error: str, *, times: int = 1, status: int | None = None) -> None:
        self._failures[method] += [HttpFault(error, status) if status else SlackError(error)] * times

    def fail_whenever(self, method: str, when: Callable[[Json], object], status: int = 500) -> None:
        """Every call whose arguments fit fails, until Slack is healed."""
        self._always[method] = when, HttpFault("internal_error", status)

    def drop_reply(self, method: str, *, times: int = 1) -> None:
        """The call takes effect, and then its connection is cut."""
        self._drops[method] += times

    def delay(self, method: str, seconds: float) -> None:
        """Every call waits this long before it takes effect, until the delay is set to 0."""
        self._delays[method] = seconds

    def heal(self) -> None:
        """Cancels all the trouble that is still to come."""
        Faults.__init__(self)

    async def suffer(self, method: str, args: Json | None = None) -> None:
        if self.down:
            raise HttpFault("service_unavailable", 503)
        if seconds := self._delays.get(method):
            await asyncio.sleep(seconds)
        if (always := self._always.get(method)) and always[0](args or {}):
            raise always[1]
        if self._failures[method] and (failure := self._failures[method].pop(0)):
            raise failure

    def loses_reply(self, method: str) -> bool:
        loses = self._drops[method] > 0
        self._drops[method] -= loses
        return loses
