"""What the stories about runs and plans share."""

import asyncio
import json
import os

from bot.actions.folder_sync import apply
from bot.spec.folder import read_folder
from tests.agent.kit import PLAN, step
from tests.model.scripts import call, say
from tests.world import ANA, BEN

ALWAYS = {"option": "Run it", "always": ["Always answer this way"]}
GROWTH = ["measure", "draft", "publish"]
PATIENCE = 60


class Latch:
    """Keeps a step running until the test lets it go, by two named pipes."""

    def __init__(self, folder):
        here, go = folder / "here", folder / "go"
        os.mkfifo(here)
        os.mkfifo(go)
        self._here, self._go = os.open(here, os.O_RDONLY | os.O_NONBLOCK), os.open(go, os.O_RDWR)
        self.announce = f"exec 8< {go} 9> {here}; echo >&9"
        self.wait = "read line <&8"

    def step(self, effect="run", **more):
        return step(effect, f"{self.announce}; {self.wait}", **more)

    async def reached(self):
        assert await self._next() == b"\n"

    async def deserted(self):
        """Returns once every process of the step has ended."""
        while await self._next():
            pass

    def release(self):
        os.write(self._go, b"\n")

    def close(self):
        os.close(self._here)
        os.close(self._go)

    async def _next(self):
        loop, ready = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self._here, ready.set)
        try:
            await asyncio.wait_for(ready.wait(), PATIENCE)
        finally:
            loop.remove_reader(self._here)
        return os.read(self._here, 1)


def with_steps(**steps):
    return {"steps": PLAN["steps"] | steps}


async def begin(world, latch, text, *, user=ANA):
    """Leaves a run waiting at the latch."""
    world.patient = False
    await world.say(text, user=user)
    await latch.reached()


async def finish(world):
    """Gives what the owner is told of it."""
    world.patient = True
    await world.settle()
    return [each.shown for each in world.news()]


async def answer_to(world, text, *, user=ANA):
    return [each.shown for each in await world.say(text, user=user)]


async def collaborators_card(world, name="growth"):
    """The owner's card for a run that a collaborator asked for."""
    replies = await world.say(f"run {name}", user=BEN)
    [card] = [each for each in replies if each.channel == world.slack.dm(ANA)]
    return card


async def pulse_tries(model, world, tool, **arguments):
    """In a talk with the owner. Gives the tool's result, and the card that came of it, if any."""
    model.on("talk", call(tool, **{"why": "It should help."} | arguments), say("Done what I could."))
    replies = await world.say("Please see to it.")
    card = next((each for each in replies if "Accept" in each.buttons), None)
    return model.asked("talk")[-1].result, card


def rewrite(letter, **settings):
    file = letter.folder / "workflow.yml"
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))


async def reapply(world, letter, *, force=False, **settings):
    rewrite(letter, **settings)
    await world.pulse.services.database.write(apply, read_folder(letter.folder), force=force)
    await world.settle()


async def last_run(letter):
    return (await letter.get("/v1/runs"))["runs"][0]


async def set_autonomy(world, **levels):
    await world.command("autonomy substack")
    return await world.submit(levels)


async def details(world):
    await world.open_home()
    if "Details" not in world.slack.home(ANA).buttons:
        await world.click(world.slack.home(ANA), "Open")
    await world.click(world.slack.home(ANA), "Details")
    shown = world.slack.modal(ANA).shown
    world.slack.close_modal(ANA)
    return shown
