"""What the stories about learning share."""

from tests.agent.kit import step
from tests.model.scripts import call

KEEPS = 'printf %s "$PULSE_LEARNED" > "$PULSE_STEP.learned"'
STEPS = {
    "draft": step("run", f"{KEEPS}; echo Short subjects were opened most", learn="how to write subjects"),
    "research": step("run", KEEPS, learn="where to look", knowledge="who the readers are"),
    "measure": step("run", KEEPS),
}


def writes(text, store="learnings", **more):
    return call("write_entry", store=store, text=text, **more)


def with_draft(**settings):
    return STEPS | {"draft": STEPS["draft"] | settings}


async def researched(model, world, steps=STEPS):
    letter = await world.goal(steps=steps)
    model.on("reflection", writes("Read the forum.") + writes("Readers are engineers.", "knowledge"))
    await world.say("run research")
    return letter


async def handed(world, letter, name):
    await world.say(f"run {name}")
    return (letter.folder / f"{name}.learned").read_text()


async def reported(letter, log="It went well."):
    await letter.run(steps=[{"name": "draft", "status": "succeeded"}], log=log)
