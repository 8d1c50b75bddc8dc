"""Runs beside what else goes on: QA, talk and alarms."""

from tests.agent.kit import newsletter, ran, step
from tests.model.scripts import call, say


async def test_qa_waits_for_a_run_that_started_elsewhere(model, world):
    letter = await newsletter(world)
    await letter.post("/v1/runs", {"id": "outside", "status": "started"})
    model.on("talk", call("ask_qa", task="Why are drafts short?"), say("QA will look."))
    await world.say("The drafts look short to me.")
    assert model.asked("qa") == []

    await letter.post("/v1/runs", {"id": "outside", "status": "succeeded"})
    await world.wait(minutes=1)
    assert len(model.turns("qa")) == 1


async def test_run_it_is_conversation(model, world):
    letter = await newsletter(world)
    await world.say("run it")

    assert len(model.turns("talk")) == 1
    assert ran(letter) == []


async def test_runs_that_were_stopped_on_purpose_are_not_failures(model, world):
    letter = await newsletter(world, steps={"draft": step("run", "sleep 600")}, routes={"drafts": ["draft"]})
    for _ in range(2):
        world.patient = False
        await world.say("run drafts")
        while all(run["ended_at"] for run in (await letter.get("/v1/runs"))["runs"]):
            await world.settle()
        await world.say("stop")
        world.patient = True
        await world.settle()

    assert [run["status"] for run in (await letter.get("/v1/runs"))["runs"]] == ["interrupted"] * 2
    assert await letter.alarms() == []
