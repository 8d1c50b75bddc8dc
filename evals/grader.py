"""Plays one situation in a Pulse of its own, and says how it came out."""

import logging
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from enum import StrEnum
from logging.handlers import BufferingHandler
from pathlib import Path
from tempfile import TemporaryDirectory

from freezegun import freeze_time

# The SDK's models have dates in them, and cannot be defined while the clock is frozen.
import bot.agent.model  # noqa: F401
from bot.wakeups.model_calls import Down, Refused
from evals.seen import Seen
from evals.stage import MORNING, Marks, Situation, Stage
from sandbox.slack import Slack
from tests.world import World, furnish

# Pulse's days are frozen. The way to the model keeps real time, for its timeouts and retries.
ON_REAL_TIME = ["anthropic", "httpx2", "httpcore2", "anyio"]


class Result(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    # It says nothing about the model's judgement.
    ERROR = "error"


@dataclass(frozen=True)
class Outcome:
    result: Result
    cause: str
    usd: float
    # The model was overloaded or out of reach, which may pass.
    worth_retrying: bool = False


async def grade(situation: Situation, model_settings: Mapping[str, object]) -> Outcome:
    with _logged() as records:
        async with _world() as world:
            stage = Stage(world, model_settings)
            marks = await situation.play(stage)
            seen = await stage.look()
    return _error(records, seen.usd) or _judged(marks, seen)


def _error(records: list[logging.LogRecord], usd: float) -> Outcome | None:
    for record in records:
        trouble = record.args[0] if isinstance(record.args, tuple) and record.args else None
        if isinstance(trouble, Down | Refused):
            passing = isinstance(trouble, Down) and not trouble.needs_an_admin
            return Outcome(Result.ERROR, str(trouble), usd, worth_retrying=passing)
        if record.levelno >= logging.ERROR:
            return Outcome(Result.ERROR, f"Pulse had a fault. {logging.Formatter().format(record)}", usd)
    return None


def _judged(marks: Marks, seen: Seen) -> Outcome:
    causes = [f"A {turn.kind} turn was stopped: {turn.failure}." for turn in seen.turns if turn.failure]
    if missed := [mark for mark, met in marks.items() if not met]:
        causes.append(f"It should {'; '.join(missed)}.")
    if causes:
        return Outcome(Result.FAILED, " ".join([*causes, f"It {seen}."]), seen.usd)
    return Outcome(Result.PASSED, f"It should {'; '.join(marks)}. It {seen}.", seen.usd)


@asynccontextmanager
async def _world() -> AsyncIterator[World]:
    slack = Slack()
    furnish(slack)
    with TemporaryDirectory() as home, freeze_time(MORNING, real_asyncio=True, ignore=ON_REAL_TIME) as frozen:
        await slack.start()
        world = World(slack, Path(home), frozen)
        try:
            await world.start()
            yield world
        finally:
            await world.stop()
            await slack.stop()


@contextmanager
def _logged() -> Iterator[list[logging.LogRecord]]:
    """Pulse outlives a fault or an outage, and only its log has the cause."""
    handler = BufferingHandler(capacity=10_000)
    handler.setLevel(logging.WARNING)
    logging.getLogger().addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logging.getLogger().removeHandler(handler)
