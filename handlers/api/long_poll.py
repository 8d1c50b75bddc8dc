"""Holds a request open until there is something to say."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from pydantic import Field
from sqlmodel import Session

from bot.spec.bodies import Body
from handlers.api.calls import Call
from jobs.services import STOPPING
from storage.tables import Workflow

LONGEST_WAIT = 60
# Another process's change sends no signal.
LOOK_EVERY_SECONDS = 2


class Wait(Body):
    wait: float = Field(
        default=0,
        ge=0,
        allow_inf_nan=False,
        description=f"seconds; more than {LONGEST_WAIT} is {LONGEST_WAIT}",
    )


async def hold(call: Call, topic: str, ready: Callable[[Session, Workflow], bool]) -> None:
    changed, services = asyncio.Event(), call.services
    signals = services.database.signals
    with (
        signals.listening(topic, changed.set),
        signals.listening(STOPPING, changed.set),
        suppress(TimeoutError),
    ):
        async with asyncio.timeout(min(call.query.wait, LONGEST_WAIT)):
            while call.query.wait and not services.stopping and call.request.transport:
                changed.clear()
                if await call.read(ready):
                    return
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), LOOK_EVERY_SECONDS)
