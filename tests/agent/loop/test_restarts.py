"""A turn goes on from where it stood, after a stop, a crash or an upgrade, and nothing happens twice."""

import shutil
import signal
import sys

import pytest

from bot.agent import turns
from bot.runs import launches
from bot.wakeups import agent_queue
from bot.workflows.queries import named
from storage.tables import Purpose
from tests.agent.kit import newsletter, ran
from tests.agent.loop.kit import Held, memory, mid_turn, shown
from tests.model.scripts import call, say
from tests.operating.machine import ROOT
from tests.world import ANA

LESSON = call("remember", section="lessons", text="Pears win readers.")
TURN = [call("read", what="plan"), LESSON + call("run", name="draft", why="Asked."), say("All done.")]


async def run_is_over(world):
    """A stop would interrupt it, which is another story."""
    database = world.pulse.services.database
    while await database.read(lambda tx: launches.unfinished(tx, named(tx, "substack"))):
        await world.settle()


async def happened_once(world, letter):
    answers = shown(world.dms()).count("All done.")
    return (answers, ran(letter), (await memory(letter)).count("Pears win readers.")) == (1, ["draft"], 1)


@pytest.mark.parametrize("replies", range(3))
async def test_a_stop_while_the_model_thinks_repeats_only_that_request(model, world, replies):
    letter = await newsletter(world)
    await mid_turn(model, world, *TURN[:replies])
    if replies == 2:
        await run_is_over(world)
    model.on("talk", *TURN[replies:])
    world.patient = True
    await world.restart()
    assert await happened_once(world, letter)
    cut_off, again = model.asked("talk")[replies : replies + 2]
    assert cut_off.body == again.body


@pytest.mark.parametrize("replies", range(4))
async def test_a_stop_just_after_a_commit_goes_on_from_that_commit(model, world, replies):
    """No outside event falls between these commits, so the test takes the steps of the server that dies."""
    letter = await newsletter(world)
    await mid_turn(model, world)
    model.on("talk", *TURN)
    services = world.pulse.services
    goals = await services.database.read(lambda tx: agent_queue.live(tx, named(tx, "substack"), Purpose.GOAL))
    for _ in range(replies):
        request = await services.database.write(turns.advance, goals.id, None, {turns.ENCLOSURE: []})
        await services.database.write(turns.commit, goals.id, await services.model.ask(request), 0)
    if replies == 3:
        await run_is_over(world)
    world.patient = True
    await world.restart()
    assert await happened_once(world, letter)
    assert len(model.asked("talk")) == 1 + len(TURN)


async def test_a_server_killed_after_a_tools_effect_does_not_repeat_it(lone_model, machine, slack):
    await machine.goal()
    server, held = await machine.serve(), Held(say("Never sent."))
    lone_model.on("talk", LESSON, held, say("All done."))
    await slack.say(ANA, slack.dm(ANA), "Learn something.")
    await held.asked()
    await machine.told("Looking into it")
    await server.stop(signal.SIGKILL)

    await machine.serve()
    await machine.told("All done.")
    assert str((await machine.api("/v1/context"))["memory"]).count("Pears win readers.") == 1
    assert [each.step for each in lone_model.asked("talk")] == [0, 1, 1]


async def test_an_upgrade_that_changes_the_prompt_and_the_tools_causes_no_refusal(lone_model, machine, slack):
    await machine.goal()
    server, held = await machine.serve(), Held(say("Never sent."))
    lone_model.on("talk", LESSON, held, say("Before."), say("After."))
    lone_model.on("hand_over", say("Ana likes pears."))
    await slack.say(ANA, slack.dm(ANA), "Learn something.")
    await held.asked()
    await server.stop()

    newer = machine.folder / "newer"
    shutil.copytree(ROOT / "bot", newer / "bot")
    shutil.copy(ROOT / "app.py", newer)
    with (newer / "bot/agent/prompts/instructions.md").open("a") as instructions:
        instructions.write("\nBe brief.")
    with (newer / "bot/agent/tools/__init__.py").open("a") as tools:
        tools.write('\ndel TOOLS["concern"]\n')
    await machine.serve(sys.executable, newer / "app.py", PYTHONPATH=str(ROOT))
    await machine.told("Before.")
    await slack.say(ANA, slack.dm(ANA), "What do I like?")
    await machine.told("After.")

    first, *_, last = lone_model.asked("talk")
    assert last.body["system"][0]["text"].endswith("Be brief.")
    assert len(last.body["tools"]) == len(first.body["tools"]) - 1
    assert "Ana likes pears." in last.opening
