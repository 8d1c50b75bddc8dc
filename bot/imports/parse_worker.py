"""Reads a file off the event loop. A long one gets a process: in a thread it would slow every click."""

import asyncio
import multiprocessing
import resource
import signal
from concurrent.futures import Future
from datetime import datetime

from bot.imports.choices import Choice
from bot.imports.extract import Extract, extract
from bot.imports.limits import MOST_MEMORY, MOST_SECONDS, TOO_COSTLY
from bot.imports.workbooks import size_unzipped
from bot.lib import clock
from bot.spec import MetricSpec
from pulse.errors import Refusal

# In bytes, once unzipped. A smaller file is read sooner than a process starts.
LONG = 100_000


async def extract_apart(
    content: bytes, metrics: dict[str, MetricSpec], zone: str, given: dict[Choice, str]
) -> Extract:
    if len(content) < LONG and size_unzipped(content) < LONG:
        return await asyncio.to_thread(extract, content, metrics, zone, given)
    found: Future[Extract] = Future()
    found.set_running_or_notify_cancel()
    # Leaving the pool ends its worker, whatever that is doing.
    with multiprocessing.get_context("spawn").Pool(1, _limit_this_process) as pool:
        order = clock.now(), content, metrics, zone, given
        pool.apply_async(_extract_at, order, callback=found.set_result, error_callback=found.set_exception)
        try:
            return await asyncio.wait_for(asyncio.wrap_future(found), MOST_SECONDS)
        except (MemoryError, TimeoutError):
            raise Refusal(TOO_COSTLY) from None


def _extract_at(
    now: datetime, content: bytes, metrics: dict[str, MetricSpec], zone: str, given: dict[Choice, str]
) -> Extract:
    with clock.turned_to(now):
        return extract(content, metrics, zone, given)


def _limit_this_process() -> None:
    """Caps the worker's memory, against a file that is within every limit and still costly to read."""
    # Ctrl-C is for the server, which then ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    most = MOST_MEMORY if soft == resource.RLIM_INFINITY else min(MOST_MEMORY, soft)
    resource.setrlimit(resource.RLIMIT_DATA, (most, hard))
