import pytest

from tests.access.stage import (
    ERROR,
    FOCUS,
    NOTE,
    OLA,
    OTHER_LINE,
    OWNERS_LINE,
    QUESTION,
    RUN_LOG,
    SLUG,
    Stage,
)
from tests.agent.kit import step
from tests.connectors.conftest import far, github  # noqa: F401
from tests.mail.conftest import office  # noqa: F401
from tests.world import BEN


@pytest.fixture(params=["ordinary", "private"])
def bare_stage(request, stopped_world):
    """The test starts Pulse, and makes the goal."""
    stage = Stage(stopped_world, private=request.param == "private")
    yield stage
    stage.close()


@pytest.fixture
async def stage(far, bare_stage):  # noqa: F811
    world = bare_stage.world
    await world.start()
    steps = {
        "measure": step("run"),
        "publish": step("outward"),
        "draft": {"webhook": f"{far.url}/draft", "effect": "run"},
    }
    letter = await bare_stage.goal(steps=steps)
    bare_stage.other = await bare_stage.neighbour()
    await letter.report(4321)
    await letter.post("/v1/notes", {"text": NOTE})
    await letter.ask(QUESTION, id="open")
    for _ in range(2):
        await letter.run("failed", route="nightly", error=ERROR, log=RUN_LOG)
    await bare_stage.remember(OWNERS_LINE)
    await bare_stage.remember(OTHER_LINE, BEN)
    await world.click(await world.command(f"focus {SLUG}", user=OLA), "Add a focus", user=OLA)
    assert await world.submit({"title": FOCUS, "work": "Publish", "check": "None left"}, user=OLA) == {}
    return bare_stage
