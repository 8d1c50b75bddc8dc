"""A reply that is held back, so that a test can act in the middle of a turn."""

import asyncio

from tests.model.scripts import call, say

PATIENCE = 90


class Held:
    def __init__(self, reply):
        self._reply, self._asked, self._released = reply, asyncio.Event(), asyncio.Event()

    async def __call__(self, request):
        self._asked.set()
        await self._released.wait()
        return self._reply

    async def asked(self):
        await asyncio.wait_for(self._asked.wait(), PATIENCE)

    def release(self):
        self._released.set()


async def mid_turn(model, world, *before, then=None, text="How are we doing?", **where):
    """Someone writes, and the model gives `before` and thinks on. Gives the held reply, and Pulse's sign."""
    held = Held(then or say("First answer."))
    model.on("talk", *before, held)
    world.patient = False
    sign, *_ = await world.say(text, **where)
    await held.asked()
    return held, sign


async def finish(world, held):
    held.release()
    world.patient = True
    await world.settle()


def shown(messages):
    return [each.shown for each in messages]


def conclude(summary="All is steady."):
    return call("conclude", outcome="on_track", summary=summary)


async def memory(letter):
    return str((await letter.get("/v1/context"))["memory"])
