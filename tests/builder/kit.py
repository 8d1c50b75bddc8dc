"""What the stories about the Builder share."""

import re

from tests.model.scripts import call
from tests.work.kit import pulse_tries
from tests.world import ANA, Workflow

AUTO = {"change": "auto"}
FIX = "Read the new key in measure.py."


def shell(script, **more):
    """A command Builder, which first writes its name to `ran` as the steps do."""
    return {"command": ["sh", "-c", f'echo "$PULSE_STEP" >> ran; {script}']} | more


async def connect_window(world):
    await world.click(await world.command("connect substack"), "Connect a coding agent")
    shown = world.slack.modal(ANA).shown
    world.slack.close_modal(ANA)
    return shown


async def coding_agent(world, letter):
    """The API as an agent meets it, with the token that the owner makes in Slack."""
    token = re.search(r"PULSE_TOKEN=([\w-]+)", await connect_window(world))[1]
    return Workflow(world, letter.folder, token, letter.ping_url)


async def send(model, world, kind="fix", text=FIX):
    """Gives the tool's result, and the card that came of it, if any."""
    return await pulse_tries(model, world, "ask_builder", kind=kind, text=text)


async def approved_fix(model, world):
    _, card = await send(model, world)
    await world.click(card, "Accept")
    return card


def rules(model, outcome, answer="That should help."):
    model.on("inquiry", call("conclude", outcome=outcome, summary=answer))


async def ask(agent, text="May I move the send to Tuesday?", **more):
    """Gives the thread once Pulse has made its move."""
    return await again(agent, await agent.post("/v1/ask", {"text": text} | more))


async def again(agent, thread):
    return await agent.get(f"/v1/ask/{thread['thread']}")


def replies_heard(model):
    return [turn.opening for turn in model.turns("news") if "The Builder’s" in turn.opening]


async def memory_of(letter):
    return (await letter.get("/v1/context"))["memory"]
