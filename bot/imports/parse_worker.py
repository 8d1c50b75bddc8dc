"""Reads a file off the event loop. A long one gets a process: in a thread it would slow every click."""

import asyncio
import resource
import signal
import sys
from asyncio.subprocess import PIPE
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from bot.imports.choices import Choice, Question, Unclear
from bot.imports.extract import Extract, extract
from bot.imports.limits import MOST_MEMORY, MOST_SECONDS, TOO_COSTLY
from bot.imports.workbooks import size_unzipped
from bot.lib import clock
from bot.spec import MetricSpec
from pulse.errors import Refusal

# From there Python finds this very package, whatever the server's own folder holds.
PACKAGES = Path(__file__).parents[2]
# In bytes, once unzipped. A smaller file is read sooner than a process starts.
LONG = 100_000


class _Order(BaseModel):
    metrics: dict[str, MetricSpec]
    zone: str
    given: dict[Choice, str]
    now: datetime


class _Outcome(BaseModel):
    found: Extract | Question | str


async def extract_apart(
    content: bytes, metrics: dict[str, MetricSpec], zone: str, given: dict[Choice, str]
) -> Extract:
    if len(content) < LONG and size_unzipped(content) < LONG:
        return await asyncio.to_thread(extract, content, metrics, zone, given)
    order = _Order(metrics=metrics, zone=zone, given=given, now=clock.now())
    reader = await asyncio.create_subprocess_exec(
        sys.executable, "-m", __name__, cwd=PACKAGES, stdin=PIPE, stdout=PIPE, stderr=PIPE, process_group=0
    )
    try:
        written, fault = await reader.communicate(order.model_dump_json().encode() + b"\n" + content)
    finally:
        if reader.returncode is None:
            reader.kill()
            await reader.wait()
    if reader.returncode == -signal.SIGXCPU:
        raise Refusal(TOO_COSTLY)
    if reader.returncode:
        raise ChildProcessError(f"Exit code {reader.returncode}. {fault.decode(errors='replace')}")
    found = _Outcome.model_validate_json(written).found
    if isinstance(found, Extract):
        return found
    raise Unclear(found) if isinstance(found, Question) else Refusal(found)


def _read(order: _Order, content: bytes) -> Extract | Question | str:
    try:
        with clock.turned_to(order.now):
            return extract(content, order.metrics, order.zone, order.given)
    except Unclear as unclear:
        return unclear.question
    except Refusal as refusal:
        return str(refusal)
    except MemoryError:
        return TOO_COSTLY


def _cap_this_process() -> None:
    """For a file that is within every count, and still costly in a way that none of them foresees."""
    caps = {resource.RLIMIT_DATA: MOST_MEMORY, resource.RLIMIT_CPU: MOST_SECONDS, resource.RLIMIT_CORE: 0}
    for kind, cap in caps.items():
        soft, hard = resource.getrlimit(kind)
        resource.setrlimit(kind, (cap if soft == resource.RLIM_INFINITY else min(cap, soft), hard))


if __name__ == "__main__":
    _cap_this_process()
    found = _read(_Order.model_validate_json(sys.stdin.buffer.readline()), sys.stdin.buffer.read())
    sys.stdout.buffer.write(_Outcome(found=found).model_dump_json().encode())
