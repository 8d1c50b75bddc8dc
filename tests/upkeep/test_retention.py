"""Old words are forgotten. What was measured, decided and remembered is not."""

from datetime import timedelta

from bot.admin.retention import BATCH, GONE
from tests.agent.kit import watched
from tests.builder.kit import again, ask, coding_agent, rules, send
from tests.model.scripts import call, say
from tests.storage.kit import contents, sql

FOR_GOOD = ("reading", "decision", "logentry", "memoryline")
PERISHABLE = ("run", "entry", "turn", "wakeup", "buildertask", "inquiry", "conversation")


def tables(world, names):
    stored = contents(world.store)
    return {name: stored[name] for name in names}


async def days_pass(world, days, **settings):
    """Ends with a start, at which old words are looked for."""
    await world.wait(days=days, step=timedelta(days=days))
    await world.restart(**settings)


async def test_after_90_days_the_words_go_and_the_record_stays(model, world):
    letter = await watched(world)
    agent = await coding_agent(world, letter)
    await letter.run(log="quince in the log", cost_usd=0.5)
    model.on("talk", call("read", what="status"), say("Quince is fine."))
    await world.say("How is the quince?")
    await send(model, world, "question", "Where is the quince?")
    [item] = (await agent.get("/v1/inbox"))["inbox"]
    await agent.post(f"/v1/inbox/{item['id']}/reply", {"text": "The quince is here."})
    await send(model, world, "question", "Still wanted?")
    rules(model, "run", "Pick the quince.")
    thread = await ask(agent, "May I pick the quince?")
    world.news()
    await letter.ask(blocks="publishing")
    await world.click(world.news()[0], "Publish")
    await world.command("pause substack")

    await days_pass(world, 89)
    assert all("quince" in str(tables(world, [name])).lower() for name in PERISHABLE[:-1])
    await letter.run(log="a recent log")
    await world.restart(pulse_retention="100d")
    await days_pass(world, 2, pulse_retention="100d")
    before = tables(world, FOR_GOOD)
    assert all(before.values())
    assert "quince in the log" in world.stored()
    await world.restart()
    assert "quince" not in str(tables(world, PERISHABLE)).lower()
    assert tables(world, FOR_GOOD) == before
    runs = (await letter.get("/v1/runs"))["runs"]
    assert [(each["log"], each["cost_usd"]) for each in runs] == [("a recent log", None), (GONE, 0.5)]
    assert (await again(agent, thread))["answer"] == GONE
    assert [each["text"] for each in (await agent.get("/v1/inbox"))["inbox"]] == ["Still wanted?"]


async def test_a_conversation_goes_on_without_its_old_turns_and_memory_still_gets_the_owners_words(
    model, world
):
    world.usual_settings["pulse_retention"] = "7d"
    letter = await watched(world)
    await world.command("pause substack")
    model.on("talk", say("About the quince: noted."))
    await world.say("Never post on Sundays.")
    await days_pass(world, 5)
    model.on("talk", say("About the plums: fine."))
    await world.say("How are we doing?")

    await days_pass(world, 3)
    model.on("talk", say("Still here."))
    assert "Still here." in (await world.say("Are you there?"))[-1].shown
    transcript = str(tables(world, ["entry"]))
    assert ("quince" in transcript, "plums" in transcript) == (False, True)

    await days_pass(world, 23)
    await world.say("Are you there?")
    assert "Never post on Sundays." in str(tables(world, ["memoryline"]))
    assert (await letter.status())["paused"]


async def test_more_than_a_batch_is_forgotten(world):
    letter = await world.goal()
    await letter.run(log="old")
    same = "workflow_id, route, status, started_at, ended_at, stopped, log, steps"
    for doubling in range(BATCH.bit_length() + 1):
        sql(world.store, f"INSERT INTO run (key, {same}) SELECT key || '/{doubling}', {same} FROM run")
    await days_pass(world, 91)
    assert sql(world.store, "SELECT log, count(*) FROM run GROUP BY log") == [(GONE, 256)]
