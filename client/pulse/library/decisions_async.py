"""`pulse.decide_async`: waiting for an answer without holding the event loop."""

from __future__ import annotations

import asyncio
import os
import socket
import threading
from collections.abc import Coroutine, Generator, Iterable
from concurrent.futures import Future
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from http.client import HTTPConnection, HTTPResponse
from typing import Any

from pulse.api import Client, Json
from pulse.library.decisions import Decision, Effect, Kind, conclude, prepare, team_of
from pulse.library.threads import in_thread
from pulse.questions import GAVE_UP, Question


def decide_async(
    question: str,
    options: Iterable[str],
    *,
    expect: str | None = None,
    recommend: str | None = None,
    why: str | None = None,
    blocks: str | None = None,
    kind: Kind | None = None,
    subject: str | None = None,
    expires: timedelta | datetime | str | None = None,
    id: str | None = None,
    effect: Effect | None = None,
    approvers: Iterable[str] = (),
    quorum: int | None = None,
    draft: str | None = None,
    attach: Iterable[str | os.PathLike[str]] = (),
) -> Coroutine[Any, Any, Decision]:
    """As `pulse.decide`, to be awaited. Cancelling it withdraws the question, unless that has an `id`."""
    team = team_of(approvers, quorum, effect, draft, attach)
    asked = prepare(question, options, expect, recommend, why, blocks, kind, subject, expires, id, team)
    return _Pending(_decide(asked))


async def _decide(question: Question) -> Decision:
    client = _CancellableClient()
    replied: Future[Json] = Future()

    def wait() -> None:
        try:
            replied.set_result(question.wait(client))
        except Exception as error:
            replied.set_exception(error)

    # A thread of its own, since a wait of days would starve the loop's pool and hold up the program's exit.
    threading.Thread(target=wait, name="pulse.decide", daemon=True).start()
    waiting = asyncio.wrap_future(replied)
    try:
        await asyncio.wait([waiting])
    except asyncio.CancelledError:
        client.cancel()
        # The thread withdraws the question. If the answer came first, nobody will act on it.
        with suppress(Exception):
            await in_thread(partial(question.confirm, client, await asyncio.shield(waiting), GAVE_UP))
        raise
    return await asyncio.to_thread(conclude, question, client, waiting.result())


class _Cancelled(Exception):
    pass


class _CancellableClient(Client):
    """Hangs up its long poll when it is cancelled, or that would collect an approval for nobody."""

    def __init__(self) -> None:
        super().__init__()
        self._cancelled = threading.Event()
        self._poll: socket.socket | None = None

    def cancel(self) -> None:
        self._cancelled.set()
        if self._poll:
            with suppress(OSError):
                # Beneath any TLS, whose state belongs to the thread that reads.
                socket.socket.shutdown(self._poll, socket.SHUT_RDWR)

    def _rest(self, seconds: float) -> None:
        if self._cancelled.wait(seconds):
            raise _Cancelled

    def _response(self, connection: HTTPConnection, method: str) -> HTTPResponse:
        if method != "GET":
            return connection.getresponse()
        self._poll = connection.sock
        try:
            self._rest(0)
            return connection.getresponse()
        except OSError:
            self._rest(0)
            raise
        finally:
            self._poll = None


class _Pending(Coroutine[Any, Any, Decision]):
    """A coroutine with no truth. A plain one is true, so a forgotten `await` would pass for an approval."""

    def __init__(self, coroutine: Coroutine[Any, Any, Decision]) -> None:
        self._coroutine = coroutine

    def __bool__(self) -> bool:
        raise TypeError("Nothing is decided yet; write `await pulse.decide_async(...)`.")

    def __await__(self) -> Generator[Any, None, Decision]:
        return self._coroutine.__await__()

    def send(self, value: Any) -> Any:
        return self._coroutine.send(value)

    def throw(self, *error: Any) -> Any:
        return self._coroutine.throw(*error)

    def close(self) -> None:
        self._coroutine.close()
