"""A newsletter with real steps. Each writes its name to `ran`, in the workflow's folder."""

TARGET = {"subscribers": {"target": 7500, "by": "2027-03-31"}}
RISING = [6130 + 18 * day for day in range(21)]


def step(effect, then="", **more):
    return {"command": ["sh", "-c", f'echo "$PULSE_STEP" >> ran; {then}'], "effect": effect} | more


PLAN = {
    "metrics": TARGET,
    "steps": {
        "measure": step("run", "echo METRIC: subscribers=6500", measures=["subscribers"]),
        "draft": step("run"),
        "publish": step("outward"),
        "advertise": step("spend"),
    },
    "routes": {"drafts": ["draft"], "growth": ["measure", "draft", "publish"]},
}


async def newsletter(world, **settings):
    letter = await world.goal(**PLAN | settings)
    await letter.history(RISING)
    return letter


async def watched(world, **settings):
    """With no steps it has no plan to review, so every request and cent is one that the test caused."""
    return await newsletter(world, steps={}, routes={}, **settings)


def ran(letter):
    file = letter.folder / "ran"
    return file.read_text().split() if file.exists() else []
