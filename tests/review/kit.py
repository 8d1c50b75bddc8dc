"""A plan that runs at eleven, and a review that the test can keep waiting."""

import asyncio

from tests.agent.kit import PLAN, step
from tests.model.scripts import call
from tests.work.kit import PATIENCE, details, finish

AT_ELEVEN = PLAN | {"schedules": [{"cron": "0 11 * * *", "route": "growth"}]}
SOUND = call("conclude", outcome="sound", summary="The order works.")
NO_SCRIPT = {"steps": PLAN["steps"] | {"publish": {"command": ["sh", "publish.sh"]}}}


def revised(minutes):
    return {"steps": PLAN["steps"] | {"draft": step("run", timeout=f"{minutes}m")}}


class SlowReview:
    """The next review gives its first reply only at `finish`."""

    def __init__(self, model, world, first=SOUND):
        self._world, self._first = world, first
        self._begun, self._let_go = asyncio.Event(), asyncio.Event()
        model.on("plan_review", self._reply)
        world.patient = False

    async def _reply(self, _request):
        self._begun.set()
        await self._let_go.wait()
        return self._first

    async def begun(self):
        await asyncio.wait_for(self._begun.wait(), PATIENCE)

    async def finish(self):
        self._let_go.set()
        await finish(self._world)

    async def finish_alone(self):
        """Leaves a step that is running as it is."""
        self._let_go.set()
        async with asyncio.timeout(PATIENCE):
            while "Nothing stands out." not in await details(self._world):
                pass
