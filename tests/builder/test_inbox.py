"""What may be sent to a Builder, and the inbox of one that Pulse does not start."""

import asyncio
from datetime import timedelta

import pytest

from tests.agent.kit import newsletter
from tests.builder.kit import AUTO, FIX, approved_fix, coding_agent, memory_of, replies_heard, send
from tests.facts import Mentions
from tests.model.scripts import call, say
from tests.work.kit import set_autonomy

A_DAY = {"hours": 25, "step": timedelta(hours=25)}


async def connected(world, **settings):
    return await coding_agent(world, await newsletter(world, **settings))


async def inbox(agent):
    return (await agent.get("/v1/inbox"))["inbox"]


async def reply(agent, item, text="It reads the new key.", *, expect=200, **more):
    return await agent.post(f"/v1/inbox/{item['id']}/reply", {"text": text} | more, expect=expect)


async def test_a_fix_reaches_the_inbox_on_accept_and_the_reply_closes_its_card(model, world):
    agent = await connected(world)
    _, card = await send(model, world)
    assert await inbox(agent) == []
    await world.click(card, "Accept")
    [item] = await inbox(agent)
    assert (item["kind"], item["text"], item["new"]) == ("fix", FIX, True)
    assert [each["new"] for each in await inbox(agent)] == [False]
    await reply(agent, item)
    assert card.shown == Mentions("Applied", "made the fix", "It reads the new key.")
    assert await inbox(agent) == []


async def test_a_waiting_builder_gets_a_fix_at_auto_at_once(model, world):
    agent = await connected(world, autonomy=AUTO)
    headers = {"Authorization": f"Bearer {agent.token}"}
    waiting = asyncio.ensure_future(world.http.get("/v1/inbox?wait=60", headers=headers))
    _, card = await send(model, world)
    assert card is None
    assert [each["text"] for each in (await (await waiting).json())["inbox"]] == [FIX]


async def test_a_repeated_reply_changes_nothing_and_another_is_refused(model, world):
    agent = await connected(world)
    await send(model, world, "question", "Which key?")
    [item] = await inbox(agent)
    await reply(agent, item)
    await reply(agent, item)
    await reply(agent, item, "Something else.", expect=409)
    await reply(agent, item, " ", expect=400)
    await reply(agent, {"id": "nothing"}, expect=404)
    assert len(replies_heard(model)) == 1


async def test_only_a_builder_has_the_inbox(model, world):
    letter = await newsletter(world)
    agent = await coding_agent(world, letter)
    await send(model, world, "question", "Which key?")
    [item] = await inbox(agent)
    assert "--builder" in (await letter.get("/v1/inbox", expect=403))["error"]
    await reply(letter, item, expect=403)


async def test_a_late_reply_resumes_the_talk_after_a_restart(model, world):
    agent = await connected(world)
    await send(model, world, "question", "Which key?")
    [item] = await inbox(agent)
    await world.restart(after=timedelta(days=3))
    model.on("news", say("It is the new key."))
    await reply(agent, item)
    assert "It reads the new key." in replies_heard(model)[-1]
    assert any("It is the new key." in each.shown for each in world.dms())


async def test_with_the_model_gone_the_reply_is_passed_on_as_it_is(model, world):
    agent = await connected(world)
    await send(model, world, "question", "Which key?")
    [item] = await inbox(agent)
    await world.restart(anthropic_api_key=None)
    await reply(agent, item, "<!channel> The new one.")
    [told] = world.news()
    assert told.shown == Mentions("Builder answered", "<!channel> The new one.")


async def test_a_reply_to_a_paused_goal_is_kept_and_wakes_nobody(model, world):
    agent = await connected(world)
    await send(model, world, "question", "Which key?")
    [item] = await inbox(agent)
    await world.command("pause substack")
    world.news()
    await reply(agent, item)
    await world.command("resume substack")
    assert (replies_heard(model), world.news()) == ([], [])
    assert "It reads the new key." in await memory_of(agent)


async def test_a_fix_with_no_reply_is_unknown_and_a_late_one_settles_its_retry(model, world):
    agent = await connected(world)
    card = await approved_fix(model, world)
    [item] = await inbox(agent)
    await world.wait(**A_DAY)
    assert "Outcome unknown" in card.shown
    await world.click(card, "Retry")
    assert [(each["id"], each["new"]) for each in await inbox(agent)] == [(item["id"], True)]
    await reply(agent, item)
    assert "Applied" in card.shown
    assert await inbox(agent) == []


async def test_an_inbox_that_nobody_reads_is_told(model, world):
    await connected(world)
    await approved_fix(model, world)
    await world.wait(days=2, step=timedelta(hours=12))
    assert any("has not read" in each.shown for each in world.news())


async def test_an_unread_fix_is_dropped_once_the_owner_takes_back_auto(model, world):
    agent = await connected(world, autonomy=AUTO)
    await send(model, world)
    await set_autonomy(world, change="Ask me first")
    assert await inbox(agent) == []


@pytest.mark.parametrize("text", ["Reword soul.md.", "Delete the old drafts.", "Migrate the table."])
async def test_a_grave_fix_is_the_owners_even_at_auto(model, world, text):
    agent = await connected(world, autonomy=AUTO)
    _, card = await send(model, world, text=text)
    assert "The owner decides" in card.shown
    assert await inbox(agent) == []


async def test_five_questions_and_five_unasked_fixes_a_day(model, world):
    agent = await connected(world, autonomy=AUTO)
    calls = [
        call("ask_builder", kind=kind, text=f"Look at part {part}.", why="It fails.")
        for kind in ("question", "fix")
        for part in range(6)
    ]
    model.on("talk", sum(calls[1:6], calls[0]), sum(calls[7:], calls[6]), say("Sent."))
    replies = await world.say("Please see to it.")
    assert [each["kind"] for each in await inbox(agent)] == ["question"] * 5 + ["fix"] * 5
    assert any("one too many" in each.shown for each in replies)


async def test_a_failed_runs_turn_sends_nothing(model, world):
    agent = await connected(world, autonomy=AUTO)
    model.on("failed_run", call("ask_builder", kind="fix", text=FIX, why="It fails."), say("-"))
    await agent.run("failed", error="KeyError")
    assert "not available" in model.asked("failed_run")[-1].result
    assert await inbox(agent) == []


async def test_with_no_builder_a_question_says_so_and_a_fix_waits_in_the_context(model, world):
    letter = await newsletter(world, autonomy=AUTO)
    assert "No Builder" in (await send(model, world, "question", "Which key?"))[0]
    card = await approved_fix(model, world)
    assert "Not fixed yet" in card.shown
    [waiting] = (await letter.get("/v1/context"))["answers"]
    assert FIX in waiting["question"]
